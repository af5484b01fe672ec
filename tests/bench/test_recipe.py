"""`bench recipe`."""

import json
import re
from pathlib import Path

import pytest
from bench_world import BenchWorld, save
from model_server import Raw

PRICES = "max_tokens = 500\n[prices.m]\ninput = 0\noutput = 2000"  # $1 a call, at the most


def evens(request):
    listed = re.search(r"each to be forecast: (.*)", request.text)
    days = dict.fromkeys(listed[1].split(", "), 0.5) if listed else None
    return json.dumps({"probabilities": days} if days else {"probability": 0.5})


@pytest.fixture
def world(cli, tmp_path, server):
    server.respond, server.output_tokens = evens, 500
    Path("oddsmith.toml").write_text(PRICES)
    made = BenchWorld(tmp_path / "data", rounds=3, markets=4, open_markets=0, datasets=5)
    cli.json("bench", "fetch", "--from", made.folder)
    return made


def researched(recipe):
    return {each["source"]: each["researched"] for each in recipe["sources"] if each["researched"]}


@pytest.mark.slow
def test_it_plans_first_then_covers_every_row_within_the_cap(cli, world, server):
    flags = ("bench", "recipe", "-f", "m", "--max-cost", 4.5)
    plan = cli.json(*flags)
    assert (plan["run"], server.requests) == (None, [])
    assert researched(plan) == {"infer": 1, "manifold": 1, "metaculus": 1, "polymarket": 1}
    made = cli.json(*flags, "--execute")
    assert (len(server.requests), made["run"]["cost"]) == (4, pytest.approx(4))
    author = ("--org", "Lab", "--model", "m", "--model-org", "Lab", "--out", "out.json")
    cli.json("bench", "submit", "--round", made["round"], "-f", made["forecaster"], *author)
    cli.json("bench", "validate", "out.json")
    assert "bench submit" in cli(*flags, "--execute").text and len(server.requests) == 4


@pytest.mark.slow
def test_the_model_goes_where_earlier_entries_helped_and_not_where_they_hurt(cli, tmp_path, server):
    Path("oddsmith.toml").write_text(PRICES)
    world = BenchWorld(tmp_path / "data", rounds=3, markets=0, datasets=150, horizons=1)
    cli.json("bench", "fetch", "--from", world.folder)
    due = world.dues[1]
    entry = json.loads((path := world.submission("entry", due)).read_text())
    outcomes = {row["id"]: row["resolved_to"] for row in world.resolutions[due]}
    for row in entry["forecasts"]:
        is_yes = outcomes[row["id"]]
        row["forecast"] = is_yes if row["source"] == "fred" else 1 - is_yes
    cli.json("bench", "import", save(path, entry))
    plan = cli.json("bench", "recipe", "-f", "m", "--max-cost", 1_000)
    assert researched(plan) == {"fred": 30}
    assert {share["shown_by"] for share in plan["sources"]} == {"others"}
    earlier = cli.json("bench", "recipe", "-f", "m", "--max-cost", 1_000, "--round", due)
    assert sum(researched(earlier).values()) == 150  # those outcomes were not known yet


def test_without_a_model_it_is_statistics_alone(cli, world):
    made = cli.json("bench", "recipe", "--execute")
    [entry] = made["run"]["forecasters"]
    assert (entry["name"], entry["answered"]) == ("reference-class", made["run"]["rows"])


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        (["-f", "m"], "--max-cost"),
        (["-f", "fox", "--max-cost", 1], "not a model"),
        (["--round", "all"], "one round"),
        (["-f", "m", "--max-cost", -1], "0 or more"),
        (["-f", "m", "--max-cost", "nan"], "0 or more"),
    ],
)
def test_bad_input_names_the_cure(cli, world, flags, cure):
    refused = cli("bench", "recipe", *flags)
    assert (refused.code, cure in refused.text) == (2, True)


@pytest.mark.slow
def test_the_setting_is_its_cap_and_lost_calls_stay_counted(cli, world, server, monkeypatch):
    monkeypatch.setenv("ODDSMITH_MAX_COST", "2.5")
    server.respond = lambda request: Raw(504, "", {"retry-after": "0"})
    for _ in range(2):
        cli("bench", "recipe", "-f", "m", "--execute")
    assert len(server.requests) == 2


@pytest.mark.slow
def test_a_round_that_is_run_again_shares_its_cap(cli, world, server):
    for cap, calls in ((2.5, 2), (2.5, 2), (3.5, 3)):
        cli("bench", "run", "-f", "m", "--round", "latest", "--max-cost", cap)
        assert len(server.requests) == calls
