"""The environment and `.env`."""

from pathlib import Path

import pytest

from oddsmith.settings import Settings


@pytest.mark.parametrize("command", ["runs", "list", "verify", "resume"])
def test_every_command_names_an_unknown_variable(cli, monkeypatch, command):
    monkeypatch.setenv("ODDSMITH_MAXCOST", "private-value")
    Path(".env").write_text("ODDSMITH_ZZZ=1\noddsmith_seed=1\nODDSMITH_MAX_COST=1\nOTHER_APP=1")
    ran = cli(command, "--json")
    assert ran.code == 0 and "ODDSMITH" not in ran.out
    assert sorted(line for line in ran.err.splitlines() if "setting" in line) == [
        "oddsmith: 'ODDSMITH_MAXCOST' is not a setting. Did you mean ODDSMITH_MAX_COST?",
        "oddsmith: 'ODDSMITH_ZZZ' is not a setting. Correct it or unset it.",
        "oddsmith: 'oddsmith_seed' is not a setting. Did you mean ODDSMITH_SEED?",
    ]


@pytest.mark.parametrize("cap", ["-1", "nan", "inf", "lots"])
def test_a_cap_that_is_no_amount_is_refused(cli, monkeypatch, cap):
    monkeypatch.setenv("ODDSMITH_MAX_COST", cap)
    assert "max_cost" in cli.json("runs", code=2)["error"]


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_value_in_dotenv_is_taken_as_written(monkeypatch, quote):
    monkeypatch.setenv("OTHER_SECRET", "private-value")
    Path(".env").write_text(f"OPENAI_API_KEY={quote}a${{OTHER_SECRET}}b${{UNSET:-c}}{quote}")
    assert Settings.load().variables["OPENAI_API_KEY"] == "a${OTHER_SECRET}b${UNSET:-c}"
