"""A plan: which forecaster is to fill which place in the ledger."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from oddsmith.core.base import Frozen, digest, printable
from oddsmith.core.brief import Brief, Judgement
from oddsmith.core.errors import BadInput, OddsmithError
from oddsmith.core.question import Answer, Question
from oddsmith.core.records import OFFLINE, Forecast, Identity, Place
from oddsmith.core.request import Request
from oddsmith.core.times import Instant, now, stamp
from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

LIVE = "live"
MOST_TASKS = 1_000_000


class Task(NamedTuple):
    #: Its position among the plan's requests.
    request: int
    place: Place
    #: A failure leaves a place open. Trying again is another task, with its own id.
    attempt: int

    @property
    def id(self) -> str:
        """The id of the forecast to come. Two commands that plan the same work agree on it."""
        return digest(*self.place, self.attempt)

    @property
    def is_live(self) -> bool:
        return self.place.contest == LIVE


class Plan(Frozen):
    requests: list[Request]
    panel: list[Identity]
    tasks: list[Task]
    concurrency: int
    made_at: Instant

    def as_of(self, task: Task, clock: datetime) -> datetime:
        return self.requests[task.request].backtest_time(self.made_at) or clock


def make_plan(
    ledger: Ledger, requests: Sequence[Request], panel: list[Identity], concurrency: int
) -> Plan:
    if not requests:
        raise BadInput("there is no question to ask")
    if len(requests) * len(panel) > MOST_TASKS:
        raise BadInput(f"one run makes at most {MOST_TASKS:,} forecasts. Ask in several goes.")
    clock = now()
    distinct: dict[tuple[str, str], Request] = {}
    for request in requests:
        past = request.backtest_time(clock)
        contest = f"backtest:{stamp(past)}" if past else LIVE
        distinct.setdefault((request.question.id, contest), request)
    earlier = ledger.forecasts(question_id for question_id, _ in distinct)
    failures = Counter(forecast.place for forecast in earlier if forecast.answer is None)
    tasks = [
        Task(index, place := Place(question_id, member.id, contest), failures[place])
        for index, (question_id, contest) in enumerate(distinct)
        for member in panel
    ]
    return Plan(
        requests=list(distinct.values()),
        panel=panel,
        tasks=tasks,
        concurrency=concurrency,
        made_at=clock,
    )


def filled(ledger: Ledger, plan: Plan) -> dict[Task, Forecast]:
    """The tasks that are over: each with the answer in its place, or else its own failure."""
    recorded = ledger.forecasts(task.place.question_id for task in plan.tasks)
    answers = {f.place: f for f in recorded if f.answer is not None}
    failures = {(f.place, f.attempt): f for f in recorded if f.answer is None}
    found = {t: answers.get(t.place) or failures.get((t.place, t.attempt)) for t in plan.tasks}
    return {task: forecast for task, forecast in found.items() if forecast}


def open_tasks(ledger: Ledger, plan: Plan) -> list[Task]:
    done = filled(ledger, plan)
    settled = ledger.settlements(request.question.id for request in plan.requests)
    return [
        task
        for task in plan.tasks
        if task not in done and not (task.is_live and task.place.question_id in settled)
    ]


def as_failure(error: Exception, settings: Settings) -> Judgement:
    kind = "" if isinstance(error, OddsmithError) else f"{type(error).__name__}: "
    return Judgement(error=printable(settings.redact(f"{kind}{error}"))[:1_000])


def as_forecast(
    task: Task,
    author: Identity,
    brief: Brief,
    judgement: Judgement,
    cost: float | None = 0.0,
    run_id: str | None = None,
) -> Forecast:
    return Forecast(
        **dict(_checked(brief.question, judgement)),
        **task.place._asdict(),
        attempt=task.attempt,
        mode="live" if task.is_live else "backtest",
        as_of=brief.as_of,
        evidence_as_of=brief.evidence_as_of,
        cutoff_date=brief.cutoff_date,
        cost=cost,
        run_id=run_id,
        label=OFFLINE if author.kind == "offline" else None,
    )


def _checked(question: Question, judgement: Judgement) -> Judgement:
    """A program's own forecaster is held to the rules that a model's reply is."""
    try:
        if judgement.error:
            return judgement.model_copy(update={"answer": None})
        answer, repairs = question.read(question.values(judgement.answer or {}))
    except (BadInput, AttributeError, LookupError, TypeError) as error:
        return Judgement(error=f"it gave no valid {question.type} answer: {error!r}")
    if repairs:
        return judgement.model_copy(
            update={"answer": answer, "repairs": (*judgement.repairs, *repairs)}
        )
    return judgement.model_copy(update={"answer": answer | _flags(judgement.answer or {})})


def _flags(answer: Answer) -> Answer:
    """What an answer says about its own making, which reading it again cannot recover."""
    return {key: value for key, value in answer.items() if value is True}
