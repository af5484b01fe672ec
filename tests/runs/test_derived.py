"""Pools, blends and topic guards are made in one way."""

import pytest
from model_server import ANSWER, Raw

pytestmark = pytest.mark.slow

GUARDS = {"rain": {"pattern": "rain", "shift": -0.05}}
RAIN = {"prompt": "Will it rain?", "calibrationGuardVariant": "topical_regex_experimental_v1"}


@pytest.mark.parametrize("limit", ["cutoff_date", "evidence_as_of"])
def test_each_keeps_its_members_limits(oddsmith, server, limit):
    library, request = oddsmith(topic_guards=GUARDS), RAIN | {limit: "2025-06-01"}
    [question] = library.ask(request, ["a", "b", "c"]).questions
    library.ask(RAIN, "blend:a+b")
    made = library.show(question.id).forecasts
    assert {"panel", "blend:a+b", "a/topic:rain", "panel/topic:rain"} < {f.forecaster for f in made}
    assert {str(getattr(forecast, limit))[:10] for forecast in made} == {"2025-06-01"}


def test_a_pool_has_seen_all_that_any_member_saw(oddsmith, server):
    library = oddsmith()
    library.ask(RAIN | {"cutoffDate": "2025-06-01"}, "a")
    [later] = library.ask(RAIN | {"cutoffDate": "2025-07-01"}, ["a", "b"]).questions
    [free] = library.ask(RAIN, ["a", "c"]).questions
    assert (str(later.pooled.cutoff_date)[:10], free.pooled.cutoff_date) == ("2025-07-01", None)


def test_a_topic_guard_follows_a_pool_that_gains_a_member(oddsmith, server):
    library = oddsmith(topic_guards=GUARDS)
    server.respond = lambda request: Raw(400) if request.model == "c" else ANSWER
    library.ask(RAIN, ["a", "b", "c"])
    server.respond = lambda request: '{"probability": 0.1}'
    [question] = library.ask(RAIN, ["a", "b", "c"]).questions
    [guarded] = [f for f in question.calibrated if f.forecaster == "panel/topic:rain"]
    assert (guarded.snapshot, guarded.parents) == (1, (question.pooled.id,))
