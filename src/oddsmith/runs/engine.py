"""DBOS in this process: start workflows, wait on other processes', and adopt those of the dead."""

import asyncio
import logging
import threading
from collections import Counter
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, ClassVar, TypeVar
from uuid import uuid4

from dbos import DBOS, SetWorkflowID

from oddsmith.core.base import digest
from oddsmith.core.errors import OddsmithError
from oddsmith.core.gate import Gate
from oddsmith.core.times import now, stamp
from oddsmith.ledger import Ledger
from oddsmith.runs import workflows
from oddsmith.runs.jobs import Job
from oddsmith.runs.plans import Task

#: DBOS's default hashes our source, which would strand unfinished runs at every upgrade.
WORKFLOW_VERSION = "1"
POLL_SECONDS = 0.2
T = TypeVar("T")


class Engine:
    """DBOS allows one per process, so runs share it through `Engine.running`."""

    _shared: ClassVar["Engine | None"] = None
    _guard = threading.Lock()

    def __init__(self, ledger: Ledger) -> None:
        self.name = f"oddsmith-{uuid4().hex[:12]}"
        self.gates: dict[str, Gate] = {}
        self._ledger, self._users = ledger, 0
        self._loop = asyncio.new_event_loop()
        self._has_queue = False
        with ExitStack() as stack:
            stack.enter_context(ledger.presence.hold(self.name))
            thread = threading.Thread(target=self._loop.run_forever, daemon=True)
            thread.start()
            stack.callback(self._loop.close)
            stack.callback(thread.join)
            stack.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            stack.callback(DBOS.destroy)
            self.submit(self._launch()).result()
            self._shutdown = stack.pop_all()

    @classmethod
    @contextmanager
    def running(cls, ledger: Ledger) -> Iterator["Engine"]:
        with cls._guard:
            engine = cls._shared = cls._shared or cls(ledger)
            if engine._ledger.engine.url != ledger.engine.url:
                raise OddsmithError("this process is running models on another ledger; wait for it")
            engine._users += 1
        try:
            yield engine
        finally:
            with cls._guard:
                engine._users -= 1
                if not engine._users:
                    cls._shared = None
                    engine._close()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _launch(self) -> None:
        """On our loop, which DBOS then uses for adopted workflows too."""
        if not (log := logging.getLogger("dbos")).handlers:  # or it would write to the terminal
            log.addHandler(logging.NullHandler())
        DBOS(
            config={
                "name": "oddsmith",
                "system_database_url": self._ledger.engine.url.render_as_string(False),
                "application_version": WORKFLOW_VERSION,
                "executor_id": self.name,
                "enable_otlp": False,
                "log_level": "CRITICAL",
                "max_executor_threads": 8,
                "notification_listener_polling_interval_sec": 0.1,
            }
        )
        log.propagate = False
        DBOS.listen_queues([self.name])
        DBOS.launch()

    def _close(self) -> None:
        with self._shutdown:
            if self._has_queue:
                DBOS.delete_queue(self.name)

    async def drive(self, job: Job, tasks: list[Task]) -> None:
        """See every task to its end, or stop cleanly when the job or the ledger says so."""
        events = self._ledger.resolutions(task.place.question_id for task in tasks)
        # A question that was settled under a workflow and then reopened needs a new workflow.
        rounds = Counter(event.question_id for event in events if event.status == "reopened")

        async def work(line: Iterator[Task]) -> None:
            for task in line:
                await job.checkpoint()
                # So does a request that now comes with other evidence, or other limits on it.
                request = job.plan.requests[task.request]
                limits = str(request.evidence_as_of), str(request.cutoff_date)
                terms = digest(rounds[task.place.question_id], request.inputs, limits)
                await self._see_through(job, task, f"{task.id}-{terms}")
                job.finished_tasks += 1

        # A line for each forecaster, so that a slow provider holds up no other. There are more
        # workers than slots, so that a freed slot never waits for a workflow to start.
        lines = [[t for t in tasks if t.place.forecaster_id == key] for key in job.forecasters]
        width = job.plan.concurrency + 1 + job.plan.concurrency // len(lines)
        turns = [(len(line), iter(line)) for line in lines]
        workers = [
            asyncio.create_task(work(line))
            for position in range(width)
            for length, line in turns
            if position < length
        ]
        everything = asyncio.gather(*workers)
        try:
            while not (job.stopping or everything.done()):
                await asyncio.wait([everything], timeout=POLL_SECONDS)
                if await asyncio.to_thread(self._ledger.runs.status, job.run_id) == "cancelled":
                    job.stopping = True
            if everything.done():
                everything.result()
        finally:
            everything.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
            await self._stop(job, workers)

    async def _stop(self, job: Job, workers: list[asyncio.Task[None]]) -> None:
        # DBOS drops the result of a step whose workflow is cancelled, so let steps end first.
        job.stopping = True
        await job.drain()
        ours = {key: given for key, given in workflows.assignments.items() if given.job is job}
        for running in [*workers, *job.workflows]:
            running.cancel()
        await asyncio.gather(*workers, *job.workflows, return_exceptions=True)
        try:
            if unfinished := [key for key, given in ours.items() if given.started.is_set()]:
                await DBOS.cancel_workflows_async(unfinished, cancel_children=True)
        finally:
            for key in ours:
                if workflows.assignments.get(key) is ours[key]:
                    del workflows.assignments[key]

    async def _see_through(self, job: Job, task: Task, workflow_id: str) -> None:
        while other := workflows.assignments.get(workflow_id):  # a run in this process has it
            if other.task in other.job.unaffordable and job.budget:  # each could await the other
                job.unaffordable[task] = other.job.unaffordable[other.task]
                return
            await asyncio.sleep(POLL_SECONDS)
        assignment = workflows.Assignment(job, task)
        workflows.assignments[workflow_id] = assignment
        try:
            request = job.plan.requests[task.request].model_dump_json()
            with job.in_flight(), SetWorkflowID(workflow_id):
                as_of = stamp(job.plan.as_of(task, now()))
                await DBOS.start_workflow_async(workflows.answer, request, as_of)
                await asyncio.sleep(0)  # if it is new, it starts here
            while not assignment.started.is_set():
                if await asyncio.to_thread(self._ended_or_adopt, workflow_id):
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(assignment.started.wait(), POLL_SECONDS)
            await job.ended[task].wait()
        finally:
            if task not in job.unaffordable:  # which stays ours until the job stops
                del workflows.assignments[workflow_id]

    def _ended_or_adopt(self, workflow_id: str) -> bool:
        """Whether a workflow that was there before us has ended. If it is orphaned, take it on."""
        if (state := self._state(workflow_id)) == "orphaned":
            with self._ledger.presence.hold("adoption", often=True):
                if self._state(workflow_id) == "orphaned":
                    self._adopt(workflow_id)
        return state == "ended"

    def _state(self, workflow_id: str) -> str:
        [found] = DBOS.list_workflows(
            workflow_ids=[workflow_id], load_input=False, load_output=False
        )
        if found.status in ("SUCCESS", "ERROR"):
            return "ended"
        owner = found.queue_name if found.status == "ENQUEUED" else found.executor_id
        working = found.status in ("PENDING", "ENQUEUED") and self._ledger.presence.is_held(
            owner or ""
        )
        return "working" if working else "orphaned"

    def _adopt(self, workflow_id: str) -> None:
        """Through a queue of our own: DBOS's recovery would wake work that nobody asked for."""
        if not self._has_queue:
            DBOS.register_queue(self.name, polling_interval_sec=0.05)
            self._has_queue = True
        family = DBOS.list_workflows(
            workflow_id_prefix=workflow_id, load_input=False, load_output=False
        )
        DBOS.resume_workflows([member.workflow_id for member in family], queue_name=self.name)
