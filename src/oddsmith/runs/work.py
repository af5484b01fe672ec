"""The paid part of a plan: checked and priced first, then run to its end or stopped cleanly."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from threading import Event

from oddsmith import telemetry
from oddsmith.core.brief import Brief
from oddsmith.core.calls import ModelChoice, Usage
from oddsmith.core.errors import BadInput
from oddsmith.core.evidence import FOLDER, PROVIDER
from oddsmith.forecasters.base import DurableForecaster, Panelist
from oddsmith.ledger import Ledger
from oddsmith.ledger.patient import PatientLedger
from oddsmith.ledger.runs import Run
from oddsmith.models import Gateway, searches_the_web
from oddsmith.runs import shift
from oddsmith.runs.briefs import Briefer
from oddsmith.runs.derived import record_derived
from oddsmith.runs.estimates import Estimator
from oddsmith.runs.jobs import Job
from oddsmith.runs.plans import Plan, Task
from oddsmith.runs.results import Asked, Estimate, Progress, Watcher, outcome_of
from oddsmith.runs.stacks import Stacks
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
        self._gateway, self._stacks = Gateway(settings), Stacks(settings, ledger, plan.inputs)
        self.inputs = self._stacks.inputs
        self._forecasters: dict[str, DurableForecaster] = {}
        self._models: dict[ModelChoice, None] = {}
        briefer, estimator = Briefer(ledger, self.inputs.series), Estimator(ledger, self._gateway)
        estimates = []
        for task in tasks:
            forecaster, request = members[task.place.forecaster_id], plan.requests[task.request]
            assert isinstance(forecaster, DurableForecaster)
            self._forecasters[task.place.forecaster_id] = forecaster
            if FOLDER in forecaster.sources:
                self._stacks.folder(request.evidence)
            as_of = plan.as_of(task, plan.made_at)
            brief = briefer.brief(request, forecaster, as_of, not task.is_live)
            calls = forecaster.expected_calls(brief)
            models = dict.fromkeys(forecaster.models())
            _refuse_browsing(brief, models, forecaster.sources)
            self._models |= models
            estimates.append(estimator.estimate(forecaster, calls))
        by_task = zip(tasks, estimates, strict=True)
        self._long_tasks = {task: cost for task, (calls, cost) in by_task if calls > 1}
        for model in self._models:
            self._gateway.check(model)
        self.providers = {model.provider for model in self._models}
        unknown = [model for model in self._models if self._gateway.cost(model, Usage()) is None]
        unpriced = tuple(dict.fromkeys(map(_price_key, unknown)))
        if unknown and max_cost is not None:
            rates = "input = 0\noutput = 0" if unknown[0].profile else "input = 1.0\noutput = 4.0"
            raise BadInput(
                f"the price of {', '.join(unpriced)} is unknown, so a cost cap cannot be kept. "
                "Give US dollars per million tokens in oddsmith.toml (0 for a local model or a "
                f'subscription):\n[prices."{unpriced[0]}"]\n{rates}'
            )
        self.estimate = Estimate(
            tasks=len(tasks),
            calls=sum(calls for calls, _ in estimates),
            cost=sum(cost for _, cost in estimates),
            unpriced=unpriced,
        )

    def finish(self, run: Run, watch: Watcher | None, stop: Event | None = None) -> Asked:
        """Ctrl-C, or a worker's `stop`, lets calls in flight end and returns what there is."""
        job = self._drive(run, watch or (lambda _: None), stop, is_shared=False)
        if job.is_done:
            record_derived(job.ledger, self._plan, run.id)
            job.ledger.runs.mark(run.id, "finished", job.excuses)
        else:
            job.ledger.runs.mark_if_unfinished(run.id, "interrupted")
        return outcome_of(job.ledger, self._plan, run.id)

    def share(self, run: Run, stop: Event) -> bool:
        """Do a worker's part. True once no part is left to be taken."""
        return self._drive(run, lambda _: None, stop, is_shared=True).is_done

    def _drive(self, run: Run, watch: Watcher, stop: Event | None, is_shared: bool) -> Job:
        # DBOS is slow to import, and instant work needs none.
        from oddsmith.runs.driving import Driver
        from oddsmith.runs.engine import Engine
        from oddsmith.runs.sharing import Share

        progress, ledger = Progress(run.id, self.estimate), PatientLedger(self._ledger, stop)
        watch(progress)
        for model in self._models:
            self._gateway.prepare(model)
        with (
            telemetry.span("run", run_id=run.id) as result,
            Engine.running(ledger, is_worker=bool(shift.workers)) as engine,
        ):
            telemetry.event("run_started", open_tasks=len(self._tasks))
            job = Job(
                run,
                self._plan,
                self._forecasters,
                settings=self._settings,
                ledger=ledger,
                gateway=self._gateway,
                stacks=self._stacks,
                gates=engine.gates,
                long_tasks=self._long_tasks,
            )
            job.stopping = bool(stop and stop.is_set())
            driver = (Share if is_shared else Driver)(engine, job, self._tasks)
            driving = engine.submit(driver.drive())
            try:
                _follow(driving, job, progress, watch, stop)
            except KeyboardInterrupt:
                job.stopping = True
                _follow(driving, job, progress, watch, stop)
            finally:
                job.stopping = True
                engine.submit(self._gateway.aclose()).result()
                engine.submit(self._stacks.aclose()).result()
            result["tasks"] = job.finished_tasks
            if job.error:
                raise job.error
        return job


def _price_key(model: ModelChoice) -> str:
    return f"{model.provider}:{model.profile}" if model.profile else model.name


def _refuse_browsing(brief: Brief, models: Iterable[ModelChoice], sources: tuple[str, ...]) -> None:
    if not brief.is_fenced:
        return
    why = "reads today's web, so it cannot be backtested or held to a cutoff"
    for model in filter(searches_the_web, models):
        cure = "Unset AGENT_ALLOW_NATIVE_WEB" if model.web else "Choose a model without search"
        raise BadInput(f"{model.name} {why}. {cure}.")
    if sources == (PROVIDER,):
        raise BadInput(f"a provider's own search {why}. Name another source with --search.")


def _follow(
    driving: Future[None], job: Job, progress: Progress, watch: Watcher, stop: Event | None
) -> None:
    while wait([driving], timeout=0.1).not_done:
        if stop and stop.is_set():
            job.stopping = True
        is_cut_short = job.stopping and job.finished_tasks < progress.estimate.tasks
        watch(progress._replace(done=job.finished_tasks, step=job.step, stopping=is_cut_short))
    driving.result()
