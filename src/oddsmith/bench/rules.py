"""Who and what a board counts: imputation, rounds, coverage, membership and the estimation pool."""

import dataclasses
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from oddsmith.bench.panel import Entrant, Kind, Panel, Role
from oddsmith.bench.standings import DroppedSet, LeftOut
from oddsmith.core.errors import BadInput, quoted, suggest
from oddsmith.core.times import now
from oddsmith.ledger.scorable import Columns
from oddsmith.scoring.effects import Flags, Floats

DELAY_DAYS = 50
FEWEST_MARKETS = 50
FEWEST_DATASET_ROWS = 225
MOST_IMPUTED_PERCENT = 5
OLDEST_MODEL_DAYS = 364
REPLICATES = 1_999
MOST_REPLICATES = 20_000
#: The track on which a forecaster sees no news, tools or crowd value.
PLAIN_TRACK = "closed-book"
_MARKET_VALUES: dict[Role | None, str] = {"imputed": "on_due", "naive": "day_before"}


class Format(NamedTuple):
    #: Its members, besides the reference forecasters.
    kinds: tuple[Kind, ...]
    #: Otherwise a market's difficulty is the Imputed Forecaster's Brier score.
    fits_markets: bool = False
    has_markets: bool = True
    #: Whether a run of our own must be on `PLAIN_TRACK`.
    is_plain: bool = False

    def admits(self, entrant: Entrant) -> bool:
        if entrant.kind == "own":
            return entrant.track == PLAIN_TRACK or not self.is_plain
        return entrant.kind in ("reference", *self.kinds)


BOARDS = {
    "tournament": Format(("llm_context", "external")),
    "baseline": Format(("llm_plain",), fits_markets=True, is_plain=True),
    "preliminary": Format(("llm_context", "external"), has_markets=False),
    "all_market_brier": Format(("llm_plain", "llm_context", "external")),
    "all_two_way_fixed_effects": Format(("llm_plain", "llm_context", "external"), True),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rules:
    board: str = "tournament"
    raw: bool = False
    partial: bool = False
    replicates: int = REPLICATES
    seed: int = 0
    today: date = dataclasses.field(default_factory=lambda: now().date())
    #: Empty for all of them.
    rounds: Sequence[date] = ()
    #: A ledger lacks the official pool, so its own forecasters stand in.
    has_own_pool: bool = False

    def __post_init__(self) -> None:
        if self.board not in BOARDS:
            raise BadInput(f"there is no board {quoted(self.board)}. {suggest(self.board, BOARDS)}")
        if not 0 <= self.replicates <= MOST_REPLICATES:
            raise BadInput(f"replicates must be from 0 (no intervals) to {MOST_REPLICATES:,}")
        if self.seed < 0:
            raise BadInput("the seed must be 0 or more")

    @property
    def format(self) -> Format:
        return BOARDS[self.board]


class Field(NamedTuple):
    """What a board scores. The matrices are `rows` by `entrants`."""

    entrants: list[Entrant]
    rows: Columns
    #: Brier scores, NaN where an entrant has none.
    losses: Floats
    imputed: Flags
    left_out: list[LeftOut]
    dropped: list[DroppedSet]


def field_of(panel: Panel, rules: Rules) -> Field:
    """Apply the rules, up to each forecast's Brier score."""
    rows, entrants = panel.rows, panel.entrants
    is_reference = np.array([entrant.kind == "reference" for entrant in entrants], bool)
    is_member = np.array([rules.format.admits(entrant) for entrant in entrants], bool)
    forecasts, entered, imputed = _filled(panel)
    if rules.partial:
        entered &= is_reference | ~imputed
    is_scored = rows["resolved"] & (rules.format.has_markets | ~rows["is_market"])
    reasons: dict[date, str] = {}
    dropped = []
    for due in _chosen(rows, rules):
        here = rows["round"] == np.datetime64(due)
        if reason := _too_early(rows, here, due, rules):
            reasons[due] = reason
            continue
        fails = _lacks_coverage(entered[here], imputed[here], rows["is_market"][here])
        fails &= ~is_reference & (not rules.partial)
        entered[np.ix_(here, fails)] = False
        dropped += [(entrants[i].name, due) for i in np.flatnonzero(fails)]
        reasons[due] = ""
    kept = np.array([due for due, reason in reasons.items() if not reason], "M8[D]")
    entered &= is_member & (is_scored & np.isin(rows["round"], kept))[:, None]
    contested = entered[:, ~is_reference].sum(axis=1) > 0
    if rules.has_own_pool and contested.any():
        entered &= contested[:, None]  # elsewhere, nothing would tell a question's difficulty
    row_at, entrant_at = np.flatnonzero(entered.any(axis=1)), np.flatnonzero(entered.any(axis=0))
    for due in np.setdiff1d(kept, rows["round"][row_at]).tolist():
        reasons[due] = "it has no forecast to score, the reference forecasters' aside"
    forecasts[~entered] = np.nan
    losses = forecasts[row_at].take(entrant_at, axis=1)
    losses -= rows["outcome"][row_at, None]
    return Field(
        [entrants[i] for i in entrant_at],
        {name: column[row_at] for name, column in rows.items()},
        np.square(losses, out=losses),
        (imputed & entered)[row_at].take(entrant_at, axis=1),
        [LeftOut(round=due, reason=reason) for due, reason in reasons.items() if reason],
        [DroppedSet(forecaster=name, forecast_due_date=due) for name, due in sorted(dropped)],
    )


def estimation_pool(field: Field, rules: Rules) -> Flags:
    """The forecasts that difficulty is fitted on."""
    pool = np.zeros(field.losses.shape, bool)
    for i, entrant in enumerate(field.entrants):
        if rules.has_own_pool:
            pool[:, i] = entrant.kind != "reference"
        elif entrant.kind in ("llm_plain", "llm_context") and entrant.release_date:
            age = field.rows["round"] - np.datetime64(entrant.release_date)
            pool[:, i] = age <= np.timedelta64(OLDEST_MODEL_DAYS, "D")
        else:
            pool[:, i] = entrant.role in ("naive", "supers", "public")
    return pool & ~np.isnan(field.losses)


def _filled(panel: Panel) -> tuple[Floats, Flags, Flags]:
    """Rows by entrants: the forecasts after imputation, which are entered, and which imputed."""
    shape = (len(panel.rows["round"]), len(panel.entrants))
    cells = (panel.forecasts["row"], panel.forecasts["entrant"])
    forecasts, entered = np.zeros(shape), np.zeros(shape, bool)
    forecasts[cells], entered[cells] = panel.forecasts["probability"], True
    imputed = np.isnan(forecasts)
    for i, entrant in enumerate(panel.entrants):
        if column := _MARKET_VALUES.get(entrant.role):
            wanted = imputed[:, i] & panel.rows["is_market"]
            forecasts[wanted, i] = panel.rows[column][wanted]
    forecasts[np.isnan(forecasts)] = 0.5
    return forecasts, entered, imputed


def _chosen(rows: Columns, rules: Rules) -> list[date]:
    return sorted(set(rules.rounds or np.unique(rows["round"]).tolist()))


def _too_early(rows: Columns, here: Flags, due: date, rules: Rules) -> str:
    """Why a round does not count yet, if it does not."""
    is_market = rows["is_market"][here & rows["resolved"]]
    markets, dataset_rows = int(is_market.sum()), int((~is_market).sum())
    if not len(is_market):
        return "none of its outcomes is known"
    if rules.partial:
        return ""
    reasons = []
    if rules.format.has_markets and (rules.today - due).days < DELAY_DAYS:
        reasons.append(f"it was not due at least {DELAY_DAYS} days before {rules.today}")
    if rules.format.has_markets and markets < FEWEST_MARKETS:
        reasons.append(f"it needs {FEWEST_MARKETS} resolved markets and has {markets}")
    if dataset_rows < FEWEST_DATASET_ROWS:
        reasons.append(
            f"it needs {FEWEST_DATASET_ROWS} resolved dataset rows and has {dataset_rows}"
        )
    return "; ".join(reasons)


def _lacks_coverage(entered: Flags, imputed: Flags, is_market: Flags) -> Flags:
    """Open markets count here. In whole numbers, so that exactly the limit passes."""
    fails = np.zeros(entered.shape[1], bool)
    for kind in (is_market, ~is_market):
        fails |= 100 * imputed[kind].sum(axis=0) > MOST_IMPUTED_PERCENT * entered[kind].sum(axis=0)
    return fails
