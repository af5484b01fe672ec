"""A short run of the fuzzer, proof that it can fail, and the faults that it has found."""

import json
import socket
from contextlib import suppress

import pytest

from fuzz import seeds, trial
from fuzz.targets import TARGETS, Target
from fuzz.trial import fuzz, prepared
from oddsmith.core.errors import BadInput
from oddsmith.core.links import Link

pytestmark = pytest.mark.slow

INPUTS = 15


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_read_or_clearly_refused(name):
    verdicts, faults = fuzz(TARGETS[name], INPUTS)
    assert (faults, verdicts.total()) == ({}, INPUTS)


def refuse(message):
    raise BadInput(message)


def spin(library):
    while True:
        with suppress(Exception):
            sum(range(1_000))


def refuse_late(library):
    library.record({"prompt": "Will it open?"}, 0.5)
    refuse("it is too late to say so")


@pytest.mark.parametrize(
    ("slip", "reported"),
    [
        (lambda _: {}["key"], "KeyError"),
        (lambda _: refuse(f"{ ({'key': 1}) } is not a date"), "a message with"),
        (lambda _: refuse("one line\nand another"), "a message with"),
        (lambda _: refuse("long " * 300), "1500 characters"),
        (lambda _: {"error": "ZeroDivisionError: it was caught"}, "recorded as a failure"),
        (lambda _: "\ud800", "surrogate"),
        (lambda _: socket.getaddrinfo("127.0.0.1", None), "network"),
        (spin, "it took over"),
        (refuse_late, "the ledger changed"),
    ],
)
def test_the_fuzzer_reports_each_kind_of_fault(slip, reported, monkeypatch):
    monkeypatch.setattr(trial, "PATIENCE", 0.1 if slip is spin else trial.PATIENCE)
    target = Target("text", ["1 2"], lambda library, text: text == "1 2" or slip(library))
    [fault] = fuzz(target, 3).faults
    assert reported in fault


def on_a_series(**terms):
    return json.dumps(seeds.ON_A_SERIES[2] | terms)


def order(**terms):
    return json.dumps({"action": "SELL", "reasoning": "Enough.", "sells": [{}]} | terms)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("request on a series", on_a_series(asOf="0001-01-01T00:00Z"), "Check the year"),
        ("request on a series", on_a_series(cutoff="0001-01-01"), "Check the year"),
        ("request", json.dumps([{"prompt": None}]), """not '[{"prompt": null}]'"""),
        ("request", json.dumps({"prompt": "Will it?", "market": {"x" * 4_000: 1}}), "xxx..."),
        ("claim on a series", "Will oil be higher than @99999999?", "another unit"),
        ("choice of rounds", "latest:" + "9" * 5_000, "as in latest:3"),
        ("resolutions, JSON Lines", '{"taskId": {"a": null}, "outcome": 1}', '{"a": null}'),
        ("date or time", "1" + " " * 100_000 + "x", "is not a date"),
        ("arena decision", order(), "position_id must be text, not 'null'"),
        ("arena decision", order(action={"a": 1}), "action must be text"),
        ("oddsmith.toml", f"seed = {'[' * 2_000}{']' * 2_000}", "nested too deep"),
        ("oddsmith.toml", "prompt = 1", "not a valid path"),
    ],
    ids=lambda value: value[:20],
)
def test_what_once_escaped_is_refused(name, text, said):
    with prepared(TARGETS[name]) as (_, feed):
        assert said in str(feed(text.encode()))


def test_a_decisions_reasoning_can_be_stored():
    reply = order(action="HOLD", sells=[], reasoning="No\ud800thing\0.")
    assert TARGETS["arena decision"].read(None, reply).reasoning == "Nothing."


def test_a_host_that_is_no_name_belongs_to_no_platform():
    assert Link.of("https://[.metaculus.com/questions/1/").platform is None


def test_a_page_with_a_long_gap_is_read_at_once():
    with prepared(TARGETS["evidence, HTML"]) as (_, feed):
        assert not feed(seeds.HTML.replace("lining", " " * 200_000).encode())


@pytest.mark.parametrize(
    "terms",
    [
        {"prompt": "Will oil hit 90 before 0001-01-01?"},
        {"prompt": "Over 90 in May?", "by": "9999-12-31"},
    ],
)
def test_a_day_at_the_calendars_end_is_a_failure_that_says_so(terms, oddsmith, tmp_path):
    (tmp_path / "oil.csv").write_text(seeds.SERIES)
    [asked] = oddsmith().ask(seeds.ON_A_SERIES[2] | terms, "series").questions
    assert "Check the year" in asked.forecasts[0].error
