"""The panel's pooled answer, recorded and scored like any other forecast."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from oddsmith.core.errors import Refused
from oddsmith.core.records import Forecast, Identity, Place, Track
from oddsmith.core.times import now
from oddsmith.ledger import Ledger
from oddsmith.runs.plans import Plan, Task

_UNPOOLED = ("offline", "baseline", "blend", "survey", "resolution")


def poolers(plan: Plan) -> dict[int, Identity]:
    """The pool of each request that has one. Only real judgements of one track are pooled: the
    autonomous, or else the assisted."""
    real = {m.id: m.track for m in plan.panel if m.kind not in _UNPOOLED}
    blended = [set(m.config["members"]) for m in plan.panel if m.kind == "blend"]
    members: dict[int, dict[Track, list[str]]] = defaultdict(lambda: defaultdict(list))
    for task in plan.tasks:
        if track := real.get(task.place.forecaster_id):
            members[task.request][track].append(task.place.forecaster_id)
    pools = {}
    for index, by_track in members.items():
        track = "autonomous" if by_track["autonomous"] else "assisted"
        ids = sorted(by_track[track])
        if len(ids) > 1 and not any(set(ids) <= theirs for theirs in blended):  # that is their pool
            pools[index] = Identity(name="panel", kind="pool", track=track, config={"members": ids})
    return pools


def record_pools(
    ledger: Ledger, plan: Plan, authors: Mapping[int, Identity], done: Mapping[Task, Forecast]
) -> dict[int, Forecast]:
    """Pool each request on which more than half of the members answered."""
    answers: dict[int, list[Forecast]] = defaultdict(list)
    for task, forecast in done.items():
        author = authors.get(task.request)
        if author and forecast.answer and forecast.forecaster_id in author.config["members"]:
            answers[task.request].append(forecast)
    earlier = ledger.forecasts(plan.requests[index].question.id for index in answers)
    latest = {(f.question_id, f.forecaster_id, f.contest): f for f in earlier}
    pools, new = {}, {}
    for index, parts in answers.items():
        if len(parts) * 2 <= (seats := len(authors[index].config["members"])):
            continue
        first, parents = parts[0], tuple(sorted(part.id for part in parts))
        pool = latest.get(stream := (first.question_id, authors[index].id, first.contest))
        # A member that failed before may have answered now. A backtest has no later time to say so.
        if pool is None or (pool.parents != parents and first.mode == "live"):
            new[index] = Forecast(
                **Place(*stream, pool.snapshot + 1 if pool else 0)._asdict(),
                answer=plan.requests[index].question.pool([part.answer or {} for part in parts]),
                rationale=f"Pooled from {len(parts)} of {seats} forecasters.",
                mode=first.mode,
                as_of=now() if first.mode == "live" else first.as_of,
                parents=parents,
                track=next(filter(None, (part.track for part in parts)), None),
                cost=0.0,
            )
        else:
            pools[index] = pool
    with suppress(Refused):
        ledger.append([*(authors[index] for index in new), *new.values()])
        return pools | new
    for index, pool in new.items():  # some question has settled; the others keep their pools
        with suppress(Refused):
            ledger.append([authors[index], pool])
            pools[index] = pool
    return pools
