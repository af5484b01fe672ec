"""Is A better than B? Paired on the resolved rows that both answered.

A question's horizons, and its returns in later rounds, are one family: they stand or fall together.
"""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from oddsmith.bench.studies.side_by_side import Run, run_of
from oddsmith.bench.studies.study import RAW, Record, Study
from oddsmith.core.base import Frozen
from oddsmith.ledger.scorable import Column
from oddsmith.reports.comparison import Verdict, relation
from oddsmith.reports.notes import NO_INTERVAL
from oddsmith.scoring import brier_index, clustered_mean


class Gap(Frozen):
    """A against B on some rows. Intervals are 95%, and None with too few families."""

    name: str
    n: int
    families: int
    brier_a: float
    brier_b: float
    #: A's Brier score less B's. Below 0 favours A.
    delta: float
    low: float | None
    high: float | None
    index_a: float
    index_b: float
    #: A's Brier Index less B's. Above 0 favours A.
    index_delta: float
    index_low: float | None
    index_high: float | None
    #: Families on which A's mean Brier score is lower, higher, and the same.
    wins: int
    losses: int
    ties: int
    #: By the interval of `delta`.
    verdict: Verdict


class Pairing(Frozen):
    #: Scored on the shared rows.
    a: Run
    b: Run
    n: int
    families: int
    rounds: list[date]
    #: Overall, or on the only kind of row that they share.
    verdict: Verdict
    #: False if a model's backtest meets a live forecaster. Its gaps then have no interval.
    comparable: bool = True
    dataset: Gap | None
    market: Gap | None
    #: Half dataset and half market, however many rows each has. None without both.
    overall: Gap | None
    by_source: list[Gap]
    by_horizon: list[Gap]
    notes: list[str]

    @property
    def relation(self) -> str:
        return relation(self.verdict, self.comparable)


class _Pairs(NamedTuple):
    """Brier scores, row for row."""

    a: Column
    b: Column
    family: Column

    def where(self, chosen: Column) -> "_Pairs":
        return _Pairs(*(column[chosen] for column in self))

    def gaps(self) -> Column:
        # 0.3 and 1 - 0.7 differ in the last digit, which must not add up to a verdict.
        return np.where(np.isclose(self.a, self.b, rtol=1e-9, atol=0), 0, self.a - self.b)


def paired(study: Study, a: Record, b: Record) -> Pairing:
    at = np.intersect1d(a.scored, b.scored, assume_unique=True)
    is_shared = np.zeros(len(study.rows["id"]), bool)
    is_shared[at] = True
    a, b = a.scored_on(is_shared), b.scored_on(is_shared)
    pairs = _Pairs(study.briers(a), study.briers(b), study.rows["family"][at])
    is_market = study.rows["is_market"][at]
    chosen = {"dataset": ~is_market, "market": is_market}
    kinds = {kind: pairs.where(own) for kind, own in chosen.items() if own.any()}
    comparable = not any(
        "remembered" in one.entrant.label and other.entrant.is_live
        for one, other in ((a, b), (b, a))
    )
    gap_of = _gap if comparable else _bare_gap
    gaps = {kind: gap_of(kind, own) for kind, own in kinds.items()}
    notes = [RAW]
    if len(kinds) == 2:
        gaps["overall"] = gap_of("overall", *kinds.values())
    elif kinds:
        notes.append(f"They share only {next(iter(kinds))} rows, so those decide the verdict.")
    else:
        notes.append("These two have no resolved row in common, so nothing can be said.")
    if not comparable:
        notes.append(
            "A model's backtest may be memory, so it gets no verdict against live forecasts."
        )
    elif any(gap.low is None for gap in gaps.values()):
        notes.append(NO_INTERVAL)
    return Pairing(
        a=run_of(study, a),
        b=run_of(study, b),
        n=len(at),
        families=len(np.unique(pairs.family)),
        rounds=np.unique(study.rows["round"][at]).tolist(),
        verdict=list(gaps.values())[-1].verdict if gaps else "indistinguishable",
        comparable=comparable,
        **{kind: gaps.get(kind) for kind in ("dataset", "market", "overall")},
        by_source=[gap_of(name, pairs.where(own)) for name, own in study.by_source(at)],
        by_horizon=[gap_of(name, pairs.where(own)) for name, own in study.by_horizon(at)],
        notes=[*notes, *study.caveats([a, b])],
    )


def _gap(name: str, *parts: _Pairs) -> Gap:
    """The parts weigh the same, and share no family."""
    a = float(np.mean([part.a.mean() for part in parts]))
    b = float(np.mean([part.b.mean() for part in parts]))
    delta = float(np.mean([part.gaps().mean() for part in parts]))
    index_delta = brier_index(a) - brier_index(b) if delta else 0.0
    low, high = _interval(delta, [part.gaps() for part in parts], parts)
    # The index is taken of a mean, so a row moves it by its score times the slope there.
    pulls = [_slope(a) * part.a - _slope(b) * part.b for part in parts]
    index_low, index_high = _interval(index_delta, pulls, parts)
    by_family = np.concatenate(
        [np.bincount(np.unique(p.family, return_inverse=True)[1], p.gaps()) for p in parts]
    ).round(12)
    is_better, is_worse = high is not None and high < 0, low is not None and low > 0
    return Gap(
        name=name,
        n=sum(len(part.a) for part in parts),
        families=len(by_family),
        brier_a=a,
        brier_b=b,
        delta=delta,
        low=low,
        high=high,
        index_a=brier_index(a),
        index_b=brier_index(b),
        index_delta=index_delta,
        index_low=index_low,
        index_high=index_high,
        wins=np.sum(by_family < 0),
        losses=np.sum(by_family > 0),
        ties=np.sum(by_family == 0),
        verdict="better" if is_better else "worse" if is_worse else "indistinguishable",
    )


def _bare_gap(name: str, *parts: _Pairs) -> Gap:
    blank = dict.fromkeys(("low", "high", "index_low", "index_high"))
    return _gap(name, *parts).model_copy(update=blank | {"verdict": "indistinguishable"})


def _slope(brier: float) -> float:
    """Of the Brier Index. At 0 every row's score is 0, so there is nothing for it to multiply."""
    return -50 / math.sqrt(brier) if brier else 0.0


def _interval(
    centre: float, values: Sequence[Column], parts: Sequence[_Pairs]
) -> tuple[float, float] | tuple[None, None]:
    """Independent parts' margins add as squares."""
    margins = []
    for own, part in zip(values, parts, strict=True):
        estimate = clustered_mean(own, part.family, resample=False)
        if estimate.high is None:
            return None, None
        margins.append(estimate.high - estimate.mean)
    margin = math.hypot(*margins) / len(parts)
    return centre - margin, centre + margin
