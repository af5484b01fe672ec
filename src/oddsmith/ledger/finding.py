"""Searching the ledger's questions, and what surrounds one, without loading records."""

from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from oddsmith.core.base import printable
from oddsmith.core.times import stamp
from oddsmith.ledger.chain import BATCH
from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.runs import UNFINISHED, Run, Spending
from oddsmith.ledger.schema import (
    calls,
    forecasters,
    forecasts,
    labels,
    questions,
    resolutions,
    runs,
    sightings,
    states,
)

#: `due` is past its resolution date, `review` needs an update, and `open` takes in both.
STATUSES = ("due", "review", "open", "resolved", "annulled")
SORTS = ("due", "newest", "activity", "deadline", "text")
_OPEN = STATUSES[:3]
_URGENCY = {"due": 0, "review": 1}


class Search(NamedTuple):
    words: str | None = None
    status: str | None = None
    type: str | None = None
    tag: str | None = None
    sort: str = "due"


def find_questions(
    ledger: Ledger, clock: datetime, search: Search, limit: int, offset: int
) -> tuple[dict[str, int], list[str]]:
    """How many would match under each status, and one page of ids. A limit of 0 means all."""
    words = printable(search.words or "").split()
    filters = [questions.c.text.icontains(word, autoescape=True) for word in words]
    filters.append(questions.c.round.is_(None))  # a benchmark's thousands have pages of their own
    if search.type:
        filters.append(questions.c.type == search.type)
    if search.tag:
        tagged = (labels.c.kind == "tag") & (labels.c.value == printable(search.tag))
        filters.append(questions.c.id.in_(sa.select(labels.c.question_id).where(tagged)))
    # A status is dear to work out, so one pass serves to count, to filter and to sort.
    order = (*_order(search.sort), questions.c.seq.desc())
    found = ledger.select(
        sa.select(questions.c.id, _standing(clock)).where(*filters).order_by(*order)
    )
    tally = Counter(status for _, status in found)
    counts = {status: tally[status] for status in STATUSES}
    counts["open"] = sum(tally[status] for status in _OPEN)
    if search.status:
        wanted = _OPEN if search.status == "open" else [search.status]
        found = [row for row in found if row[1] in wanted]
    if search.sort == "due":
        found.sort(key=lambda row: _URGENCY.get(row[1], len(_URGENCY)))
    return counts, [question_id for question_id, _ in found[offset:][: limit or None]]


def due_for_review(ledger: Ledger, clock: datetime, question_ids: list[str]) -> set[str]:
    """Those of them whose research needs an update, whether or not they have settled."""
    batches = (question_ids[start : start + BATCH] for start in range(0, len(question_ids), BATCH))
    queries = (_stale(clock).where(states.c.question_id.in_(batch)) for batch in batches)
    return {question_id for query in queries for (question_id,) in ledger.select(query)}


def common_tags(ledger: Ledger, most: int) -> list[str]:
    used = sa.select(labels.c.value).where(labels.c.kind == "tag").group_by(labels.c.value)
    return sorted(
        tag for (tag,) in ledger.select(used.order_by(sa.func.count().desc()).limit(most))
    )


def loose_ends(ledger: Ledger, question_id: str) -> list[Run]:
    """The runs on a question that have not finished, and may never, oldest first."""
    unfinished = runs.c.status.in_([*UNFINISHED, "failed", "cancelled"])
    query = runs.select().where(unfinished, runs.c.plan.contains(question_id))
    return [Run(*row) for row in ledger.select(query.order_by(runs.c.started_at))]


def spent_on(ledger: Ledger, question_id: str) -> Spending:
    totals = sa.select(sa.func.count(), sa.func.sum(calls.c.cost), sa.func.count(calls.c.cost))
    [(count, cost, priced)] = ledger.select(totals.where(calls.c.question_id == question_id))
    return Spending(count, cost or 0.0, count - priced)


def _standing(clock: datetime) -> sa.ColumnElement[str]:
    """The narrowest status that fits."""
    settled = (
        sa.select(sa.func.nullif(resolutions.c.status, "reopened"))
        .where(resolutions.c.question_id == questions.c.id)
        .order_by(resolutions.c.number.desc())
        .limit(1)
        .scalar_subquery()
    )
    unsettled = sa.case(
        (questions.c.resolution_date < clock.date().isoformat(), "due"),
        (questions.c.id.in_(_stale(clock)), "review"),
        else_="open",
    )
    return sa.func.coalesce(settled, unsettled)


def _stale(clock: datetime) -> sa.Select[Any]:
    """Questions on which a team's latest live answer is past its review, or a signpost's firing."""
    later = states.alias()
    superseded = sa.exists().where(
        later.c.question_id == states.c.question_id,
        later.c.contest == "live",
        later.c.seq > states.c.seq,
        _team(later) == _team(states),
        _has_answer(later),
    )
    fired = sa.exists().where(
        sightings.c.question_id == states.c.question_id,
        sightings.c.seq > states.c.seq,
        sightings.c.body.contains('"event":"fired"'),
    )
    is_due = (states.c.review_at <= stamp(clock)) | (fired & _has_answer(states))
    return sa.select(states.c.question_id).where(states.c.contest == "live", is_due, ~superseded)


def _team(state: sa.FromClause) -> sa.ColumnElement[str]:
    """By name, since a team's new version takes over from its old one."""
    named = sa.select(forecasters.c.name).where(forecasters.c.id == state.c.forecaster_id)
    return named.correlate(state).scalar_subquery()


def _has_answer(state: sa.FromClause) -> sa.Exists:
    made = forecasts.c.id == state.c.forecast_id
    return sa.exists().where(made, forecasts.c.answer.is_not(None)).correlate(state)


def _order(sort: str) -> list[sa.ColumnElement[Any]]:
    last_forecast = (
        sa.select(sa.func.max(forecasts.c.seq))
        .where(forecasts.c.question_id == questions.c.id)
        .scalar_subquery()
    )
    orders: dict[str, list[sa.ColumnElement[Any]]] = {
        "activity": [sa.func.coalesce(last_forecast, questions.c.seq).desc()],
        "deadline": [questions.c.resolution_date.asc().nulls_last()],
        "text": [sa.func.lower(questions.c.text)],
    }
    return orders.get(sort, [])
