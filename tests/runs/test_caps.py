"""One cost cap for the same work, and a cap by default."""

import json
import threading
from pathlib import Path

import pytest
from model_server import ANSWER, Raw, chat_completion
from scripted_team import Team, evidence_folder
from support import questions_file, start, wait_until

from oddsmith.core.arguments import Allowance
from oddsmith.core.errors import BadInput
from oddsmith.ledger.schema import runs

pytestmark = pytest.mark.slow

#: Every call sets aside $0.10, and costs that.
DIME = "max_tokens = 100\n[prices.m]\ninput = 0\noutput = 1000\n"
FRONTIER = {"input": 2, "output": 10}


def batch(count, first=0):
    return [f"Will item {number} ship?" for number in range(first, count)]


@pytest.fixture
def dime(server):
    Path("oddsmith.toml").write_text(DIME)
    server.output_tokens = 100


def stall(server, after):
    """Holds every call but the first few, until the event that it returns is set."""
    free, released = threading.Semaphore(after), threading.Event()

    def respond(request):
        if not free.acquire(blocking=False):
            released.wait(90)
        return ANSWER

    server.respond = respond
    return released


def kill(server, *command):
    """With two calls answered and one in flight."""
    released = stall(server, 2)
    with start(*command, "--concurrency", 1) as run:
        wait_until(lambda: len(server.requests) == 3)
        run.kill()
    released.set()


@pytest.mark.parametrize("resume_first", [False, True])
def test_killed_asked_again_and_resumed_it_spends_one_cap(
    dime, server, cli, database, resume_first
):
    command = ("ask", "--file", questions_file(12), "-f", "m", "--max-cost", 0.55)
    kill(server, *command)
    said = [cli(*each).err for each in [command, ["resume"]][:: -1 if resume_first else 1]]
    assert len(server.requests) == 5
    assert "cap is $0.55, of which this work has already used $0.30" in " ".join(said[0].split())
    assert "higher --max-cost" in " ".join(said[0].split())
    cli(*command[:-1], 0.85)
    assert len(server.requests) == 8


def test_killed_work_keeps_its_cap_when_the_flag_is_left_out(dime, server, cli):
    command = ("ask", "--file", questions_file(12), "-f", "m")
    kill(server, *command, "--max-cost", 0.55)
    cli(*command)
    assert len(server.requests) == 5


@pytest.mark.parametrize("again", [["resume"], ["ask", "--file", "questions.jsonl", "-f", "m"]])
def test_killed_work_finishes_under_its_default_cap(server, cli, again):
    Path("oddsmith.toml").write_text("[prices.m]\ninput = 2\noutput = 10")
    released, server.output_tokens = stall(server, 0), 2_000
    with start("ask", "--file", questions_file(8), "-f", "m") as run:
        wait_until(lambda: len(server.requests) >= 3)  # as many as the cap has room for
        run.kill()
    released.set()
    assert all(question["forecasts"][0]["answer"] for question in cli.json(*again)["questions"])


@pytest.mark.parametrize("sizes", [(6, 12, 12, 6), (12, 6, 12, 6)])
def test_a_larger_or_smaller_batch_shares_the_cap(dime, server, oddsmith, sizes):
    for size in sizes:
        oddsmith().ask(batch(size), "m", max_cost=0.25)
    assert len(server.requests) == 2


def test_a_growing_batch_counts_every_earlier_part(dime, server, oddsmith):
    library = oddsmith()
    assert library.ask(batch(3), "m", max_cost=0.25).answered == 2
    assert library.ask(batch(8), "m", max_cost=0.55).answered == 5
    assert library.ask(batch(8), "m", max_cost=0.65).answered == 6


def test_finished_work_and_other_work_are_not_counted(dime, server, oddsmith):
    library = oddsmith()
    assert library.ask(batch(2), "m", max_cost=0.25).answered == 2
    assert library.ask(batch(9), "m", max_cost=0.25).answered == 4
    assert library.ask(batch(22, 20), "m", max_cost=0.25).answered == 2
    assert library.ask(batch(9, 8), "m", max_cost=0.15).answered == 1  # one of a stopped batch


def test_a_forecast_that_was_half_paid_for_counts_wherever_it_goes_on(server, oddsmith):
    server.respond, server.output_tokens = lambda request: "60-70%", 100  # so it is asked twice
    Path("oddsmith.toml").write_text(DIME)
    library = oddsmith()
    library.ask(batch(3), "m", max_cost=0.15, concurrency=1)
    paid_for = next(text for text in batch(3) if text in server.requests[0].text)
    library.ask(paid_for, "m", max_cost=0.12)
    assert len(server.requests) == 1


def test_queued_runs_share_the_cap(dime, server, oddsmith, database):
    library, server.latency = oddsmith(concurrency=2), 0.05
    ids = [library.submit(batch(size), "m", max_cost=0.55).id for size in (12, 12, 14)]
    with library.working(on_schedule=False):
        wait_until(lambda: all(library.run(key).is_over for key in ids))
    assert len(server.requests) == 5


@pytest.mark.parametrize(("cap", "cost", "calls"), [(0.55, 100, 5), (0.25, 10, 12)])
def test_two_commands_at_once_share_the_cap(dime, server, database, cap, cost, calls):
    released, server.output_tokens = stall(server, 0), cost
    command = ("ask", "--file", questions_file(12), "-f", "m", "--max-cost", cap, "--json")
    with start(*command, "--concurrency", 2) as first, start(*command, "--concurrency", 2) as other:
        for run in (first, other):
            assert run.stderr.readline().startswith("Run")
        server.latency = 0.5  # so that they overlap while both start up
        released.set()
        results = [json.loads(run.communicate(timeout=90)[0]) for run in (first, other)]
    assert len(server.requests) == calls
    for result in results:
        assert sum(bool(q["forecasts"][0]["answer"]) for q in result["questions"]) == calls


def test_an_allowance_is_for_one_run(dime, server, oddsmith):
    for _ in range(2):
        oddsmith().ask(batch(9), "m", max_cost=Allowance(0.25))
    assert len(server.requests) == 4


def test_the_setting_is_the_cap_where_a_command_gives_none(dime, oddsmith, monkeypatch):
    monkeypatch.setenv("ODDSMITH_MAX_COST", "0.25")
    assert oddsmith().estimate(batch(6), "m").cap == 0.25
    assert oddsmith().ask(batch(6), "m").answered == 2
    assert oddsmith().ask(batch(6), "m", max_cost=0.45).answered == 4


def test_by_default_a_run_stops_at_three_times_its_estimate(server, oddsmith):
    library, server.output_tokens = oddsmith(prices={"m": FRONTIER}), 14_000
    likely = library.estimate(batch(30), "m")
    assert likely.cap == pytest.approx(3 * likely.cost)
    assert f"cap is ${likely.cap:.2f}" in likely.describe()
    asked = library.ask(batch(30), "m")
    assert 2 * likely.cost < asked.cost <= likely.cap
    assert "ask again with a higher cost cap" in asked.questions[-1].forecasts[0].error
    assert library.ask(batch(30), "m").calls == 0
    assert library.ask(batch(30), "m", max_cost=5).answered == 30


def test_a_panel_of_reasoning_models_finishes_under_the_default_cap(server, oddsmith):
    panel = ["gpt-9", "claude-x", "grok-9", "google:gemini-9"]
    prices = {name.removeprefix("google:"): FRONTIER for name in panel}
    server.output_tokens = 12_000
    assert oddsmith(prices=prices).ask(batch(1), panel).answered == 4


def test_a_cut_off_reply_is_asked_again_under_the_default_cap(server, oddsmith):
    def respond(request):
        stop = "length" if request.max_tokens == 16_000 else "stop"
        return Raw(200, chat_completion(ANSWER, "m", 500, request.max_tokens, stop))

    server.respond = respond
    assert oddsmith(prices={"m": FRONTIER}).ask(batch(1), "m").answered == 1


def test_research_finishes_under_the_default_cap(server, oddsmith):
    server.respond, server.input_tokens, server.output_tokens = Team(), 20_000, 6_000
    request = {"prompt": "Will the tunnel open?", "evidence": evidence_folder()}
    assert oddsmith(prices={"m": FRONTIER}).ask(request, "research:m").answered == 1


@pytest.mark.parametrize("settings", [{}, {"max_cost": 1}])
def test_a_local_model_without_a_price_is_outside_the_cap(server, oddsmith, settings):
    library, server.output_tokens = oddsmith(prices={"m": FRONTIER}, **settings), 16_000
    assert library.estimate(batch(12), "local").cap is None
    asked = library.ask(batch(12), ["m", "local"])
    priced, local = zip(*(question.forecasts for question in asked.questions), strict=True)
    assert all(each.answer for each in local)
    assert 0 < sum(bool(each.answer) for each in priced) <= 6


def test_the_setting_refuses_a_hosted_model_without_a_price(oddsmith, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with pytest.raises(BadInput, match="price of mystery is unknown"):
        oddsmith(max_cost=1).submit(batch(1), "mystery")


def test_a_run_stored_without_a_cap_gets_one_that_counts_its_calls(dime, server, oddsmith):
    library = oddsmith()
    library.ask(batch(9), "m", max_cost=0.25)
    uncapped = runs.update().values(status="interrupted", max_cost=None, committed=0, error=None)
    library._ledger.change(uncapped)
    assert library.estimate(batch(9), "m").used == pytest.approx(0.2)
    assert oddsmith(max_cost=0.45).resume().answered == 4
    library._ledger.change(uncapped)
    shown = []
    assert library.resume(watch=shown.append).answered == 9
    assert shown[0].estimate.cap == pytest.approx(0.4 + 3 * 0.5)


@pytest.mark.parametrize("name", ["grok-3", "x-ai/grok-3", "openai/gpt-4o:online"])
def test_calls_with_no_ceiling_are_set_aside_by_the_dearest_seen(server, oddsmith, name):
    def respond(request):
        body = chat_completion(ANSWER, name, 1, 20_000)
        body["usage"] |= {} if name == "grok-3" else {"cost": 0.3}
        return Raw(200, body)

    server.respond, server.latency = respond, 0.1
    library = oddsmith(max_tokens=4_096, prices={"x-ai/grok-3": FRONTIER})
    assert library.ask(batch(4), name, max_cost=0.65).cost == pytest.approx(0.6, abs=0.001)
    assert library.ask(batch(9, 5), name, max_cost=0.25).calls == 0  # going by the ledger


def test_after_the_first_such_call_the_rest_go_together(server, oddsmith):
    server.latency = 0.3
    assert oddsmith().ask(batch(4), "grok-3", max_cost=5).answered == 4
    first, second, *_ = server.requests
    assert second.at - first.at >= 0.3 and server.most_at_once > 1


def test_a_call_above_its_ceiling_raises_what_the_next_sets_aside(dime, server, oddsmith):
    server.output_tokens = 400
    assert oddsmith().ask(batch(4), "m", max_cost=1, concurrency=1).cost == pytest.approx(0.8)


def test_gateway_timeouts_use_up_the_cap(dime, server, oddsmith):
    server.respond = lambda request: Raw(504, "", {"retry-after": "0"})
    assert oddsmith().ask(batch(3), "m", max_cost=0.25).cost is None
    assert len(server.requests) == 2
