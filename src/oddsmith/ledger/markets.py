"""Which questions wait for a market."""

from oddsmith.core.question import Question
from oddsmith.ledger import schema
from oddsmith.ledger.ledger import Ledger


def awaiting_market(ledger: Ledger) -> list[Question]:
    """The unsettled questions that have one. A benchmark's are settled by the benchmark."""
    columns = schema.questions.c
    found = ledger.records(
        schema.questions, columns.round.is_(None), columns.body.contains('"market":{')
    )
    settled = ledger.settlements(question.id for question in found)
    return [question for question in found if question.id not in settled]
