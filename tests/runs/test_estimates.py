"""Estimates follow what calls have really taken, and calls wait for room under a cap."""

import pytest
from model_server import HANG_UP
from scripted_team import Team, evidence_folder

PRICES = {"m": {"input": 2, "output": 10}}


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_cap_that_cannot_pay_for_a_batch_buys_whole_forecasts(oddsmith, server):
    server.respond, server.input_tokens, server.output_tokens = Team(), 10_000, 3_000
    evidence = evidence_folder()
    batch = [{"prompt": f"Will tunnel {n} open?", "evidence": evidence} for n in range(8)]
    asked = oddsmith(prices=PRICES).ask(batch, "research:m", max_cost=2.5)
    assert asked.answered == 4  # at $0.50 each, and the fifth lacks room for its last call
    assert asked.cost <= 2.5


@pytest.mark.slow
def test_a_cap_that_lost_calls_have_used_says_so(oddsmith, server):
    server.respond = lambda request: HANG_UP
    asked = oddsmith(prices=PRICES).ask("Will it rain?", "m", max_cost=0.2)
    assert "for lost calls, and others of unknown cost" in asked.questions[0].forecasts[0].error
