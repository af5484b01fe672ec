"""A short run of the fuzzer on outside services' replies, and the faults that it has found."""

import json

import httpx2
import pytest
from metaculus_server import post, ranged

from fuzz import seeds
from fuzz import wire_seeds as wire
from fuzz.services import SERVICE_TARGETS, service
from fuzz.trial import fuzz, prepared

pytestmark = pytest.mark.slow

INPUTS = 6


@pytest.mark.parametrize("name", SERVICE_TARGETS)
def test_a_damaged_reply_is_read_or_clearly_refused(name):
    verdicts, faults = fuzz(SERVICE_TARGETS[name], INPUTS)
    assert (faults, verdicts.total()) == ({}, INPUTS)


def test_the_fuzzer_reports_a_call_to_any_other_address():
    addresses = iter(["http://127.0.0.1/", wire.PAGE])
    target = service("news", "", [{}], lambda _: httpx2.get(next(addresses)).status_code)
    [fault] = fuzz(target, 1).faults
    assert "it followed an address" in fault


def changed(seed, old, new):
    text = seed if isinstance(seed, str) else json.dumps(seed)
    assert old in text
    return text.replace(old, new)


def listing(*scale, **more):
    return json.dumps({"results": [post(1, ranged(11, *scale, **more))]})


CLAUDE, CLAUDE_FAILED = map(seeds.lines, wire.EVENTS["claude"])
#: By target: replies, each with words of its refusal, or None if it is used without the nonsense.
ESCAPED = {
    "OpenAI": [
        ('{"choices": [7]}', "not a model's reply. Check"),
        ('{"error": [{"code": 400}]}', '[{"code": 400}]'),
    ],
    "Anthropic": [(changed(wire.MESSAGE, ": 60", f": {10**18}"), None)],
    "OpenRouter's list": [("[" * 50_000, "not a catalog")],
    "claude": [
        (changed(CLAUDE, "0.25", "1e308"), "no answer could be read"),
        (changed(CLAUDE_FAILED, '"Overloaded."', '["Busy"]'), '["Busy"]'),
    ],
    "Gamma's markets": [(changed({"markets": [wire.GAMMA]}, "11", r"\\ud800"), None)],
    "CLOB midpoints": [('{"11": "1e-999"}', "unpriced"), (f'{{"11": "0.{"9" * 20}"}}', "unpriced")],
    "Metaculus's list": [
        ('{"results": [{"id": null}]}', "the reply cannot be read. Check"),
        (listing(0, 10, inbound_outcome_count=2**63), "no range"),
        (listing(-1e308, 1e308), "no range"),
        (listing(1, 500, zero=-1e30), "too flat or too steep"),
        (listing(1e-320, 500, zero=0), "too flat or too steep"),
    ],
    "FRED": [(changed(wire.FRED, "2025-05-29", "9999-12-30"), None)],
    "Yahoo": [
        (changed(wire.YAHOO, str(wire.SECOND - 6 * wire.DAY), "1e18"), "cannot be read"),
        (changed(wire.YAHOO, "America/New_York", "x" * 4_000), "cannot be read"),
    ],
}


@pytest.mark.parametrize("name", ESCAPED)
def test_what_once_escaped_is_refused_or_left_out(name):
    with prepared(SERVICE_TARGETS[f"wire, {name}"]) as (_, feed):
        for reply, said in ESCAPED[name]:
            refusal = feed(reply.encode())
            assert said in str(refusal) if said else refusal is None
