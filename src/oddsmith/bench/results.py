"""What a run on some rounds came to. The scores are raw, on the rows that it answered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from oddsmith.bench.rounds import quotes
from oddsmith.core.base import Frozen
from oddsmith.core.benchmark import Item
from oddsmith.core.records import Identity, Track
from oddsmith.ledger import Ledger
from oddsmith.ledger.runs import RunStatus
from oddsmith.ledger.scorable import Column
from oddsmith.reports.notes import caveats, listed
from oddsmith.reports.sheet import Sheet
from oddsmith.runs.results import NO_JUDGEMENT, Asked
from oddsmith.scoring import brier_index

RAW = (
    "These scores are local and raw: on the resolved rows that were answered, with nothing imputed "
    "and no difficulty adjustment. `oddsmith bench board` applies the official rules."
)


class Performance(Frozen):
    """Overall is the mean of the two kinds, however many rows each has. None without rows."""

    n_dataset: int
    n_market: int
    brier_dataset: float | None
    brier_market: float | None
    brier_overall: float | None
    index_dataset: float | None
    index_market: float | None
    index_overall: float | None


class Entry(Performance):
    name: str
    version: str
    label: str
    track: Track
    #: Of the rows asked for. Those `reused` were answered before this run.
    answered: int
    reused: int
    failed: int
    #: How often each cause of failure came up in this run, for the commonest few.
    errors: dict[str, int]


class BenchRun(Frozen):
    rounds: list[date]
    questions: int
    rows: int
    forecasters: list[Entry]
    status: RunStatus
    calls: int
    #: In US dollars; None if the price of any call is unknown.
    cost: float | None
    notes: list[str]

    @property
    def succeeded(self) -> bool:
        return self.status == "finished" and any(entry.answered for entry in self.forecasters)


def raw_scores(briers: Column, is_market: Column) -> Performance:
    kinds = {"dataset": briers[~is_market], "market": briers[is_market]}
    means = {kind: float(own.mean()) if len(own) else None for kind, own in kinds.items()}
    both = [mean for mean in means.values() if mean is not None]
    means["overall"] = sum(both) / 2 if len(both) == 2 else None
    return Performance.model_validate(
        {f"n_{kind}": len(own) for kind, own in kinds.items()}
        | {f"brier_{kind}": mean for kind, mean in means.items()}
        | {f"index_{k}": None if mean is None else brier_index(mean) for k, mean in means.items()}
    )


def summary(
    ledger: Ledger,
    items: Sequence[Item],
    panel: Sequence[Identity],
    asked: Asked,
    before: Sequence[int],
) -> BenchRun:
    """`before` is how many of the rows each forecaster had answered already."""
    rows = {key.id for item in items for key in item.keys()}  # noqa: SIM118
    sheet = Sheet.read(ledger)
    wanted = np.fromiter((row in rows for row in sheet.questions["id"]), bool)
    sheet = sheet.on_questions(np.flatnonzero(wanted))
    authors = sheet.of_forecaster("id")
    entries = [
        _entry(ledger, who, sheet.where(authors == who.id), reused)
        for who, reused in zip(panel, before, strict=True)
    ]
    notes = [RAW, *_notes(ledger, items, panel, asked)]
    notes += caveats(sheet, np.isin(authors, [who.id for who in panel]))
    return BenchRun(
        rounds=sorted({item.round for item in items}),
        questions=len(items),
        rows=len(rows),
        forecasters=entries,
        status=asked.status,
        calls=asked.calls,
        cost=asked.cost,
        notes=notes,
    )


def _entry(ledger: Ledger, who: Identity, own: Sheet, reused: int) -> Entry:
    answered = set(own["id"][own["answered"]])
    failed = set(own["id"]) - answered
    causes = {f.question_id: f.error for f in ledger.forecasts(failed, by=[who.id])}
    scored = own.scored()
    briers = (scored["probability"] - scored["yes"]) ** 2
    return Entry(
        **dict(raw_scores(briers, np.isnat(scored["resolution_date"]))),
        name=who.name,
        version=who.id,
        label=who.label,
        track=who.track,
        answered=len(answered),
        reused=reused,
        failed=len(failed),
        errors=dict(Counter(filter(None, causes.values())).most_common(3)),
    )


def _notes(
    ledger: Ledger, items: Sequence[Item], panel: Sequence[Identity], asked: Asked
) -> Iterator[str]:
    if any(who.kind == "offline" for who in panel):
        yield NO_JUDGEMENT
    if imported := [who.name for who in panel if who.kind == "imported"]:
        yield (
            f"{listed(imported)}: imported, so not asked, and scored on its own rows only. "
            "`oddsmith bench compare A B` compares two forecasters on the rows that they share."
        )
    if wordless := sum(not item.text for item in items):
        yield (
            f"For {wordless:,} of these questions we have outcomes and no question set, so there "
            "was no wording and no price to go by, and no model was asked."
        )
    if any(who.kind == "baseline" and who.name in ("imputed", "naive") for who in panel):
        known, priced = quotes(ledger), [item for item in items if item.price is not None]
        if frozen := sum(item.keys()[0].id not in known for item in priced):
            yield (
                f"The due-date price of {frozen:,} of {len(priced):,} markets is unknown, so the "
                "freeze value, about ten days older, stands in. Processed forecast sets have them."
            )
    unreached = (f for q in asked.questions for f in q.forecasts if f.id is None and f.error)
    for why, count in Counter(forecast.error for forecast in unreached).most_common(1):
        yield f"{count:,} questions were {why}"
