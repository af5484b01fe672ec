"""Estimates follow what calls have really taken, and calls wait for room under a cap."""

import pytest
from scripted_team import Team, evidence_folder

PRICES = {"m": {"input": 2, "output": 10}}


def test_a_lone_models_estimate_follows_the_length_of_its_replies(oddsmith, server):
    library, server.output_tokens = oddsmith(prices=PRICES), 9_000
    assert library.estimate("Will it snow?", "m").cost == pytest.approx(0.021, abs=0.001)
    library.ask("Will it rain?", "m")
    assert library.estimate("Will it snow?", "m").cost == pytest.approx(0.091, abs=0.001)
    dearer = oddsmith(prices={"m": {"input": 2, "output": 20}})
    assert dearer.estimate("Will it snow?", "m").cost == pytest.approx(0.181, abs=0.001)


@pytest.mark.slow
def test_a_teams_estimate_follows_its_own_runs(oddsmith, server):
    library, evidence = oddsmith(prices=PRICES), evidence_folder()
    server.respond, server.input_tokens, server.output_tokens = Team(), 30_000, 7_000
    asked = library.ask({"prompt": "Will the tunnel open?", "evidence": evidence}, "research:m")
    again = {"prompt": "Will the tunnel flood?", "evidence": evidence}
    likely = library.estimate(again, "research:m")
    assert (likely.calls, likely.cost) == (asked.calls, pytest.approx(asked.cost))
    deep = library.estimate(again | {"depth": "deep"}, "research:m")
    assert deep.cost > deep.calls * 0.07  # which it has learnt from the same model's replies


@pytest.mark.slow
def test_calls_that_fit_a_cap_only_one_at_a_time_wait_for_each_other(oddsmith, server):
    server.respond, server.latency = Team(), 0.05
    request = {"prompt": "Will the tunnel open?", "evidence": evidence_folder()}
    asked = oddsmith(prices=PRICES).ask(request, "research:m", max_cost=0.25)
    assert (asked.answered, asked.calls, server.most_at_once) == (1, 10, 1)
