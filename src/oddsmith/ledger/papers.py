"""The lab's papers. None changes: a new version follows the last."""

from oddsmith.core.base import Frozen
from oddsmith.core.records import Paper
from oddsmith.core.times import now
from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.schema import papers


def papers_of(ledger: Ledger, kind: str, name: str | None = None) -> list[Paper]:
    """Every version, oldest first."""
    named = [] if name is None else [papers.c.name == name]
    return ledger.records(papers, papers.c.kind == kind, *named)


def file_paper(ledger: Ledger, kind: str, name: str, content: Frozen) -> Paper:
    """Raises `Refused` if another command files that version first."""
    number, written = len(papers_of(ledger, kind, name)), content.model_dump(mode="json")
    paper = Paper.checked(
        {"kind": kind, "name": name, "number": number, "content": written, "at": now()}
    )
    ledger.append([paper])
    return paper
