"""Percentiles at a reply's own levels are interpolated to ours, and never extrapolated."""

import json
from statistics import NormalDist

import pytest
from pytest import approx
from reading import DATED, NUMERIC, refusal

from oddsmith.forecasters.replies import read_reply

SIX = (10, 20, 40, 60, 80, 90)
CENTRE = (10, 25, 50, 75, 90)


def true(level):
    return round(NormalDist(100, 20).inv_cdf(level / 100), 3)


def lines(levels, form="Percentile {}: {}"):
    return "\n".join(form.format(level, true(level)) for level in levels)


def answer_at(levels):
    return approx({f"p{level}": true(level) for level in levels}, abs=0.01)


@pytest.mark.parametrize(
    "reply",
    [
        lines(SIX),
        lines(SIX, "- **{}th percentile**: {} ferries"),
        "| Percentile | Value |\n|-|-|\n" + lines(SIX, "| {}% | {} |"),
        "Percentiles:\n" + lines(SIX, "{}: {}"),
        "My prior: p10 = 5, p90 = 180\n" + lines(SIX),
        "My prior: p5 = 5, p95 = 180\n" + lines(SIX),
        json.dumps({"percentiles": {level: true(level) for level in SIX}}),
        json.dumps({"quantiles": [{"quantile": n / 100, "value": true(n)} for n in SIX]}),
    ],
)
def test_other_levels_are_interpolated_and_marked(reply):
    judgement = read_reply(NUMERIC, reply)
    assert judgement.answer == answer_at(CENTRE)
    assert judgement.repairs == (
        "p25, p50, p75: interpolated between the percentiles that it states",
    )


@pytest.mark.parametrize(
    ("stated", "tails"),
    [
        ((2.5, *SIX, 97.5), (5, 95)),
        ((1, 5, *SIX, 95, 99), (1, 5, 95, 99)),
        ((5, 25, 50, 75, 95), (5, 95)),
        ((0.5, *SIX), (1, 5)),
    ],
)
def test_a_tail_is_filled_only_where_the_stated_levels_reach(stated, tails):
    assert read_reply(NUMERIC, lines(stated)).answer == answer_at([*CENTRE, *tails])


def test_dates_are_interpolated_to_days():
    days = ["01-01", "02-01", "03-01", "03-11", "05-01", "06-01"]
    reply = "\n".join(f"Percentile {n}: 2027-{day}" for n, day in zip(SIX, days, strict=True))
    answer = read_reply(DATED, reply).answer
    assert [answer[key] for key in ("p10", "p25", "p50")] == [
        "2027-01-01",
        "2027-02-08",
        "2027-03-06",
    ]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (lines(SIX[1:]), "p10"),
        (lines(SIX[:-1]), "p90"),
        (lines((5, 50, 95)), "p10"),
        (lines((10, 20, 80, 90)), "p25"),
        (lines(SIX).replace(str(true(40)), "110"), "cross"),
        (lines(SIX).replace(str(true(40)), "90-95"), "single"),
        ("In thousands\n" + lines(SIX), "thousands"),
        ("Ferries by berth:\n" + lines(SIX, "{}: {}"), "p10"),
    ],
)
def test_too_little_to_go_on_is_refused(reply, cause):
    assert cause in refusal(NUMERIC, reply)
