"""The leaderboard of a panel, by ForecastBench's rules."""

import math
from typing import Any, NamedTuple

import numpy as np

from oddsmith.bench import rules as limits
from oddsmith.bench.panel import OFFICIAL_NAMES, Panel, Role
from oddsmith.bench.rules import Field, Rules, estimation_pool, field_of
from oddsmith.bench.standings import Board, Interval, Standing, Verdict
from oddsmith.ledger.scorable import Column
from oddsmith.scoring.effects import Effects, Flags, Floats, Positions, is_connected

FEWEST_IN_OWN_POOL = 3
LOCAL = "These figures are local, not official."
_OWN_POOL = (
    "The official board fits difficulty on ForecastBench's own model runs, which are not here, so "
    "these scores are not on its scale."
)
_PARTIAL = (
    "Partial: each forecaster is scored on just the resolved rows that it answered, with no "
    "imputation, coverage rule or round filter. The official board never scores this way."
)


class _Scores(NamedTuple):
    """Of one kind of question, by entrant."""

    brier: Floats
    peer: Floats
    bss: Floats
    #: Brier scores, replicates by entrants.
    replicated: Floats


def board_of(panel: Panel, rules: Rules) -> Board:
    field = field_of(panel, rules)
    board = Board(
        board=rules.board,
        is_partial=rules.partial,
        today=rules.today,
        seed=rules.seed,
        rounds=np.unique(field.rows["round"]).tolist(),
        rounds_left_out=field.left_out,
        dropped_forecast_sets=field.dropped,
    )
    if not field.entrants:
        return board.model_copy(update={"notes": [_why_empty(field), *_dropped_notes(field)]})
    kinds = {"dataset": ~field.rows["is_market"], "market": field.rows["is_market"]}
    kinds = {kind: chosen for kind, chosen in kinds.items() if chosen.any()}
    pool = estimation_pool(field, rules)
    obstacle = _why_raw(field, pool, kinds, rules)
    rng = np.random.default_rng(rules.seed)
    scores = {
        kind: _score(field, chosen, None if obstacle else pool, rules, rng)
        for kind, chosen in kinds.items()
    }
    if len(scores) == 2:
        scores["overall"] = _Scores(*((a + b) / 2 for a, b in zip(*scores.values(), strict=True)))
    standings = _standings(field, kinds, scores)
    return board.model_copy(
        update={
            "is_adjusted": not obstacle,
            "adjustment": f"Raw: {obstacle}." if obstacle else _how_adjusted(pool, rules),
            "replicates": rules.replicates,
            "forecasters": standings,
            "notes": _notes(field, scores, rules),
        }
    )


def _why_raw(field: Field, pool: Flags, kinds: dict[str, Flags], rules: Rules) -> str:
    """What keeps scores from being adjusted for difficulty, if anything does."""
    if rules.raw:
        return "--raw turns difficulty adjustment off"
    if rules.has_own_pool and (size := int(pool.any(axis=0).sum())) < FEWEST_IN_OWN_POOL:
        return (
            f"difficulty adjustment needs {FEWEST_IN_OWN_POOL} forecasters besides the reference "
            f"ones, and this board has {size}"
        )
    for kind, chosen in kinds.items():
        if kind == "market" and not rules.format.fits_markets:
            if np.isnan(_losses_of("imputed", field)[chosen]).any():
                return f"market difficulty needs the {OFFICIAL_NAMES['imputed']} in every round"
            continue
        answers = pool[chosen].sum(axis=1)
        if rules.has_own_pool and answers[answers > 1].sum() < answers.sum() / 2:
            return f"most {kind} forecasts are on rows that no other forecaster answered"
        if not rules.has_own_pool and (lone := int((answers < 2).sum())):
            return f"{lone:,} {kind} rows have fewer than two forecasts from the estimation pool"
        if not is_connected(pool[chosen]):
            return f"the forecasters fall into groups that share no {kind} row"
    return ""


def _how_adjusted(pool: Flags, rules: Rules) -> str:
    whose = "forecasters of this ledger" if rules.has_own_pool else "in the estimation pool"
    how = f"Difficulty-adjusted: two-way fixed effects on the {pool.any(axis=0).sum():,} {whose}"
    if rules.format.has_markets and not rules.format.fits_markets:
        return f"{how}; a market's difficulty is the {OFFICIAL_NAMES['imputed']}'s Brier score."
    return f"{how}."


def _score(
    field: Field, chosen: Flags, pool: Flags | None, rules: Rules, rng: np.random.Generator
) -> _Scores:
    losses = field.losses[chosen]
    anchor = ~np.isnan(_losses_of("always-0.5", field)[chosen])
    anchor |= not anchor.any()  # without Always 0.5, as if it had answered everything
    if pool is None:
        effects = Effects(losses, anchor)
    elif field.rows["is_market"][chosen].all() and not rules.format.fits_markets:
        effects = Effects(losses, anchor, difficulty=_losses_of("imputed", field)[chosen])
    else:
        effects = Effects(losses, anchor, pool[chosen])
    replicated = np.empty((0, len(field.entrants)))
    if rules.replicates:
        strata = _strata(field.rows["round"][chosen], field.rows["source"][chosen])
        replicated = effects.bootstrap(strata, rules.replicates, rng)
    return _Scores(
        effects.scores(),
        _mean(_mean(losses, axis=1)[:, None] - losses),
        _mean(_losses_of("naive", field)[chosen, None] - losses),
        replicated,
    )


def _strata(rounds: Column, sources: Column) -> Positions:
    names, source_at = np.unique(sources.astype(str), return_inverse=True)
    return np.asarray(np.unique(rounds, return_inverse=True)[1] * len(names) + source_at)


def _standings(
    field: Field, kinds: dict[str, Flags], scores: dict[str, _Scores]
) -> dict[str, Standing]:
    present = ~np.isnan(field.losses)
    due = field.rows["round"]
    columns: dict[str, list[Any]] = {
        "rounds": np.sum([present[due == d].any(axis=0) for d in np.unique(due)], axis=0).tolist()
    }
    for kind, chosen in kinds.items():
        columns[f"n_{kind}"] = present[chosen].sum(axis=0).tolist()
        columns[f"imputed_{kind}"] = field.imputed[chosen].sum(axis=0).tolist()
    for kind, (brier, peer, bss, replicated) in scores.items():
        index = _index(brier)
        columns[f"brier_{kind}"] = _figures(brier)
        columns[f"index_{kind}"] = _figures(np.where(index > 100, np.nan, index))
        columns[f"peer_{kind}"], columns[f"bss_{kind}"] = _figures(peer), _figures(bss)
        columns[f"interval_{kind}"] = [_interval(own) for own in _index(replicated).T]
    deciding = list(scores.values())[-1]  # overall, unless the board has only one kind
    columns |= _contests(field, _index(deciding.replicated))
    shown = _index(deciding.brier).round(1)
    columns["rank"] = [None if np.isnan(own) else int((shown > own).sum()) + 1 for own in shown]
    standings = {}
    for i in np.lexsort((-present.sum(axis=0), -shown)):
        entrant = field.entrants[i]
        standings[entrant.name] = Standing(
            kind=entrant.kind,
            role=entrant.role,
            label=entrant.label,
            track=entrant.track,
            **{name: column[i] for name, column in columns.items()},
        )
    return standings


def _contests(field: Field, indices: Floats) -> dict[str, list[Any]]:
    """How often each entrant beats the others, among the replicates in which it has a score."""
    indices = indices[~np.isnan(indices).all(axis=1)]
    if not len(indices):
        return {}
    best = np.nanmax(indices, axis=1, keepdims=True)
    top = np.nanpercentile(indices, 95, axis=1, keepdims=True)
    columns: dict[str, list[Any]] = {
        "times_first": _figures(_share_at_least(indices, best)),
        "times_top_5_percent": _figures(_share_at_least(indices, top)),
    }
    for i, entrant in enumerate(field.entrants):
        if entrant.role in ("supers", "public"):
            share = _share_at_least(indices, indices[:, [i]])
            share[i] = np.nan
            is_supers = entrant.role == "supers"
            name = "supers_better" if is_supers else "beats_public"
            columns[f"p_{name}"] = _figures(share if is_supers else (1 - share).round(12))
            columns[name] = list(map(verdict, columns[f"p_{name}"]))
    return columns


def verdict(p: float | None) -> Verdict | None:
    return None if p is None else "Yes" if p < 0.01 else "Likely" if p < 0.1 else "No"


def _share_at_least(indices: Floats, bar: Floats) -> Floats:
    return _mean(np.heaviside(indices - bar, 1))  # which keeps NaN


def _index(brier: Floats) -> Floats:
    """Past 100 for a negative score, which keeps the order and is never reported.

    Rounded, so that equal scores tie whatever order they were summed in.
    """
    return np.asarray(100 * (1 - np.sign(brier) * np.sqrt(np.abs(brier.round(14))))).round(9)


def _interval(indices: Floats) -> Interval | None:
    if not len(indices := indices[~np.isnan(indices)]):
        return None
    low, high = np.percentile(indices, [2.5, 97.5]).tolist()
    return (low, high) if high <= 100 else None


def _mean(values: Floats, axis: int = 0) -> Floats:
    """Of those that are not NaN, and NaN without a warning if there are none."""
    known = ~np.isnan(values)
    counts = known.sum(axis=axis)
    return np.asarray(np.where(known, values, 0).sum(axis=axis) / np.where(counts, counts, np.nan))


def _figures(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def _losses_of(role: Role, field: Field) -> Floats:
    found = (field.losses[:, i] for i, entrant in enumerate(field.entrants) if entrant.role == role)
    return next(found, np.full(len(field.losses), np.nan))


def _why_empty(field: Field) -> str:
    if not field.left_out:
        return (
            "There is nothing to score yet. Get the rounds with `oddsmith bench fetch`, then add "
            "forecasts with `oddsmith bench run` or `oddsmith bench import`."
        )
    latest = field.left_out[-1]
    return (
        f"No round counts: {latest.round}, for one, is left out because {latest.reason}. "
        "--partial scores whatever has resolved."
    )


def _dropped_notes(field: Field) -> list[str]:
    if not field.dropped:
        return []
    return [
        f"Forecast sets dropped because over {limits.MOST_IMPUTED_PERCENT}% of their market or "
        f"dataset rows have no forecast: {len(field.dropped):,}. --partial scores the rows that "
        "were answered."
    ]


def _notes(field: Field, scores: dict[str, _Scores], rules: Rules) -> list[str]:
    notes = [f"{LOCAL} {_OWN_POOL}" if rules.has_own_pool else LOCAL]
    notes += [_PARTIAL] if rules.partial else _dropped_notes(field)
    is_market = field.rows["is_market"]
    if frozen := int((field.rows.get("is_frozen", False) & is_market).sum()):
        notes.append(
            f"The freeze value stands in for the due date's price on {frozen:,} of "
            f"{is_market.sum():,} markets. Importing a round's processed forecast set gives its "
            "prices."
        )
    for i, entrant in enumerate(field.entrants):
        unpriced = np.isnan(field.rows["on_due"]) & is_market & field.imputed[:, i]
        if entrant.role == "imputed" and unpriced.any():
            notes.append(
                f"No price is known for {unpriced.sum():,} markets, where the {entrant.name} "
                "says 0.5."
            )
    if "overall" not in scores and rules.format.has_markets:
        notes.append(f"Only {next(iter(scores))} rows are scored, so they decide the ranks.")
    if any((_index(np.vstack([s.brier, s.replicated])) > 100).any() for s in scores.values()):
        notes.append(
            "An adjusted Brier score below 0 has no index. It ranks above the others, and an "
            "interval that reaches one is not given."
        )
    return notes
