"""The panel's pooled answer, recorded and scored like any other forecast."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from oddsmith.core.errors import Refused
from oddsmith.core.records import Forecast, Identity, Place
from oddsmith.core.times import now
from oddsmith.ledger import Ledger
from oddsmith.runs.plans import Plan, Task


def pool_identity(plan: Plan) -> Identity | None:
    """Only real judgements are pooled, and only within one track."""
    members = sorted(
        member.id
        for member in plan.panel
        if member.kind not in ("offline", "baseline") and member.track == "autonomous"
    )
    if len(members) < 2:
        return None
    return Identity(name="panel", kind="pool", config={"members": members})


def record_pools(ledger: Ledger, plan: Plan, done: Mapping[Task, Forecast]) -> dict[int, Forecast]:
    """Pool each request on which more than half of the members answered."""
    if (identity := pool_identity(plan)) is None:
        return {}
    members = identity.config["members"]
    answers: dict[int, list[Forecast]] = defaultdict(list)
    for task, forecast in done.items():
        if forecast.answer is not None and forecast.forecaster_id in members:
            answers[task.request].append(forecast)
    earlier = ledger.forecasts(request.question.id for request in plan.requests)
    latest = {(f.question_id, f.contest): f for f in earlier if f.forecaster_id == identity.id}
    pools, new = {}, []
    for index, parts in answers.items():
        if len(parts) * 2 <= len(members):
            continue
        first, parents = parts[0], tuple(sorted(part.id for part in parts))
        pool = latest.get((first.question_id, first.contest))
        # A member that failed before may have answered now. A backtest has no later time to say so.
        if pool is None or (pool.parents != parents and first.mode == "live"):
            snapshot = pool.snapshot + 1 if pool else 0
            pool = Forecast(
                **Place(first.question_id, identity.id, first.contest, snapshot)._asdict(),
                answer=plan.requests[index].question.pool([part.answer or {} for part in parts]),
                rationale=f"Pooled from {len(parts)} of {len(members)} forecasters.",
                mode=first.mode,
                as_of=now() if first.mode == "live" else first.as_of,
                parents=parents,
                cost=0.0,
            )
            new.append((index, pool))
        else:
            pools[index] = pool
    with suppress(Refused):
        ledger.append([identity, *(pool for _, pool in new)] if new else [])
        return pools | dict(new)
    for index, pool in new:  # some question has settled; the others keep their pools
        with suppress(Refused):
            ledger.append([identity, pool])
            pools[index] = pool
    return pools
