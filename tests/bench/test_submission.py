"""Writing the official file, and checking one."""

import json
from datetime import date
from pathlib import Path

import pytest
from bench_world import BenchWorld, save

from oddsmith.bench.selection import Selection
from oddsmith.core.errors import NotFound, OddsmithError, Refused
from oddsmith.core.times import now

DUE = date(2025, 10, 26)
NAMES = {"organization": "Acme", "model": "m", "model_organization": "Maker"}
SUBMIT = (
    "bench",
    "submit",
    "--round",
    DUE,
    "--org",
    "Acme",
    "--model",
    "m",
    "--model-org",
    "Maker",
)


@pytest.fixture
def world(tmp_path):
    """Twenty rows of each kind, so that one row is 5%."""
    return BenchWorld(tmp_path / "data", rounds=1, markets=20)


@pytest.fixture
def bench(oddsmith, world):
    bench = oddsmith().bench
    bench.fetch(world.folder)
    return bench


def load(path):
    return json.loads(Path(path).read_text())


def without(path, *rows):
    document = load(path)
    kept = [row for number, row in enumerate(document["forecasts"]) if number not in rows]
    return save(path, document | {"forecasts": kept})


def found(checked, severity="error"):
    return [(f.code, f.row) for f in checked.findings if f.severity == severity]


def test_a_free_forecaster_is_run_and_its_file_validates(cli, bench, world):
    written = cli.json(*SUBMIT, "-f", "imputed")
    assert (written["file"], written["complete"]) == ("2025-10-26.Acme.1.json", True)
    document = load(written["file"])
    rows = document.pop("forecasts")
    assert document == NAMES | {"question_set": "2025-10-26-llm.json"}
    price = float(world.questions[DUE][0]["freeze_datetime_value"])
    first = {"id": "1000", "source": "metaculus", "resolution_date": None, "reasoning": None}
    assert rows[0] == first | {"forecast": price}
    assert [(r["source"], r["id"], r["resolution_date"]) for r in rows] == list(world.chances[DUE])
    assert any("backtest" in note for note in written["notes"])
    ran = cli("bench", "validate", written["file"])
    assert ran.code == 0 and "Valid: 0 errors, 0 warnings" in ran.text


def test_each_horizon_keeps_its_own_forecast(bench, world):
    bench.import_files(world.submission("sharp", skill=1))
    rows = load(bench.submit("latest", "sharp", **NAMES).file)["forecasts"]
    given = {(row["source"], row["id"], row["resolution_date"]): row["forecast"] for row in rows}
    assert given == world.chances[DUE]


def test_a_round_that_is_still_open_gives_its_deadline(oddsmith, tmp_path):
    due = date(now().year + 1, 1, 1)
    world = BenchWorld(tmp_path / "live", rounds=1, first=due)
    world.resolution_set(due).unlink()
    bench = oddsmith().bench
    bench.fetch(world.folder)
    assert f"23:59:59 UTC on {due}" in bench.submit("latest", "always-0.5", **NAMES).notes[-1]


@pytest.mark.parametrize("model", ["openai:m", "blend:always-0.5+openai:m"])
def test_a_model_is_never_called(server, bench, model):
    with pytest.raises(NotFound, match="bench run"):
        bench.submit(DUE, model, **NAMES)
    assert server.requests == []


@pytest.mark.parametrize("missing", [(0, 1), (20, 21)])
def test_under_95_percent_of_either_kind_needs_partial(cli, bench, world, missing):
    bench.import_files(without(world.submission("gappy"), *missing))
    refused = cli.json(*SUBMIT, "-f", "gappy", "--out", "out.json", code=1)
    assert "18 of 20" in refused["error"] and not Path("out.json").exists()
    ran = cli(*SUBMIT, "-f", "gappy", "--out", "out.json", "--partial")
    assert ran.code == 0 and "Upload it as 2025-10-26.Acme.N.json" in ran.text
    assert len(load("out.json")["forecasts"]) == 38
    assert ("coverage", None) in found(bench.validate("out.json"))


def test_exactly_95_percent_is_written_and_the_validator_names_the_gaps(bench, world):
    bench.import_files(without(world.submission("nearly"), 0, 20))
    written = bench.submit(DUE, "nearly", **NAMES)
    assert (written.complete, [c.share for c in written.coverage]) == (False, [0.95, 0.95])
    assert found(bench.validate(written.file)) == [("missing", None)] * 2


def test_a_sampled_run_is_not_completed_unasked(bench):
    bench.run("always-1", Selection(DUE, sample=5))
    with pytest.raises(OddsmithError, match="--partial"):
        bench.submit(DUE, "always-1", **NAMES)


def test_a_folder_takes_three_models_and_each_keeps_its_number(bench):
    def submit(model):
        names = NAMES | {"organization": "A/B Inc.", "model": model}
        return Path(bench.submit(DUE, "always-0.5", **names, out="entries/").file)

    written = [submit(model) for model in ("a", "b", "a", "c")]
    assert written == [Path(f"entries/2025-10-26.A-B Inc..{n}.json") for n in (1, 2, 1, 3)]
    with pytest.raises(Refused, match="only 3 count"):
        submit("d")
    assert sorted(Path("entries").iterdir()) == sorted(set(written))
    assert bench.validate(written[3]).findings == []


def test_rationales_go_out_only_when_asked_for(bench, world):
    document = load(path := world.submission("wordy"))
    document["forecasts"][0]["reasoning"] = "It leads."
    bench.import_files(save(path, document))
    files = (bench.submit(DUE, "wordy", **NAMES, reasoning=on).file for on in (False, True))
    assert [load(file)["forecasts"][0]["reasoning"] for file in files] == [None, "It leads."]


def test_every_fault_is_found_at_once(cli, bench, world):
    document = load(path := world.submission("m"))
    rows = document["forecasts"]
    bad = [float("nan"), None, float("inf"), -0.1, 55, "0.5", True]
    for row, value in zip(rows, bad, strict=False):
        row["forecast"] = value
    rows[7]["id"] = int(rows[7]["id"])
    rows[8]["source"] = rows[8]["source"].upper()
    rows[9]["resolution_date"] = "2026-01-01"
    rows[10]["confidence"] = "high"
    rows[20]["resolution_date"] += "T00:00:00"
    rows[21]["resolution_date"] = "2025-11-03"
    rows += [rows[11], rows[22] | {"forecast": 1}, rows[12] | {"id": "nowhere"}, 7]
    checked = bench.validate(save(path, document | {"model": " "}))
    assert found(checked) == [
        *[("header", None), ("coverage", None), ("missing", None)],
        *[("forecast", row) for row in range(1, 8)],
        *[("id", 8), ("source", 9), ("date", 10), ("date", 21), ("unknown", 22)],
        *[("duplicate", 41), ("duplicate", 42), ("unknown", 43), ("key", 44)],
    ]
    assert found(checked, "warning") == [("extra", None)]
    assert [coverage.answered for coverage in checked.coverage] == [12, 19]
    ran = cli("bench", "validate", path)
    assert ran.code == 1 and "forecast 1: the forecast is NaN" in ran.text
    assert "2 more of this kind" in ran.text


def test_an_unofficial_name_is_a_warning_and_a_fourth_file_an_error(bench, world):
    document = load(first := world.submission("m"))
    draft = bench.validate(save(first.with_name("draft.json"), document))
    assert draft.valid and found(draft, "warning") == [("name", None)]
    *_, fourth = [save(first.with_name(f"{DUE}.Test Lab.{n}.json"), document) for n in (2, 3, 4)]
    assert found(bench.validate(fourth)) == [("limit", None)]
    counted = bench.validate(first)
    assert counted.valid and found(counted, "warning") == [("limit", None)]


WHOLE_FILE_FAULTS = [
    (lambda text: text[:500].encode(), "file"),
    (lambda text: text.encode("utf-8-sig"), "encoding"),
    (lambda text: text.encode("utf-16"), "encoding"),
    (lambda text: text.replace('"m"', '"é"').encode("cp1252"), "encoding"),
    (lambda text: text.replace("2025-10-26-llm", "latest-llm").encode(), "header"),
    (lambda text: text.replace("2025-10-26-llm", "2025-10-26-human").encode(), "header"),
    (lambda text: text.replace("2025-10-26-llm", "2025-11-09-llm").encode(), "round"),
]


def test_a_fault_of_the_whole_file_is_one_finding(bench, world):
    for spoil, code in WHOLE_FILE_FAULTS:
        path = world.submission("m")
        path.write_bytes(spoil(path.read_text()))
        assert found(bench.validate(path)) == [(code, None)]
