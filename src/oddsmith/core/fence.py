"""The time fence: what a model may be shown of a page, decided by code before it sees any."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal, Self

from oddsmith.core.base import Frozen
from oddsmith.core.crowd import (
    Sign,
    crowd_odds,
    is_forecasting_site,
    tells_of_odds,
    without_crowd_odds,
)
from oddsmith.core.evidence import Evidence, Page, Quarantine
from oddsmith.core.times import LIVE_GRACE, Instant, end_of

#: How sure it is that what passed held nothing later: archived copies only, pages' own dates,
#: the user's word, or nothing was shown.
Strength = Literal["stored_versions", "date_filters", "unchecked", "no_evidence"]

FIXED = "fixed"
#: Odds this near the top are what a page is about. Further down, only they are withheld.
_OPENING = 1_500
_FURTHEST_ZONE = timedelta(hours=14)


class Fence(Frozen):
    limit: Instant
    #: Whether the limit is in the past, so that a page must prove its age.
    strict: bool

    @classmethod
    def around(cls, as_of: datetime, backtest: bool, *limits: datetime | None) -> Self:
        # Live, today's news is dated today, and it is already tomorrow somewhere.
        present = as_of if backtest else end_of((as_of + _FURTHEST_ZONE).date())
        limit = min(filter(None, [present, *limits]))
        return cls(limit=limit, strict=backtest or limit < as_of - LIVE_GRACE)

    @property
    def before(self) -> datetime | None:
        """The bound to ask sources for; None asks for the present."""
        return self.limit if self.strict else None

    def objection(self, page: Page) -> Quarantine | None:
        if page.source == FIXED:  # the user wrote that for this very question
            return None
        if page.dated and page.dated > self.limit:
            return "after_cutoff"
        if self.strict and not page.dated:
            return "undated"
        if is_forecasting_site(page.url) or tells_of_odds(page.title) or tells_of_odds(page.url):
            return "human_forecast"
        if any(crowd_odds(page.text[:_OPENING], Sign.CROWD)):
            return "human_forecast"
        return None

    def admit(self, pages: Iterable[Page]) -> list[Evidence]:
        return [
            Evidence(page.id, page.url, page.title, without_crowd_odds(page.text), page.dated)
            for page in pages
            if self.objection(page) is None
        ]


def strength(admitted: list[Page]) -> Strength:
    """A fence is as strong as the weakest page that passed it."""
    if not admitted:
        return "no_evidence"
    if all(page.archived_at for page in admitted):
        return "stored_versions"
    return "date_filters" if all(page.dated for page in admitted) else "unchecked"
