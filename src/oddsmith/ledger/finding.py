"""Searching the ledger's questions."""

from datetime import date

import sqlalchemy as sa

from oddsmith.core.base import printable
from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.schema import labels, questions, resolutions

STATUSES = ("due", "open", "resolved", "annulled")


def find_questions(
    ledger: Ledger,
    today: date,
    status: str | None,
    search: str | None,
    tag: str | None,
    limit: int,
    offset: int,
) -> tuple[int, list[str]]:
    """How many questions match, and the ids of one page of them. A limit of 0 means all."""
    latest = (
        sa.select(resolutions.c.status)
        .where(resolutions.c.question_id == questions.c.id)
        .order_by(resolutions.c.number.desc())
        .limit(1)
        .scalar_subquery()
    )
    unsettled = sa.func.coalesce(latest, "reopened") == "reopened"
    due = sa.and_(questions.c.resolution_date < today.isoformat(), unsettled)
    words = printable(search or "").split()
    filters = [questions.c.text.icontains(word, autoescape=True) for word in words]
    if status:
        filters.append({"due": due, "open": unsettled}.get(status, latest == status))
    if tag:
        tagged = (labels.c.kind == "tag") & (labels.c.value == printable(tag))
        filters.append(questions.c.id.in_(sa.select(labels.c.question_id).where(tagged)))
    [(total,)] = ledger.select(sa.select(sa.func.count()).select_from(questions).where(*filters))
    page = (
        sa.select(questions.c.id)
        .where(*filters)
        .order_by(sa.case((due, 0), else_=1), questions.c.seq.desc())
        .limit(limit or None)
        .offset(offset)
    )
    return total, [question_id for (question_id,) in ledger.select(page)]
