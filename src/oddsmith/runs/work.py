"""The paid part of a plan: checked and priced first, then run to its end or stopped cleanly."""

from collections.abc import Mapping
from concurrent.futures import Future, wait

from oddsmith.core.calls import ModelChoice
from oddsmith.core.errors import BadInput
from oddsmith.forecasters.base import DurableForecaster, Panelist
from oddsmith.ledger import Ledger
from oddsmith.ledger.runs import Run
from oddsmith.models import Gateway, searches_the_web
from oddsmith.runs.briefs import Briefer
from oddsmith.runs.jobs import Job
from oddsmith.runs.plans import Plan, Task
from oddsmith.runs.results import Asked, Progress, Watcher, outcome_of
from oddsmith.settings import Settings


class Work:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        plan: Plan,
        tasks: list[Task],
        members: Mapping[str, Panelist],
        max_cost: float | None,
    ) -> None:
        """Raises `BadInput` for what would fail or overspend. Nothing is called yet."""
        self._settings, self._ledger, self._plan, self._tasks = settings, ledger, plan, tasks
        self._gateway = Gateway(settings)
        self._forecasters: dict[str, DurableForecaster] = {}
        self._models: dict[ModelChoice, bool] = {}  # and whether its price is known
        self._estimate = 0.0
        briefer = Briefer(ledger)
        for task in tasks:
            forecaster = members[task.place.forecaster_id]
            assert isinstance(forecaster, DurableForecaster)
            self._forecasters[task.place.forecaster_id] = forecaster
            as_of = plan.as_of(task, plan.made_at)
            brief = briefer.brief(plan.requests[task.request], forecaster, as_of, not task.is_live)
            for model, prompt in forecaster.expected_calls(brief):
                if brief.backtest and searches_the_web(model):
                    raise BadInput(
                        f"{model.name} reads today's web, so it cannot be backtested. "
                        "Choose a model without search."
                    )
                if self._models.get(model, True):
                    cost = self._gateway.estimate(model, prompt)
                    self._models[model] = cost is not None
                    self._estimate += cost or 0
        for model in self._models:
            self._gateway.check(model)
        self._unpriced = tuple(model.name for model, known in self._models.items() if not known)
        if self._unpriced and max_cost is not None:
            raise BadInput(
                f"the price of {', '.join(self._unpriced)} is unknown, so a cost cap cannot be "
                "kept. Give US dollars per million tokens in oddsmith.toml (0 for a local model):\n"
                f'[prices."{self._unpriced[0]}"]\ninput = 1.0\noutput = 4.0'
            )

    def finish(self, run: Run, watch: Watcher | None) -> Asked:
        """A first Ctrl-C lets calls in flight end, and returns what there is. A second leaves."""
        from oddsmith.runs.engine import Engine  # DBOS is slow to import; instant work needs none

        progress = Progress(run.id, 0, len(self._tasks), self._estimate, self._unpriced)
        watch = watch or (lambda _: None)
        watch(progress)
        for model in self._models:
            self._gateway.prepare(model)
        with Engine.running(self._ledger) as engine:
            job = Job(
                run,
                self._plan,
                self._forecasters,
                settings=self._settings,
                ledger=self._ledger,
                gateway=self._gateway,
                gates=engine.gates,
            )
            driving = engine.submit(engine.drive(job, self._tasks))
            try:
                _follow(driving, job, progress, watch)
            except KeyboardInterrupt:
                job.stopping = True
                _follow(driving, job, progress, watch)
            finally:
                job.stopping = True
                engine.submit(self._gateway.aclose()).result()
        if job.error:
            raise job.error
        if job.finished_tasks == len(self._tasks):
            self._ledger.runs.mark(run.id, "finished")
        elif self._ledger.runs.status(run.id) == "running":
            self._ledger.runs.mark(run.id, "interrupted")
        return outcome_of(self._ledger, self._plan, run.id)


def _follow(driving: Future[None], job: Job, progress: Progress, watch: Watcher) -> None:
    while wait([driving], timeout=0.1).not_done:
        watch(progress._replace(done=job.finished_tasks, stopping=job.stopping))
    driving.result()
