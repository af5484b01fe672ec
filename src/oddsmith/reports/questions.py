"""Listing questions, and everything on record about one."""

from collections import Counter, defaultdict
from typing import Literal

from oddsmith.core.base import Frozen
from oddsmith.core.calls import Call
from oddsmith.core.errors import BadInput, quoted, suggest
from oddsmith.core.question import Outcome, Question
from oddsmith.core.records import Resolution
from oddsmith.core.times import Day, now
from oddsmith.core.views import AnyQuestion, ForecastView
from oddsmith.ledger import Ledger
from oddsmith.ledger.finding import STATUSES, find_questions

#: `due` is open and past its resolution date.
Status = Literal["due", "open", "resolved", "annulled"]


class Listed(Frozen):
    id: str
    type: str
    text: str
    resolution_date: Day | None
    status: Status
    outcome: Outcome | None
    answered: int
    failed: int
    external_ids: list[str]
    tags: list[str]
    simulated: bool


class Listing(Frozen):
    #: How many match, on this page and off it.
    total: int
    questions: list[Listed]


class QuestionRecord(Listed):
    question: AnyQuestion
    forecasts: list[ForecastView]
    resolutions: list[Resolution]
    calls: list[Call]
    #: The ids of its research states, oldest first.
    states: list[str]


def list_questions(
    ledger: Ledger,
    *,
    status: str | None,
    search: str | None,
    tag: str | None,
    limit: int,
    offset: int,
) -> Listing:
    """Those that are due come first, then the newest."""
    if status and status not in STATUSES:
        raise BadInput(f"{quoted(status)} is not a status. {suggest(status, STATUSES)}")
    if not (0 <= limit < 2**31 and 0 <= offset < 2**31):
        raise BadInput("limit and offset are counts of questions, 0 or more")
    total, ids = find_questions(ledger, now().date(), status, search, tag, limit, offset)
    found = {listed.id: listed for listed in _summaries(ledger, ledger.questions(ids))}
    return Listing(total=total, questions=[found[question_id] for question_id in ids])


def question_record(ledger: Ledger, reference: str) -> QuestionRecord:
    question = ledger.question(reference)
    [listed] = _summaries(ledger, [question])
    authors, views = ledger.forecasters(), []
    for forecast in ledger.forecasts([question.id]):
        scores = None
        if forecast.answer is not None and listed.outcome is not None:
            scores = question.score(forecast.answer, listed.outcome)
        views.append(ForecastView.of(authors[forecast.forecaster_id], forecast, scores))
    return QuestionRecord(
        **dict(listed),
        question=question,
        forecasts=views,
        resolutions=ledger.resolutions([question.id]),
        calls=ledger.calls([question.id]),
        states=[state.id for state in ledger.states([question.id])],
    )


def _summaries(ledger: Ledger, questions: list[Question]) -> list[Listed]:
    ids = [question.id for question in questions]
    settled, today = ledger.settlements(ids), now().date()
    counts = Counter((forecast.question_id, forecast.status) for forecast in ledger.forecasts(ids))
    labels = defaultdict(list)
    for label in ledger.labels(ids):
        labels[label.question_id, label.kind].append(label.value)

    def status(question: Question) -> Status:
        if question.id in settled:
            return "annulled" if settled[question.id].status == "annulled" else "resolved"
        return "due" if question.resolution_date and question.resolution_date < today else "open"

    return [
        Listed(
            id=question.id,
            type=question.type,
            text=question.text,
            resolution_date=question.resolution_date,
            status=status(question),
            outcome=settled[question.id].outcome if question.id in settled else None,
            answered=counts[question.id, "answered"],
            failed=counts[question.id, "failed"],
            external_ids=labels[question.id, "external_id"],
            tags=labels[question.id, "tag"],
            simulated=question.simulated,
        )
        for question in questions
    ]
