from pathlib import Path

import pytest
from scripted_team import evidence_folder
from support import service


@pytest.mark.slow
def test_a_small_real_model_completes_a_run_over_a_folder(cli, monkeypatch):
    """This proves the path, not skill."""
    monkeypatch.setenv("OPENAI_BASE_URL", service("TEST_MODEL_URL"))
    monkeypatch.setenv("AGENT_DEFAULT", "smollm2")
    Path("oddsmith.toml").write_text("[providers.openai]\ntimeout = 600")
    flags = ("--evidence", evidence_folder(), "--as-of", "2025-06-01", "--depth", "quick")
    [question] = cli.json("ask", "Will the harbour tunnel open?", *flags, "--concurrency", 1)[
        "questions"
    ]
    assert 0 <= question["forecasts"][0]["answer"]["probability"] <= 1
    calls = cli.json("show", question["id"])["calls"]
    assert {call["step"] for call in calls} >= {"planner", "librarian", "skeptic", "reviewer"}
    prompts = " ".join(message["text"] for call in calls for message in call["messages"])
    assert ("EARLYMARK" in prompts, "LATEMARK" in prompts) == (True, False)
