"""Asking a panel, and finishing what an earlier command began."""

import math
from collections.abc import Sequence
from uuid import uuid4

from oddsmith.core.errors import BadInput, located
from oddsmith.core.request import Request
from oddsmith.core.times import now, stamp
from oddsmith.forecasters import registry
from oddsmith.forecasters.base import Forecaster, Panelist
from oddsmith.ledger import Ledger, listing
from oddsmith.ledger.runs import Run
from oddsmith.runs.briefs import Briefer
from oddsmith.runs.plans import Plan, as_failure, as_forecast, make_plan, open_tasks
from oddsmith.runs.results import Asked, Watcher, combined, outcome_of
from oddsmith.runs.work import Work
from oddsmith.settings import Settings
from oddsmith.sources.resolvers import check_resolver


def ask(
    settings: Settings,
    ledger: Ledger,
    requests: Sequence[Request],
    panel: Sequence[Panelist],
    *,
    concurrency: int | None = None,
    max_cost: float | None = None,
    watch: Watcher | None = None,
) -> Asked:
    if max_cost is not None and not 0 <= max_cost < math.inf:
        raise BadInput("the cost cap is an amount in US dollars, 0 or more")
    if concurrency is not None and not 1 <= concurrency <= 1_000:
        raise BadInput("concurrency is a number of calls from 1 to 1,000")
    members = {member.identity.id: member for member in panel}
    identities = [member.identity for member in panel]
    plan = make_plan(ledger, requests, identities, concurrency or settings.concurrency)
    for request in plan.requests:
        check_resolver(request.question)
    tasks = open_tasks(ledger, plan)
    instant = [t for t in tasks if isinstance(members[t.place.forecaster_id], Forecaster)]
    durable = [t for t in tasks if not isinstance(members[t.place.forecaster_id], Forecaster)]

    # Everything that can be refused is refused before anything is recorded or spent.
    work = Work(settings, ledger, plan, durable, members, max_cost) if durable else None
    briefer, forecasts = Briefer(ledger), []
    for task in instant:
        forecaster = members[task.place.forecaster_id]
        assert isinstance(forecaster, Forecaster)
        as_of = plan.as_of(task, plan.made_at)
        brief = briefer.brief(plan.requests[task.request], forecaster, as_of, not task.is_live)
        try:
            judgement = forecaster.judge(brief)
        except Exception as error:  # one forecaster's fault must not lose the batch
            judgement = as_failure(error, settings)
        forecasts.append(as_forecast(task, forecaster.identity, brief, judgement))
    ledger.append([*listing(request.question for request in requests), *identities, *forecasts])
    if work is None:
        return outcome_of(ledger, plan, None)
    plan_json = plan.model_dump_json()
    run = Run(uuid4().hex[:8], "running", stamp(now()), max_cost, 0.0, plan_json)
    with ledger.presence.hold(run.lock):
        ledger.runs.add(run)
        return work.finish(run, watch)


def resume(
    settings: Settings, ledger: Ledger, run_id: str | None = None, watch: Watcher | None = None
) -> Asked:
    """Finish one run, or every run that was interrupted. A cancelled run must be named."""
    runs = [ledger.runs.get(run_id)] if run_id else ledger.runs.unfinished()
    results = []
    for run in runs:
        if ledger.presence.is_held(run.lock):
            results.append(Asked(notes=[f"Run {run.id} is still going in another process."]))
            continue
        with ledger.presence.hold(run.lock), located(f"run {run.id}"):
            results.append(_resume(settings, ledger, run, watch))
        if results[-1].status == "interrupted":
            break
    return combined(results)


def _resume(settings: Settings, ledger: Ledger, run: Run, watch: Watcher | None) -> Asked:
    plan = Plan.model_validate_json(run.plan)
    if not (tasks := open_tasks(ledger, plan)):
        ledger.runs.mark(run.id, "finished")
        return outcome_of(ledger, plan, run.id)
    needed = {task.place.forecaster_id for task in tasks}
    members = {member.id: registry.rebuild(member) for member in plan.panel if member.id in needed}
    work = Work(settings, ledger, plan, tasks, members, run.max_cost)
    ledger.runs.mark(run.id, "running")
    return work.finish(run, watch)


def cancel(ledger: Ledger, run_id: str | None = None) -> list[str]:
    """Cancel one run, or all unfinished ones. Calls in flight are kept; no more are made."""
    runs = [ledger.runs.get(run_id)] if run_id else ledger.runs.unfinished()
    cancelled = [run.id for run in runs if run.status in ("running", "interrupted")]
    for cancelled_id in cancelled:
        ledger.runs.mark(cancelled_id, "cancelled")
    return cancelled
