"""Calls of unknown cost do not make the default cap a dead end."""

import pytest
from model_server import ANSWER, Raw, chat_completion

pytestmark = pytest.mark.slow

PRICES = {"m": {"input": 2, "output": 10}}


def test_an_outage_is_named_and_asking_again_afterwards_works(oddsmith, server):
    library = oddsmith(prices=PRICES)
    server.respond = lambda request: Raw(504, "upstream timed out", {"retry-after": "0"})
    [forecast] = library.ask("Will it rain?", "m").questions[0].forecasts
    assert "cost cap" in forecast.error and "error 504" in forecast.error
    server.respond = lambda request: ANSWER
    assert library.ask("Will it rain?", "m").answered == 1


@pytest.mark.parametrize(("max_cost", "answered"), [(None, 20), (0.5, 3)])
def test_a_proxy_that_reports_no_usage(oddsmith, server, max_cost, answered):
    server.respond = lambda request: Raw(200, chat_completion(ANSWER) | {"usage": None})
    batch = [f"Will it rain on day {n}?" for n in range(20)]
    assert oddsmith(prices=PRICES).ask(batch, "m", max_cost=max_cost).answered == answered
