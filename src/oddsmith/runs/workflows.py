"""One DBOS workflow for each task, with the task's id, so that no task is ever worked on twice.

Only JSON and plain values are checkpointed: a run must outlive changes to our classes.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import NamedTuple

from dbos import DBOS

from oddsmith.core.errors import Refused
from oddsmith.core.request import Request
from oddsmith.runs.desk import RunDesk
from oddsmith.runs.jobs import Job
from oddsmith.runs.plans import Task, as_failure, as_forecast


class Assignment(NamedTuple):
    job: Job
    task: Task
    started: asyncio.Event
    ended: asyncio.Event


#: By workflow id. A workflow runs only in the process that started or adopted it.
assignments: dict[str, Assignment] = {}


@DBOS.workflow(name="answer")
async def answer(request_json: str, as_of: str) -> None:
    assignment = assignments[DBOS.workflow_id or ""]
    job = assignment.job
    assignment.started.set()
    with _stoppable(job):
        try:
            request = Request.model_validate_json(request_json)
            await _answer(job, assignment.task, request, datetime.fromisoformat(as_of))
        except Exception as error:
            # The ledger is out of reach. Stay unfinished, so that `resume` has our checkpoints.
            job.error, job.stopping = error, True
            await job.checkpoint()
    assignment.ended.set()


async def _answer(job: Job, task: Task, request: Request, as_of: datetime) -> None:
    forecaster = job.forecasters[task.place.forecaster_id]
    brief = job.briefer.brief(request, forecaster, as_of, backtest=not task.is_live)
    try:
        judgement = await forecaster.judge(brief, RunDesk(job, task))
    except Exception as error:  # one forecaster's fault must not lose the batch
        judgement = as_failure(error, job.settings)

    def commit() -> None:
        cost = job.ledger.cost_of(task.id)
        forecast = as_forecast(task, forecaster.identity, brief, judgement, cost, job.run_id)
        with suppress(Refused):  # it settled while we worked, as the result will say
            job.ledger.append([forecast])

    with job.in_flight():
        await asyncio.to_thread(commit)


@contextmanager
def _stoppable(job: Job) -> Iterator[None]:
    current = asyncio.current_task()
    assert current
    job.workflows.add(current)
    try:
        yield
    finally:
        job.workflows.discard(current)
