"""`Oddsmith.lab`: what needs attention."""

from typing import TYPE_CHECKING

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings

if TYPE_CHECKING:
    from oddsmith.lab.attention.items import Attention, Item
    from oddsmith.lab.attention.listing import Dimensions
    from oddsmith.reports.performance import Focus, Performance


class LabAttention:
    _settings: Settings
    _ledger: Ledger

    def attention(
        self,
        *,
        status: str | None = None,
        kind: str | None = None,
        severity: str | None = None,
        forecaster: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> "Attention":
        """The whole queue, unless a `limit` is given. With `limit=0`, only its counts."""
        from oddsmith.lab.attention.queue import attention

        filters = {"status": status, "kind": kind, "severity": severity, "forecaster": forecaster}
        return attention(self._ledger, **filters, offset=offset, limit=limit)

    def review(
        self, item_id: str, status: str, *, note: str = "", reviewer: str | None = None
    ) -> "Item":
        """Mark an item of the queue open, deferred or reviewed."""
        from oddsmith.lab.attention.queue import review

        return review(self._ledger, item_id, status, note, reviewer)

    def slices(self, focus: "Focus") -> "Performance":
        """What the Slices page shows. For every forecaster and table, use `score(by)`."""
        from oddsmith.lab.attention.slicing import slices

        return slices(self._ledger, focus)

    def dimensions(self) -> "Dimensions":
        from oddsmith.lab.attention.listing import dimensions

        return dimensions()
