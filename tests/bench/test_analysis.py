"""Analyses, against figures worked out straight from the files."""

import json
import math
from collections import defaultdict
from datetime import date
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from bench_world import MARKETS, BenchWorld, save
from model_server import Raw

from oddsmith.bench.selection import Selection
from oddsmith.core.errors import BadInput, NotFound

ODD = "a, b+c/d [red]<b>@x"


@pytest.fixture
def world(tmp_path):
    return BenchWorld(tmp_path / "data", markets=26, datasets=25)


@pytest.fixture
def bench(oddsmith, world):
    bench = oddsmith().bench
    bench.fetch(world.folder)
    return bench


def enter(bench, world, name, dues=None, **options):
    """Imports a run, and returns its Brier scores by round, source, id and day."""
    paths = [world.submission(name, due, **options) for due in dues or world.dues]
    bench.import_files(paths)
    return briers_in(paths, world.folder)


def briers_in(paths, folder):
    briers = {}
    for path in paths:
        entry = json.loads(path.read_text())
        due = entry["question_set"][:10]
        rows = json.loads((folder / f"resolution_sets/{due}_resolution_set.json").read_text())
        outcomes = {key(due, r): r["resolved_to"] for r in rows["resolutions"] if r["resolved"]}
        said = {key(due, f): f["forecast"] for f in entry["forecasts"] if not f.get("imputed")}
        briers |= {row: (said[row] - outcomes[row]) ** 2 for row in said.keys() & outcomes.keys()}
    return briers


def key(due, row):
    day = None if row["source"] in MARKETS else row["resolution_date"][:10]
    return due, row["source"], str(row["id"]), day


def overall(briers, rows=None):
    rows = briers if rows is None else rows
    return fmean(fmean(briers[r] for r in rows if bool(r[3]) == kind) for kind in (True, False))


def restate(world, name, said):
    """A run whose forecast is a function of a row's id and its outcome."""
    paths = []
    for due in world.dues:
        outcomes = {key(due, row): row["resolved_to"] for row in world.resolutions[due]}
        entry = json.loads((path := world.submission(name, due)).read_text())
        for row in entry["forecasts"]:
            row["forecast"] = said(row["id"], outcomes.get(key(due, row), 0))
        paths.append(save(path, entry))
    return paths


def index(brier):
    return 100 * (1 - math.sqrt(brier))


def test_runs_are_scored_half_and_half_on_what_they_answered(bench, world):
    sharp = enter(bench, world, "sharp", skill=1)
    patchy = enter(bench, world, "patchy", world.dues[:1], skill=0, coverage=0.6)
    found = bench.runs()
    runs = {run.name: run for run in found.runs}
    assert found.runs[0].name == "sharp"
    assert runs["Always 0.5"].index_overall == 50
    for name, briers in {"sharp": sharp, "patchy": patchy}.items():
        assert runs[name].brier_overall == pytest.approx(overall(briers))
        assert runs[name].brier_overall != pytest.approx(fmean(briers.values()))
        assert runs[name].index_overall == pytest.approx(index(overall(briers)))
    assert (runs["sharp"].missing, runs["patchy"].missing) == (0, 24 + 75 - len(patchy))
    assert (runs["patchy"].label, runs["patchy"].rounds) == ("imported", world.dues[:1])
    assert "local and raw" in found.notes[0]
    assert "different rows" in found.notes[1]

    shared = bench.runs(["sharp", "patchy"], shared=True)
    assert shared.shared_rows == len(patchy)
    assert {run.n_dataset + run.n_market for run in shared.runs} == {len(patchy)}
    assert shared.runs[0].brier_overall == pytest.approx(overall(sharp, patchy))


def test_runs_that_share_nothing_say_so(bench, world):
    enter(bench, world, "early", world.dues[:1])
    enter(bench, world, "late", world.dues[1:])
    assert bench.runs(shared=True).shared_rows == 0
    pair = bench.compare("early", "late")
    assert (pair.n, pair.overall, pair.verdict) == (0, None, "indistinguishable")
    assert "no resolved row in common" in pair.notes[1]
    assert "early" not in [run.name for run in bench.runs(rounds="latest").runs]


def test_one_run_is_taken_apart(bench, world):
    briers, rival = enter(bench, world, "sharp", skill=0.7), enter(bench, world, "dull", skill=0)
    found = bench.analysis("sharp", worst=5)
    by_source, by_horizon, by_question = (defaultdict(list) for _ in range(3))
    for (due, source, outside, day), brier in briers.items():
        days = day and (date.fromisoformat(day) - date.fromisoformat(due)).days
        by_source[source].append(brier)
        by_horizon[f"{days} days" if day else "market"].append(brier)
        by_question[due, source, outside].append(brier)
    for slices, wanted in ((found.run.by_source, by_source), (found.run.by_horizon, by_horizon)):
        indices = {name: index(fmean(own)) for name, own in wanted.items()}
        assert {part.name: part.index for part in slices} == pytest.approx(indices)
    assert [part.name for part in found.run.by_horizon][:3] == ["7 days", "30 days", "90 days"]
    worst = sorted(by_question, key=lambda asked: -fmean(by_question[asked]))[:5]
    assert [(str(m.round), m.source, m.external_id) for m in found.worst] == worst
    assert found.worst[0].others == pytest.approx(
        fmean(brier for row, brier in rival.items() if row[:3] == worst[0])
    )
    for part in found.calibration:
        m = part.murphy
        assert m.reliability - m.resolution + m.uncertainty + m.within_bin == pytest.approx(
            part.brier
        )
    assert [part.n for part in found.calibration] == [198, 150, 48]


def test_a_forecaster_that_always_says_yes_leans_to_yes(bench, world):
    enter(bench, world, "anyone")
    whole = bench.analysis("always-1").calibration[0]
    assert (whole.bias, whole.ece, whole.mce) == pytest.approx([1 - whole.yes_rate] * 3)
    assert 0 < whole.bias_low < whole.bias < whole.bias_high


@pytest.mark.slow
def test_failures_are_counted_and_explained_before_anything_resolves(server, oddsmith, tmp_path):
    world = BenchWorld(tmp_path / "new", rounds=1, markets=2, datasets=1)
    world.resolution_set(world.dues[0]).unlink()
    server.respond = lambda request: Raw(400, {"error": {"message": "no such thing"}})
    bench = oddsmith().bench
    bench.fetch(world.folder)
    bench.run("some-model", "latest")
    [run] = bench.runs().runs
    assert (run.name, run.failed, run.missing, run.index_overall) == ("some-model", 6, 0, None)
    lapses = bench.analysis("some-model").unanswered
    assert sorted(lapse.rows for lapse in lapses) == [1, 1, 4]
    assert all("no such thing" in lapse.error for lapse in lapses)


@pytest.mark.slow
def test_a_comparison_is_paired_and_its_intervals_match_a_bootstrap_of_families(bench, world):
    a, b = enter(bench, world, "a", skill=0.9), enter(bench, world, "b", skill=0.3, coverage=0.9)
    pair, rows = bench.compare("a", "b"), sorted(b)
    families = defaultdict(list)
    for row in rows:
        families[row[1:3]].append(row)
    gap = pair.overall
    assert (gap.n, gap.families, pair.verdict) == (len(rows), len(families), "better")
    assert gap.delta == pytest.approx(overall(a, rows) - overall(b))
    assert gap.index_delta == pytest.approx(index(overall(a, rows)) - index(overall(b)))
    won = sum(sum(a[row] - b[row] for row in own) < 0 for own in families.values())
    assert (gap.wins, gap.losses, gap.ties) == (won, len(families) - won, 0)
    assert sum(part.n for part in pair.by_source) == pair.n

    rng, means = np.random.default_rng(0), 0
    for is_market in (True, False):
        own = [f for (source, _), f in families.items() if (source in MARKETS) == is_market]
        sums = np.array([[sum(a[r] for r in f), sum(b[r] for r in f), len(f)] for f in own])
        drawn = sums[rng.integers(len(own), size=(4_000, len(own)))].sum(axis=1)
        means += drawn[:, :2] / drawn[:, 2:] / 2
    spread = np.diff(means).std(), 100 * np.diff(np.sqrt(means)).std()
    margins = gap.high - gap.delta, gap.index_high - gap.index_delta
    for margin, error in zip(margins, spread, strict=True):
        assert 1.96 < margin / error < 2.25  # Student's t, for about 25 families of each kind

    mirrored = bench.compare("b", "a").overall
    assert (mirrored.verdict, mirrored.wins) == ("worse", gap.losses)
    assert (mirrored.low, mirrored.index_low) == pytest.approx((-gap.high, -gap.index_high))


def test_horizons_and_returns_of_a_question_add_no_certainty(bench, world):
    """It wins 15 questions and loses 10, each six times over. As 150 rows, that would be clear."""

    def said(outside, outcome):
        miss = 0.4 if int(outside.rpartition("-")[2]) % 25 < 15 else math.sqrt(0.34)
        return round(abs(outcome - miss), 6)

    bench.import_files(restate(world, "lucky", said))
    gap = bench.compare("lucky", "always-0.5").dataset
    assert (gap.n, gap.families, gap.wins, gap.losses) == (150, 25, 15, 10)
    assert gap.delta + 1.96 * 0.09 / math.sqrt(150) < 0
    assert gap.verdict == "indistinguishable"


def test_a_perfect_run_and_a_twin(bench, world):
    bench.import_files(restate(world, "oracle", lambda _, outcome: outcome))
    gap = bench.compare("oracle", "Always 0.5").overall
    assert (gap.index_a, gap.index_delta, gap.verdict) == (100, 50, "better")
    same = bench.compare("oracle", "oracle").overall
    assert (same.delta, same.high, same.ties) == (0, 0, same.families)
    assert same.verdict == "indistinguishable"


def test_markets_left_at_a_half_are_pointed_out(bench, world):
    bench.import_files(restate(world, "shy", lambda outside, _: 0.5 if outside == "1000" else 0.3))
    notes = " ".join(bench.compare("shy", "always-0.5").notes)
    assert notes.count("exactly 50%") == 1
    assert "shy says exactly 50% on 8 of 48 markets" in notes


def test_rounds_and_sources_are_chosen_as_for_a_run(bench, world):
    enter(bench, world, "a")
    first, last = world.dues
    assert bench.compare("a", "imputed", "latest").rounds == [last]
    assert bench.compare("a", "imputed", Selection(hold_out=1)).rounds == [first]
    one_kind = bench.compare("a", "imputed", Selection(sources=["FRED"]))
    assert (one_kind.n, one_kind.overall, one_kind.market) == (30, None, None)
    assert one_kind.verdict == one_kind.dataset.verdict
    sample = Selection("all", sample=9, seed=3)
    [ran] = bench.run("fox", sample).forecasters
    assert bench.compare("a", "imputed", sample).n == ran.n_dataset + ran.n_market
    with pytest.raises(NotFound, match=r"round: .* nearest"):
        bench.runs(rounds="2020-01-05")
    with pytest.raises(BadInput, match=r"source: .*Did you mean fred"):
        bench.runs(rounds=Selection(sources=["fredd"]))
    with pytest.raises(NotFound, match="Did you mean fox"):
        bench.analysis("fax")


def test_versions_of_one_name_are_told_apart(bench, world):
    bench.import_files([world.submission("twin", organization=team) for team in ("One", "Two")])
    names = [run.name for run in bench.runs().runs if run.kind != "reference"]
    assert len(set(names)) == 2
    assert bench.compare(*names).n == 99
    with pytest.raises(BadInput, match="several versions"):
        bench.analysis("twin")


def test_a_corrected_outcome_shows_at_once(bench, world):
    enter(bench, world, "a")
    before = bench.analysis("a").run.brier_overall
    row = world.resolutions[world.dues[0]][0]
    row["resolved_to"] = 1 - row["resolved_to"]
    world.write()
    bench.fetch(world.folder)
    after = overall(briers_in(world.folder.glob("forecast_sets/a/*"), world.folder))
    assert bench.analysis("a").run.brier_overall == pytest.approx(after) != before


def test_questions_are_found_and_kept_apart_by_source(bench, world):
    briers, due = enter(bench, world, "a"), world.dues[0]
    assert bench.questions().total == 102
    assert bench.questions(status="open").total == 4
    namesakes = bench.questions("PROPOSAL 1000", due).questions
    assert sorted(asked.source for asked in namesakes) == sorted(MARKETS)
    hardest = [asked.brier for asked in bench.questions(order="hardest", limit=200).questions]
    assert hardest == [*sorted(hardest[:-4], reverse=True), *[None] * 4]
    assert (
        bench.questions(limit=5, offset=100).questions == bench.questions(limit=200).questions[100:]
    )

    asked = bench.question(due, "fred", "series-2")
    assert [(h.days, h.outcome is None) for h in asked.horizons][2:] == [(90, False), (180, True)]
    assert asked.returns == world.dues[1:]
    [voice] = asked.forecasts
    assert None not in voice.probabilities
    own = [brier for row, brier in briers.items() if row[:3] == (str(due), "fred", "series-2")]
    assert voice.brier == pytest.approx(fmean(own))
    with pytest.raises(NotFound):
        bench.question(due, "acled", "series-2")


@pytest.mark.slow
def test_the_commands_keep_a_name_as_it_is(bench, world, cli):
    enter(bench, world, ODD, skill=1, coverage=0.9)
    for command in (["runs", ODD, "--shared"], ["analysis", ODD], ["compare", ODD, "always-0"]):
        shown = cli("bench", *command, "--round", "latest")
        assert (shown.code, ODD in shown.out, "raw and local" in shown.text) == (0, True, True)
    pair = cli.json("bench", "compare", ODD, "always-0", "--hold-out", 1)
    assert (pair["a"]["name"], pair["verdict"], len(pair["rounds"])) == (ODD, "better", 1)
    assert "worst" in cli.json("bench", "analysis", ODD, "--worst", -1, code=2)["error"]


def test_an_empty_ledger_says_what_to_run(cli):
    assert "bench fetch" in cli.json("bench", "runs")["notes"][0]
    assert "bench fetch" in cli.json("bench", "compare", "a", "b", code=2)["error"]


@pytest.mark.slow
def test_every_pair_of_real_entries_compares_on_the_rows_that_they_share(oddsmith, shared):
    folder, files = shared / "forecastbench", defaultdict(list)
    for path in folder.glob("*forecast_sets/*/*.json"):
        files[json.loads(path.read_text())["model"]].append(path)
    assert sum(map(len, files.values())) == 17 + 9
    bench = oddsmith().bench
    bench.fetch(folder)
    bench.import_files([path for own in files.values() for path in own])
    briers, met = {name: briers_in(paths, folder) for name, paths in files.items()}, set()
    for a, b in combinations(briers, 2):
        pair, rows = bench.compare(a, b), briers[a].keys() & briers[b].keys()
        assert pair.n == len(rows)
        if rows:
            met |= {a, b}
            gap = overall(briers[a], rows) - overall(briers[b], rows)
            assert pair.overall.delta == pytest.approx(gap)
    assert met == set(files)
