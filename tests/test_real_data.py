"""Real questions, real forecasts and a real model."""

import csv
import json
from pathlib import Path

import pytest
from support import service

from oddsmith.forecasters.prompts import COPIED


@pytest.mark.slow
def test_the_published_forecasts_import_and_score_to_their_known_figures(cli, shared, database):
    path = shared / "model-forecasts" / "forecasts.csv"
    imported = cli.json("import", path)
    assert (imported["questions"], imported["forecasts"]) == (242, 1_694)
    board = {row["name"]: row for row in cli.json("score")["forecasters"]}
    assert board["gpt4o-2024-08-06"]["brier"] == pytest.approx(0.178819, abs=5e-7)
    assert board["llama-3.1-8B"]["brier"] == pytest.approx(0.290708, abs=5e-7)
    assert cli.json("compare", "gpt4o-2024-08-06", "llama-3.1-8B")["verdict"] == "better"
    digest = cli.json("verify")["digest"]
    cli.json("import", path)
    assert cli.json("verify")["digest"] == digest


@pytest.mark.slow
def test_a_real_model_answers_twenty_real_questions(cli, shared, monkeypatch):
    """This proves the path, not skill: the model has 135 million parameters."""
    monkeypatch.setenv("OPENAI_BASE_URL", service("TEST_MODEL_URL"))
    Path("oddsmith.toml").write_text("[providers.openai]\ntimeout = 600")
    with (shared / "model-forecasts" / "forecasts.csv").open(encoding="utf-8") as file:
        rows = list({row["question_id"]: row for row in csv.DictReader(file)}.values())[:20]
    for name, keys in [("ask", ("question", "resolution_date")), ("resolve", ("outcome",))]:
        lines = [{key: row[key] for key in ("question_id", *keys)} for row in rows]
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))

    asked = cli.json("ask", "--file", "ask.jsonl", "-f", "smol", "--concurrency", 1)
    assert cli.json("resolve", "--file", "resolve.jsonl")["resolved"] == 20

    answers = [question["forecasts"][0]["answer"] for question in asked["questions"]]
    errors = [
        (answer["probability"] - (row["outcome"] == "yes")) ** 2
        for answer, row in zip(answers, rows, strict=True)
        if answer
    ]
    [smol] = [row for row in cli.json("score")["forecasters"] if row["name"] == "smol"]
    copies = sum(COPIED in question["forecasts"][0]["repairs"] for question in asked["questions"])
    print(f"answered {smol['n']} of 20, {copies} copying the example; Brier {smol['brier']:.3f}")
    assert (smol["n"], smol["failed"]) == (len(errors), 20 - len(errors))
    assert smol["n"] >= 15  # it samples, and now and then rambles twice
    assert smol["brier"] == pytest.approx(sum(errors) / len(errors))
