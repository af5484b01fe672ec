"""A run as this process holds it: its forecasters, its limits, and the means to stop it."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oddsmith.core.gate import Gate
from oddsmith.forecasters.base import DurableForecaster
from oddsmith.ledger import Ledger
from oddsmith.ledger.runs import Run
from oddsmith.models import Gateway
from oddsmith.runs.briefs import Briefer
from oddsmith.runs.budget import Budget
from oddsmith.runs.plans import Plan, Task
from oddsmith.runs.stacks import Stacks
from oddsmith.settings import Settings


class Job:
    def __init__(
        self,
        run: Run,
        plan: Plan,
        forecasters: dict[str, DurableForecaster],
        *,
        settings: Settings,
        ledger: Ledger,
        gateway: Gateway,
        stacks: Stacks,
        gates: dict[str, Gate],
    ) -> None:
        self.run_id, self.plan, self.forecasters = run.id, plan, forecasters
        self.settings, self.ledger, self.gateway, self.gates = settings, ledger, gateway, gates
        self.stacks, stacks.gates = stacks, gates
        self.briefer = Briefer(ledger)
        self.slots = asyncio.Semaphore(plan.concurrency)
        self.budget = None if run.max_cost is None else Budget(ledger, run.id, run.max_cost)
        #: Set from any thread. Calls in flight finish, and no more start.
        self.stopping = False
        self.finished_tasks = 0
        #: The step of a research run that last called a model.
        self.step = ""
        self.error: Exception | None = None
        #: The asyncio tasks of this job's workflows.
        self.workflows: set[asyncio.Task[Any]] = set()
        #: Set once a task has ended, or has been set aside.
        self.ended: dict[Task, asyncio.Event] = defaultdict(asyncio.Event)
        #: The tasks that the cap had no room for, with why.
        self.unaffordable: dict[Task, str] = {}
        #: By model: whether it has ever replied, and how many calls to it have failed for good.
        self.replied: set[str] = set()
        self.failures: Counter[str] = Counter()
        self._in_flight = 0

    @contextmanager
    def in_flight(self) -> Iterator[None]:
        """Work that stopping waits for, because it has been paid for."""
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1

    async def checkpoint(self) -> None:
        """Go no further once the job is stopping. The workflow is cancelled where it waits."""
        if self.stopping:
            await asyncio.Future()

    async def set_aside(self, task: Task, why: str) -> None:
        """Leave a task open for a later run. No forecaster has failed, so nothing is recorded."""
        self.unaffordable[task] = why
        self.ended[task].set()
        await asyncio.Future()

    async def drain(self) -> None:
        while self._in_flight:
            await asyncio.sleep(0.02)
