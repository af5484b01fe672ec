"""The cost cap at the other doors."""

from pathlib import Path

import pytest
from support import questions_file

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def dime(server):
    """Every call sets aside $0.10, and costs that."""
    Path("oddsmith.toml").write_text("max_tokens = 100\n[prices.m]\ninput = 0\noutput = 1000")
    server.output_tokens = 100


def test_resume_takes_a_higher_cap_for_the_total(server, cli):
    asked = cli.json("ask", "--file", questions_file(9), "-f", "m", "--max-cost", 0.25)
    cli.json("resume", *asked["run_ids"], "--max-cost", 0.45)
    assert len(server.requests) == 4


def test_one_cap_is_not_given_to_several_runs(server, cli):
    for text in ("Will it rain?", "Will it snow?"):
        cli.json("ask", text, "-f", "m", "--queue")
    assert "Name one of" in cli.json("resume", "--max-cost", 1, code=2)["error"]
    assert not server.requests


def test_an_estimate_shows_the_cap_that_would_hold(cli):
    command = ("ask", "--file", questions_file(9), "-f", "m", "--estimate")
    assert cli.json(*command)["cap"] == pytest.approx(2.7)
    assert cli.json(*command, "--max-cost", 0.5)["cap"] == 0.5
