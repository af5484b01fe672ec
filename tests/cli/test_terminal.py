"""No text that a user or a file supplies can steer the terminal."""

import re
from pathlib import Path

import pytest
from scripted_team import Team, evidence_folder

STEERING = re.compile("[\x07\x1b\x9b\u202a-\u202e\u2066-\u2069]")
ESCAPE, OVERRIDE = "\x1b]0;owned\x07\x9b2J", "\u202eevil\u2066"


def shown(ran):
    said = ran.out + ran.err
    assert not STEERING.search(said)
    return said


def test_a_files_name(cli):
    assert "owned" in shown(cli("import", f"{ESCAPE}.csv"))
    assert "owned" in shown(cli("export", f"{ESCAPE}.jsonl"))


def test_a_questions_words(cli):
    assert "evil" in shown(cli("record", f"Will {OVERRIDE} win?", "0.4", "--reason", OVERRIDE))
    assert "evil" in shown(cli("list"))
    assert OVERRIDE in cli.json("list")["questions"][0]["text"]


@pytest.mark.slow
def test_a_report(cli, server):
    server.respond, folder = Team(), evidence_folder()
    Path(folder, f"{ESCAPE}{OVERRIDE}.bin").touch()
    asked = ("ask", f"Will {OVERRIDE} win?", "--evidence", folder, "-f", "research:m")
    assert "owned" in shown(cli(*asked))
    [question] = cli.json("list")["questions"]
    for flag in ("--markdown", "--trace"):
        assert "evil" in shown(cli("report", question["id"], flag))
