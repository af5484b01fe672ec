import json
from datetime import timedelta
from pathlib import Path
from random import Random

import numpy as np
import pytest
from bench_world import BenchWorld
from model_server import Raw

from oddsmith.core.errors import BadInput
from oddsmith.core.times import end_of
from oddsmith.forecasters.blend import member_names
from oddsmith.scoring.mixing import Mix, fit_levels

ASK = ("ask", "Will the tunnel open?", "-f", "blend:a+b")


def blended(library, due):
    """The blend's answers on a round, by row."""
    from oddsmith.bench.entries import answers_of

    return answers_of(library._ledger, "blend:sharp+blunt", due)


def enter(library, world, **flags):
    library.bench.fetch(world.folder)
    for name, skill in (("sharp", 1.0), ("blunt", 0.0)):
        files = [world.submission(name, due, skill=skill, **flags) for due in world.dues]
        library.bench.import_files(files)


@pytest.mark.slow
def test_with_no_record_it_is_the_plain_mean_and_its_members_are_on_record(cli, server):
    server.respond = lambda request: {"a": "20%", "b": "60%"}[request.model]
    [asked] = cli.json(*ASK)["questions"]
    blend, a, b = asked["forecasts"]
    assert asked["pooled"] is None
    assert (blend["forecaster"], blend["answer"]) == ("blend:a+b", {"probability": 0.4})
    assert set(blend["parents"]) == {a["id"], b["id"]}
    assert "plain mean" in blend["rationale"]
    assert cli.json(*ASK)["questions"][0]["forecasts"][0] == blend
    assert len(server.requests) == 2


@pytest.mark.slow
def test_it_does_without_a_member_says_so_and_takes_it_in_later(cli, server):
    server.respond = lambda request: "20%" if request.model == "a" else Raw(400, "no")
    alone = cli.json(*ASK)["questions"][0]["forecasts"][0]
    assert alone["answer"] == {"probability": 0.2}
    assert "No answer from b" in alone["rationale"]
    server.respond = lambda request: "60%"
    assert cli.json(*ASK)["questions"][0]["forecasts"][0]["answer"] == {"probability": 0.4}


@pytest.mark.slow
def test_with_no_answer_at_all_it_fails(cli, server):
    server.respond = lambda request: Raw(400, "no")
    for _ in range(2):
        blend = cli.json(*ASK, code=1)["questions"][0]["forecasts"][0]
        assert (blend["status"], blend["error"]) == ("failed", "none of its members has an answer")


def test_other_types_pool_by_their_own_rule_and_offline_members_mark_the_blend(cli):
    asked = cli.json("ask", "How many trains?", "--type", "numeric", "-f", "blend:fox+drunk")
    blend, fox, drunk = asked["questions"][0]["forecasts"]
    assert blend["answer"]["p50"] == pytest.approx(
        (fox["answer"]["p50"] + drunk["answer"]["p50"]) / 2
    )
    assert blend["label"] == fox["label"] != "model"


@pytest.mark.slow
def test_a_backtest_does_not_hear_what_a_person_said_later(cli):
    question = cli.json("ask", "Will it?", "-f", "coin")["questions"][0]["id"]
    cli.json("record", question, "90%")
    answers = [
        cli.json("ask", "Will it?", "-f", "blend:me+coin", *when)["questions"][0]["forecasts"][0]
        for when in (["--as-of", "2024-01-01"], [])
    ]
    assert [forecast["answer"]["probability"] for forecast in answers] == [0.5, 0.7]


@pytest.mark.slow
def test_it_learns_whom_to_trust(oddsmith, tmp_path):
    world, library = BenchWorld(tmp_path / "data", rounds=3, markets=0, datasets=60), oddsmith()
    enter(library, world)
    scores = [library.bench.run("blend:sharp+blunt", due).forecasters for due in world.dues]
    first, last = (blended(library, world.dues[at]) for at in (0, -1))
    assert all(forecast.rationale.startswith("The plain mean") for forecast in first.values())
    weights = [float(f.rationale.split(": ")[1].split()[0]) for f in last.values()]
    assert min(weights) > 0.6
    assert [entry.name for entry in scores[-1]] == ["blend:sharp+blunt", "sharp", "blunt"]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_nothing_after_the_due_date_changes_a_forecast(oddsmith, tmp_path, seed):
    forecasts = []
    for is_changed in (False, True):
        folder, random = tmp_path / str(is_changed), Random(seed)
        world = BenchWorld(folder, rounds=4 + is_changed, datasets=10, seed=seed)
        due = world.dues[2]
        for row in (row for rows in world.resolutions.values() for row in rows if is_changed):
            if row["resolved"] and row["resolution_date"] > str(due - timedelta(7)):
                row["resolved_to"] = float(random.random() < 0.5)
        world.write()
        library = oddsmith(home=folder / "home")
        enter(library, world)
        if is_changed:  # and an outcome that was known by then is corrected today
            first = world.resolutions[world.dues[0]][-3]
            first["resolved_to"] = 1 - first["resolved_to"]
            world.write()
            library.bench.fetch(world.folder)
        library.bench.run("blend:sharp+blunt", due)
        made = blended(library, due)
        assert all(f.as_of == end_of(due) and "Weighed" in f.rationale for f in made.values())
        forecasts.append({row: forecast.answer for row, forecast in made.items()})
    assert forecasts[0] == forecasts[1]


@pytest.mark.slow
def test_a_backtest_waits_for_a_member_that_the_cap_held_up(cli, server, tmp_path):
    world = BenchWorld(tmp_path / "data", rounds=1, markets=3, datasets=0)
    cli.json("bench", "fetch", "--from", world.folder)
    Path("oddsmith.toml").write_text("[prices.m]\ninput = 1\noutput = 1")
    server.respond = lambda request: json.dumps({"probability": 0.9})
    run = ("bench", "run", "-f", "blend:m+coin", "--round", "all")
    assert cli.json(*run, "--max-cost", 0)["forecasters"][0]["answered"] == 0
    assert cli.json(*run)["forecasters"][0]["answered"] == 3


def test_the_fit_finds_the_better_member_and_its_timidity_and_shrinks_without_evidence():
    random = np.random.default_rng(0)
    odds = random.normal(0, 2, 4_000)
    outcomes = (random.random(len(odds)) < 1 / (1 + np.exp(-odds))).astype(float)
    said = np.column_stack([1 / (1 + np.exp(-odds / 1.5)), random.random(len(odds))])
    said[::7, 1] = np.nan
    levels = np.zeros((len(odds), 1), int)
    much, little = (
        Mix.of(fit_levels(outcomes, said, levels, np.full(len(odds), count), 1)[0])
        for count in (1, 1e-4)
    )
    assert much.weights([0.5, 0.5])[0] > 0.9 and 1.3 < much.slope < 1.7
    assert little.weights([0.5, 0.5])[0] == pytest.approx(0.5, abs=0.02)
    assert little.calibrated(0.3) == pytest.approx(0.3, abs=0.005)


def test_a_name_on_record_may_hold_a_plus_or_a_comma():
    on_record = {"C++ bot", "Grok (Beta, A)"}
    names = member_names("blend:C++ bot + fox+Grok (Beta, A)", on_record)
    assert names == ["C++ bot", "fox", "Grok (Beta, A)"]


@pytest.mark.parametrize("name", ["blend", "blend:a", "blend:a+", "blend:a+a", "blend:a+blend:b+c"])
def test_a_malformed_blend_is_refused(name):
    with pytest.raises(BadInput, match="blend:"):
        member_names(name, ())
