"""Reading precedents from the ledger."""

from datetime import datetime

from oddsmith.core.precedents import Precedents
from oddsmith.ledger.ledger import Ledger


class Archive:
    """The ledger's resolved questions, read once and then cut off at any instant."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def known_at(self, instant: datetime) -> Precedents:
        return Precedents()
