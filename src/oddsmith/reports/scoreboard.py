"""Who forecasts best: every forecaster's scores, ranked beside the baselines."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field

from oddsmith import scoring
from oddsmith.core.base import Frozen, canonical
from oddsmith.core.kinds.dated import NEVER
from oddsmith.core.records import Identity, Mode, Track
from oddsmith.ledger import Ledger
from oddsmith.ledger.scorable import MODES, Column
from oddsmith.reports.baselines import baselines_on, contenders, play
from oddsmith.reports.dimensions import slices
from oddsmith.reports.notes import NO_INTERVAL, caveats
from oddsmith.reports.sheet import BINARY, TRACKS, Scale, Sheet, distinct

#: In the order of their tables. The market's price stands beside the autonomous track.
_RANKED_APART: tuple[Track, ...] = ("autonomous", "assisted", "experimental")


class Row(Frozen):
    """A figure that cannot be worked out is None, never 0.

    The means of a type's other scores, such as `wis` and `coverage_80`, are further fields.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    name: str
    version: str
    kind: str
    label: str
    #: None for a baseline that the query worked out.
    mode: Mode | None
    track: Track
    #: Answers scored, contests with a failure and no answer, and answers that await an outcome.
    n: int
    failed: int
    pending: int
    #: Fewer than `n` if a question was answered in several contests.
    questions: int
    #: Answers, scored or pending, that may be memory and not foresight.
    hindsight: int
    #: In US dollars, with failures and superseded answers; None if any part is unknown.
    cost: float | None
    #: The mean of the table's metric, its 95% interval, and the families that those rest on.
    score: float | None = None
    low: float | None = None
    high: float | None = None
    families: int = 0
    brier: float | None = None
    log: float | None = None
    # The rest are for binary questions.
    brier_index: float | None = None
    ece: float | None = None
    mce: float | None = None
    overconfidence: float | None = None
    murphy: scoring.Murphy | None = None
    calibration: tuple[scoring.Bin, ...] = ()


class Table(Frozen):
    """A ranking of one track on one type of question in one unit, best first."""

    track: Track = "autonomous"
    type: str
    unit: str | None
    #: The score that ranks; lower is better.
    metric: str
    #: Which slice of the board's dimension this is; None for the whole.
    slice: str | None = None
    forecasters: list[Row]


class Scoreboard(Table):
    """The leading table, then those of the other types, units and tracks, then the slices."""

    by: str | None
    tables: list[Table]
    notes: list[str]


class Division(NamedTuple):
    """Entries that may be ranked together."""

    track: Track
    scale: Scale
    sheet: Sheet


def scoreboard(
    ledger: Ledger,
    *,
    by: str | None = None,
    mode: str | None = None,
    track: str | None = None,
    tag: str | None = None,
    days: int | None = None,
) -> Scoreboard:
    """Score the forecasts that pass the filters. `days` keeps questions resolved that recently."""
    everything = Sheet.read(ledger)
    sheet = everything.narrowed(mode=mode, track=track, tag=tag, days=days)
    parts = slices(sheet, by) if by is not None else []
    tables, notes = [], []
    for division in divisions(sheet):
        tables.append(table(division))
        notes += notes_on(division, tables[-1])
    if not tables:
        tables.append(Table(type=BINARY.type, unit=None, metric=BINARY.metric, forecasters=[]))
        notes.append("No forecast passes these filters." if everything else "No forecasts yet.")
    elif not sheet.scored() and (sheet["answered"] & sheet["open"]).any():
        notes.append("Nothing is scored until its outcome is known: oddsmith resolve ID OUTCOME")
    for name, part in parts:
        tables += [table(division, name) for division in divisions(part)]
    return Scoreboard(**dict(tables[0]), by=by, tables=tables[1:], notes=list(dict.fromkeys(notes)))


def divisions(sheet: Sheet) -> Iterator[Division]:
    places = np.array([0 if t == "market" else _RANKED_APART.index(t) for t in TRACKS], np.int8)
    for place, part in sheet.split(places.take(sheet.tracks())):
        for scale, entries in part.by_scale().items():
            is_market = not place and (entries.tracks() == TRACKS.index("market")).all()
            yield Division("market" if is_market else _RANKED_APART[place], scale, entries)


def table(division: Division, name: str | None = None) -> Table:
    track, scale, sheet = division
    rows = [_row(who, None, play(who, sheet, scale), scale) for who in baselines_on(scale)]
    field = sheet.where(contenders(sheet, scale))
    for key, entries in field.split(field["forecaster"] * len(MODES) + field["mode"]):
        forecaster, mode = divmod(key, len(MODES))
        rows.append(_row(sheet.forecasters[forecaster], MODES[mode], entries, scale))
    if blanks := dict.fromkeys(score for row in rows for score in row.model_extra or ()):
        rows = [Row(**blanks | dict(row)) for row in rows]  # every row has the same keys
    rows.sort(key=lambda row: (row.score is None, row.score, row.name, row.version))
    return Table(
        track=track,
        type=scale.type,
        unit=scale.unit,
        metric=scale.metric,
        slice=name,
        forecasters=rows,
    )


def _row(identity: Identity, mode: Mode | None, sheet: Sheet, scale: Scale) -> Row:
    answered, cost, scored = sheet["answered"], sheet["cost"].sum(), sheet.scored()
    return Row(
        name=identity.name,
        version=identity.id,
        kind=identity.kind,
        label=identity.label,
        mode=mode,
        track="assisted" if mode and sheet["recalled_odds"].any() else identity.track,
        n=len(scored),
        questions=len(distinct(scored["question"])),
        failed=int(np.count_nonzero(~answered)),
        pending=int(np.count_nonzero(answered & sheet["open"])),
        hindsight=int(np.count_nonzero(sheet["hindsight"])),
        cost=None if np.isnan(cost) else cost,
        **_figures(scored, scale),
    )


def _figures(scored: Sheet, scale: Scale) -> dict[str, Any]:
    scores = scored.scores(scale)
    figures: dict[str, Any] = {name: _mean(values) for name, values in scores.items()}
    if figures[scale.metric] is None:
        return figures
    ranked = _given(scores[scale.metric])
    mean = scoring.clustered_mean(scores[scale.metric][ranked], scored["family"][ranked])
    figures |= {"score": mean.mean, "families": mean.families}
    if mean.low is not None and mean.high is not None:
        worst = 1 if scale == BINARY else np.inf
        figures |= {"low": max(mean.low, 0), "high": min(mean.high, worst)}
    if scale == BINARY:
        forecasts = scored["yes"], scored["probability"]
        bins, ece, mce, murphy = scoring.calibration(*forecasts)
        figures |= {"calibration": bins, "ece": ece, "mce": mce, "murphy": murphy}
        figures["brier_index"] = scoring.brier_index(mean.mean)
        figures["overconfidence"] = scoring.overconfidence(*forecasts)
    return figures


def _given(scores: Column) -> Column | slice:
    """Selects those that are not NaN, without a copy where none is."""
    is_blank = np.isnan(scores)
    return ~is_blank if is_blank.any() else slice(None)


def _mean(scores: Column) -> float | None:
    return float(given.mean()) if len(given := scores[_given(scores)]) else None


def notes_on(division: Division, ranking: Table) -> list[str]:
    _, scale, sheet = division
    return [*caveats(sheet, contenders(sheet, scale)), *_notes(sheet, ranking)]


def _notes(sheet: Sheet, ranking: Table) -> Iterator[str]:
    rows = [row for row in ranking.forecasters if row.n]
    covered = distinct(sheet["question"][sheet["answered"] & sheet["resolved"]])
    if any(row.questions != len(covered) for row in rows):
        yield (
            "Rows cover different questions, and some questions are harder than others. "
            "Use compare, which pairs two forecasters on the questions that both answered."
        )
    if sheet.questions["is_row"][covered].any():
        yield (
            "ForecastBench rows count one each here, so dataset questions outweigh markets. "
            "ForecastBench weighs the two kinds equally: oddsmith bench runs gives its figure."
        )
    if any(row.score is not None and row.low is None for row in rows):
        yield NO_INTERVAL
    if ranking.type == "date" and (sheet.scored()["outcome"] == canonical(NEVER)).any():
        yield (
            "A date question that resolved as never counts in n, but not in WIS, which ranks. "
            "Read the never scores beside it."
        )
