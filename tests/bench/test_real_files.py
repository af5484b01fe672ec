"""Every real ForecastBench file loads, and agrees with a plain count of it."""

import json
from itertools import chain

import pytest

pytestmark = pytest.mark.slow


def records(paths, key):
    return list(chain.from_iterable(json.loads(path.read_text())[key] for path in paths))


def test_real_files_in_and_out(oddsmith, shared):
    folder, library = shared / "forecastbench", oddsmith()
    fetched = library.bench.fetch(folder)
    rows = records(folder.glob("resolution_sets/*"), "resolutions")
    singles = [row for row in rows if isinstance(row["id"], str)]
    assert (fetched.question_sets, fetched.resolution_sets, fetched.leaderboards) == (15, 27, 4)
    assert fetched.questions == len(records(folder.glob("question_sets/*"), "questions"))
    assert fetched.combinations == len(rows) - len(singles)
    assert fetched.open_markets == sum(not row["resolved"] for row in singles)
    outcomes = [row["resolved_to"] for row in singles if row["resolved"]]
    settled = [event.outcome for event in library._ledger.resolutions()]
    assert (len(settled), sum(settled)) == (len(outcomes), sum(outcomes))
    assert library.bench.fetch(folder).unchanged == 46

    files = sorted(folder.glob("*forecast_sets/*/*.json"))
    imported = library.bench.import_files(files)
    own = sum(not row.get("imputed") for row in records(files, "forecasts"))
    assert (imported.files, imported.forecasts, imported.unmatched) == (26, own, 0)
    assert [one.model for one in imported.sets if one.label] == ["blf-backtest"] * 9

    names = {"organization": "Acme", "model": "m", "model_organization": "Acme"}
    written = library.bench.submit("2026-04-26", "imputed", **names)
    assert (written.forecasts, library.bench.validate(written.file).findings) == (2_243, [])
