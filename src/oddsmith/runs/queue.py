"""Runs that are ordered now and left for a worker."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from uuid import uuid4

from oddsmith import telemetry
from oddsmith.core.base import digest
from oddsmith.core.errors import NotFound, Refused
from oddsmith.core.times import now, stamp
from oddsmith.ledger import Ledger
from oddsmith.ledger.runs import Run
from oddsmith.runs import asking
from oddsmith.runs.plans import Lineup
from oddsmith.settings import Settings


def submit(
    settings: Settings,
    ledger: Ledger,
    order: object,
    line_up: Callable[[], Sequence[Lineup]],
    max_cost: float | None,
    key: str | None,
) -> str:
    """The id of the run. The same `key` and `order` again give the same run, and start nothing."""
    run_id, order_hash = digest("run", key or uuid4().hex)[:12], digest(order, repr(max_cost))
    try:
        run = ledger.runs.get(run_id)
    except NotFound:
        plan, work = asking.begin(settings, ledger, line_up(), None, max_cost)
        started_at, plan_json = stamp(now()), plan.model_dump_json()
        run = Run(run_id, "queued", started_at, max_cost, 0.0, plan_json, order_hash)
        with suppress(Refused):  # a repeat of this order got there first
            ledger.runs.add(run if work else run._replace(status="finished"))
            telemetry.event("run_queued", run_id=run_id, tasks=len(plan.tasks))
        run = ledger.runs.get(run_id)
    if run.order_hash != order_hash:
        raise Refused("that idempotency key was used for another request. Use a new key.")
    return run_id
