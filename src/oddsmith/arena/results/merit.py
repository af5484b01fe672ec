"""Telling skill from luck: a profit's interval, the win rate, and Brier against the market."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from statistics import fmean

from oddsmith.arena.annals import Annals
from oddsmith.arena.results.views import Brier, Luck, Merit
from oddsmith.core.arena import Trade
from oddsmith.core.markets import cents
from oddsmith.scoring.intervals import FEWEST_FAMILIES, clustered_mean


def merit_of(
    annals: Annals, trades: Sequence[Trade], profits: Iterable[tuple[str, Decimal]]
) -> Merit:
    """`profits` are those of each position, with its market."""
    paid = {key: payout.payouts for key, payout in annals.payouts.items()}
    # A split or cancelled market has no winner, so nobody was right or wrong about it.
    judged = [
        (trade, each[trade.side] == 1)
        for trade in trades
        if trade.kind == "buy" and (each := paid.get(trade.market_id)) and 1 in each.values()
    ]
    return Merit(
        trades=len(trades),
        resolved_bets=len(judged),
        win_rate=fmean(won for _, won in judged) if judged else None,
        interval=_luck(annals, profits),
        brier=_brier(annals, judged),
    )


def _event(annals: Annals, market_id: str) -> str:
    """Not the market's own id, which differs from one replay of it to the next."""
    listing = annals.listings[market_id]
    return f"event {listing.event}" if listing.event else f"market {listing.external_id}"


def _luck(annals: Annals, profits: Iterable[tuple[str, Decimal]]) -> Luck:
    by_event = defaultdict[str, Decimal](Decimal)
    for market_id, profit in profits:
        by_event[_event(annals, market_id)] += profit
    if not (events := len(by_event)):
        return Luck(events=0, note="it has made no bet")
    each = clustered_mean([float(profit) for profit in by_event.values()], list(by_event))
    if each.low is None or each.high is None:
        why = f"too few events for an interval: {events} of the {FEWEST_FAMILIES} that it takes"
        return Luck(events=events, note=why)
    low, high = (cents(Decimal(end * events)) + 0 for end in (each.low, each.high))
    return Luck(events=events, low=low, high=high)


def _brier(annals: Annals, judged: Sequence[tuple[Trade, bool]]) -> Brier | None:
    stated = [(trade, p, won) for trade, won in judged if (p := trade.probability) is not None]
    if not stated:
        return None
    own = [(probability - won) ** 2 for _, probability, won in stated]
    market = [(float(trade.midpoint) - won) ** 2 for trade, _, won in stated]
    gap = clustered_mean(
        [ours - theirs for ours, theirs in zip(own, market, strict=True)],
        [_event(annals, trade.market_id) for trade, _, _ in stated],
    )
    return Brier(
        bets=gap.n,
        events=gap.families,
        own=fmean(own),
        market=fmean(market),
        difference=gap.mean,
        low=gap.low,
        high=gap.high,
    )
