"""Keeping forecasts alive: check the signposts, then review what is due."""

from collections.abc import Sequence

from oddsmith.core.base import Frozen
from oddsmith.core.errors import BadInput
from oddsmith.core.signposts import MOST_SIGNPOSTS, Condition, Signpost
from oddsmith.core.times import now
from oddsmith.ledger import Ledger
from oddsmith.ledger.leases import leasing
from oddsmith.runs import asking
from oddsmith.runs.following import Due, Followed, followed, followed_by_name
from oddsmith.runs.plans import Lineup
from oddsmith.runs.results import Asked, Estimate, Watcher
from oddsmith.runs.signposts import Lookout, Post, Watched
from oddsmith.settings import Settings


class Updated(Frozen):
    executed: bool
    due: list[Due]
    #: Followed, and due for nothing yet.
    waiting: list[Due]
    #: Those that have not fired. They are checked only when executing.
    signposts: int
    estimate: Estimate
    result: Asked | None = None
    notes: list[str] = []


class Watchlist(Frozen):
    signposts: list[Watched]


def update(
    settings: Settings,
    ledger: Ledger,
    references: Sequence[str],
    *,
    execute: bool,
    max_cost: float | None,
    watch: Watcher | None,
) -> Updated:
    """A question that is named is updated whether or not it is due."""
    named = [f.question.id for name in references for f in followed_by_name(ledger, name)]
    ids = named or ledger.followed()
    if not execute:
        return _plan(settings, ledger, followed(ledger, ids), bool(named))[0]
    with leasing(ledger, ids) as ours:
        streams = followed(ledger, ours)  # read under the lease, so that nothing is done twice
        notes = Lookout(settings, ledger).check(_posts(streams))
        if busy := len(set(ids)) - len(ours):
            notes.append(f"Left to another process that is updating them now: {busy}.")
        plan, lineups = _plan(settings, ledger, streams, bool(named))
        result = None
        if lineups:
            result = asking.ask(settings, ledger, lineups, max_cost=max_cost, watch=watch)
    return plan.model_copy(update={"executed": True, "result": result, "notes": notes + plan.notes})


def by_hand(ledger: Ledger, reference: str) -> list[Lineup]:
    """The work of updating one question now, or of looking for its outcome."""
    return list(filter(None, (f.lineup(now(), True) for f in followed_by_name(ledger, reference))))


def watch(
    settings: Settings, ledger: Ledger, reference: str, condition: Condition | None
) -> Watchlist:
    """List a question's signposts, after adding one. It is read at once, to fix its baseline."""
    streams = followed_by_name(ledger, reference)
    posts, latest = _posts(streams), streams[-1]
    same = condition and any(
        str(p.signpost) == str(condition) for p in posts if not p.view.fired_at
    )
    if condition and not same:
        if sum(not post.view.fired_at for post in posts) >= MOST_SIGNPOSTS:
            raise BadInput(f"a question has at most {MOST_SIGNPOSTS} signposts that have not fired")
        sources = tuple(latest.author.config.get("sources", ()))
        if condition.kind == "search" and not sources:
            raise BadInput("this forecast was made without any source, so nothing can be searched")
        signpost = Signpost(**dict(condition), question_id=latest.question.id)
        posts.append(Post(signpost, {}, latest.question, latest.state, sources))
        if condition.kind != "search" and (faults := Lookout(settings, ledger).check(posts[-1:])):
            raise BadInput(faults[0])
        ledger.append([signpost])
    return Watchlist(signposts=[post.view for post in posts])


def _posts(streams: list[Followed]) -> list[Post]:
    return list({post.signpost.id: post for stream in streams for post in stream.posts}.values())


def _plan(
    settings: Settings, ledger: Ledger, streams: list[Followed], by_hand: bool
) -> tuple[Updated, list[Lineup]]:
    clock, notes = now(), []
    lineups: list[Lineup] = []
    estimates, proposing = [], set()
    for stream in streams:
        try:
            lineup = stream.lineup(clock, by_hand)
            if lineup and stream.question.id not in proposing:
                estimates.append(asking.estimate(settings, ledger, [lineup]))
                lineups.append(lineup)
                proposing |= set() if lineup[0].occasion else {stream.question.id}
        except BadInput as error:  # one moved folder or lost key must not hold up the rest
            notes.append(f"{stream.question.id} cannot be worked on: {error}")
    entries = [stream.due(clock, by_hand) for stream in streams]
    plan = Updated(
        executed=False,
        due=[entry for entry in entries if entry.action != "wait"],
        waiting=[entry for entry in entries if entry.action == "wait"],
        signposts=sum(not post.view.fired_at for post in _posts(streams)),
        estimate=Estimate(
            tasks=len(lineups),
            calls=sum(estimate.calls for estimate in estimates),
            cost=sum(estimate.cost for estimate in estimates),
            unpriced=tuple({name: 0 for estimate in estimates for name in estimate.unpriced}),
        ),
        notes=notes,
    )
    return plan, lineups
