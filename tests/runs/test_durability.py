"""Real processes, really killed."""

import json
import re
import signal
import threading
from collections import Counter

import pytest
from fleet import item
from support import questions_file, start, wait_until

pytestmark = pytest.mark.slow


class Stalling:
    """Answers the first calls, each with its item's own number, and holds the rest."""

    def __init__(self, answered):
        self._free = threading.Semaphore(answered)
        self.released = threading.Event()

    def __call__(self, request):
        if not self._free.acquire(blocking=False):
            self.released.wait(90)
        return f"Probability: {item(request) + 1}%"


def assert_each_has_its_own_answer(result, count):
    answers = [question["forecasts"][0]["answer"] for question in result["questions"]]
    assert answers == [{"probability": (number + 1) / 100} for number in range(count)]


@pytest.fixture
def stalled(server, database):
    """A run of 12 with 5 answered and 3 in flight."""
    server.respond = Stalling(5)
    with start("ask", "--file", questions_file(12), "-f", "m", "--concurrency", 3, "--json") as run:
        try:
            wait_until(lambda: len(server.requests) == 8)
            yield run
        finally:
            run.kill()
            server.respond.released.set()


@pytest.mark.parametrize("again", [["resume"], ["ask", "--file", "questions.jsonl", "-f", "m"]])
def test_after_a_kill_only_the_calls_in_flight_are_repeated(stalled, server, cli, again):
    assert "still going" in cli("resume").text
    stalled.kill()
    stalled.wait()
    server.respond.released.set()
    assert_each_has_its_own_answer(cli.json(*again), 12)
    repeated = [n for n, calls in Counter(map(item, server.requests)).items() if calls > 1]
    assert sorted(repeated) == sorted(map(item, server.requests[5:8]))
    assert cli.json("verify")["counts"]["forecasts"] == 12


def test_cancel_keeps_the_calls_in_flight_and_makes_no_more(stalled, server, cli):
    [run_id] = cli.json("cancel")["cancelled"]
    assert "Stopping" in next(line for line in stalled.stderr if not line.startswith("Run"))
    server.respond.released.set()
    result = json.loads(stalled.communicate(timeout=60)[0])
    assert (stalled.returncode, result["status"], result["calls"]) == (1, "cancelled", 8)
    assert cli.json("resume")["questions"] == []
    assert_each_has_its_own_answer(cli.json("resume", run_id), 12)
    assert len(server.requests) == 12


def test_ctrl_c_stops_cleanly_and_resume_repeats_nothing(stalled, server, cli):
    stalled.send_signal(signal.SIGINT)
    assert "Stopping" in next(line for line in stalled.stderr if not line.startswith("Run"))
    server.respond.released.set()
    out, err = stalled.communicate(timeout=60)
    assert json.loads(out)["status"] == "interrupted"
    assert re.fullmatch(r"(12 of 12 questions: There [^:]*)*", err)  # only of their wording
    assert_each_has_its_own_answer(cli.json("resume"), 12)
    assert len(server.requests) == 12


def test_two_commands_at_once_never_double_a_call(server, database):
    server.respond = Stalling(0)
    command = ("ask", "--file", questions_file(12), "-f", "m", "--concurrency", 2, "--json")
    with start(*command) as first, start(*command) as second:
        for run in (first, second):
            assert run.stderr.readline().startswith("Run")
        server.latency = 0.3  # so that they overlap while both start up
        server.respond.released.set()
        for run in (first, second):
            assert_each_has_its_own_answer(json.loads(run.communicate(timeout=90)[0]), 12)
    assert len(server.requests) == 12


def test_a_kill_does_not_reset_the_cap(server, cli, tmp_path):
    (tmp_path / "oddsmith.toml").write_text(
        "max_tokens = 100\n[prices.m]\ninput = 0\noutput = 1000"
    )
    server.respond, server.output_tokens = Stalling(1), 100
    flags = ("-f", "m", "--concurrency", 2, "--max-cost", 0.55)
    with start("ask", "--file", questions_file(12), *flags) as run:
        wait_until(lambda: len(server.requests) == 3)
        run.kill()
    server.respond.released.set()
    cli.json("resume")
    assert len(server.requests) == 5
