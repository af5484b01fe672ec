"""Searching the ledger's questions, and what surrounds one, without loading them all."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import filterfalse
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from oddsmith.core.base import printable
from oddsmith.core.question import Question
from oddsmith.core.times import stamp
from oddsmith.ledger.chain import BATCH
from oddsmith.ledger.database import translated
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
_URGENT = STATUSES[:2]
_ORDERS: dict[str, sa.ColumnElement[Any]] = {
    "deadline": questions.c.resolution_date.asc().nulls_last(),
    "text": sa.func.lower(questions.c.text),
}
#: For `_latest`, by table: how far it has read, and what it found.
_kept: WeakKeyDictionary[Ledger, dict[str, tuple[int, dict[int, Any]]]] = WeakKeyDictionary()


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
    matches = sa.select(questions.c.seq).where(*filters)
    found = _places(ledger, matches.order_by(questions.c.seq.desc()))
    status_of = _statuses(ledger, clock, found)
    tally = Counter(status_of.values())
    counts = {status: tally[status] for status in STATUSES}
    counts["open"] = sum(tally[status] for status in _OPEN)
    if search.sort in _ORDERS and found:
        # Finding the first few is far quicker than sorting them all.
        passed_over = len(found) - counts[search.status] if search.status else 0
        ordered = matches.where(questions.c.seq <= found[0])
        ordered = ordered.order_by(_ORDERS[search.sort], questions.c.seq.desc())
        found = _places(ledger, ordered.limit(passed_over + offset + limit if limit else None))
    if search.status:
        wanted = _OPEN if search.status == "open" else [search.status]
        found = [seq for seq in found if status_of[seq] in wanted]
    if search.sort == "due":
        urgent = {s: [seq for seq in found if status_of[seq] == s] for s in _URGENT if tally[s]}
        first = [seq for theirs in urgent.values() for seq in theirs]
        found = [*first, *filterfalse(set(first).__contains__, found)]
    elif search.sort == "activity":
        last_forecast = _latest(ledger, forecasts, forecasts.c.seq)
        found.sort(key=lambda seq: last_forecast.get(seq, seq), reverse=True)
    return counts, _ids(ledger, found[offset:][: limit or None])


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


def every_question(ledger: Ledger) -> Iterator[Question]:
    """Oldest first, with only a batch in memory."""
    places = _places(ledger, sa.select(questions.c.seq).order_by(questions.c.seq))
    for start in range(0, len(places), BATCH):
        yield from ledger.records(questions, questions.c.seq.in_(places[start : start + BATCH]))


def outside_ids(ledger: Ledger) -> list[tuple[str, str]]:
    """Each with the id of its question."""
    query = sa.select(labels.c.value, labels.c.question_id)
    return ledger.select(query.where(labels.c.kind == "external_id"))


def loose_ends(ledger: Ledger, question_id: str) -> list[Run]:
    """The runs on a question that have not finished, and may never, oldest first."""
    unfinished = runs.c.status.in_([*UNFINISHED, "failed", "cancelled"])
    query = runs.select().where(unfinished, runs.c.plan.contains(question_id))
    return [Run(*row) for row in ledger.select(query.order_by(runs.c.started_at))]


def spent_on(ledger: Ledger, question_id: str) -> Spending:
    totals = sa.select(sa.func.count(), sa.func.sum(calls.c.cost), sa.func.count(calls.c.cost))
    [(count, cost, priced)] = ledger.select(totals.where(calls.c.question_id == question_id))
    return Spending(count, cost or 0.0, count - priced)


def _places(ledger: Ledger, query: sa.Select[Any]) -> list[int]:
    """A question goes by its `seq` here, which is quicker to fetch and to look up than its id."""
    with translated(), ledger.engine.connect() as connection:
        tuples: Any = connection.execute(query).cursor  # spares an object a row
        return [seq for (seq,) in tuples]


def _ids(ledger: Ledger, places: list[int]) -> list[str]:
    ids: dict[int, str] = {}
    for start in range(0, len(places), BATCH):
        wanted = questions.c.seq.in_(places[start : start + BATCH])
        ids.update(ledger.select(sa.select(questions.c.seq, questions.c.id).where(wanted)))
    return [ids[seq] for seq in places]


def _statuses(ledger: Ledger, clock: datetime, places: list[int]) -> dict[int, str]:
    """The narrowest status that fits each of these."""
    settled = _latest(ledger, resolutions, sa.func.nullif(resolutions.c.status, "reopened"))
    deadlines = _latest(ledger, questions, questions.c.resolution_date)
    asked, today = sa.select(questions.c.seq), clock.date().isoformat()
    stale = set(_places(ledger, asked.where(questions.c.id.in_(_stale(clock)))))
    return {
        seq: settled.get(seq)
        or ("due" if (deadlines[seq] or today) < today else "review" if seq in stale else "open")
        for seq in places
    }


def _latest(ledger: Ledger, table: sa.Table, column: sa.ColumnElement[Any]) -> dict[int, Any]:
    """What each question's latest row holds in this column. Only new rows are read next time."""
    kept = _kept.setdefault(ledger, {})
    known, values = kept.get(table.name, (0, {}))
    if (last := ledger.length()) > known:
        query = sa.select(questions.c.seq, column)
        if table is not questions:
            query = query.join(table, table.c.question_id == questions.c.id)
        new = query.where(table.c.seq > known, table.c.seq <= last).order_by(table.c.seq)
        with translated(), ledger.engine.connect() as connection:
            tuples: Any = connection.execute(new).cursor
            values = values | dict(iter(tuples))  # a copy, since others may be reading the old
        kept[table.name] = last, values
    return values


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
