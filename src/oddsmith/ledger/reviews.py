"""The verdicts that stand."""

from oddsmith.core.records import Review
from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.schema import reviews


def latest_review(ledger: Ledger, subject: str) -> Review | None:
    found: list[Review] = ledger.records(reviews, reviews.c.subject == subject)
    return found[-1] if found else None
