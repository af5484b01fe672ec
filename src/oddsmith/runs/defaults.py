"""Who is asked when nobody is named."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from oddsmith.core.request import Request
from oddsmith.forecasters import registry
from oddsmith.forecasters.base import Panelist
from oddsmith.forecasters.offline import CHARACTERS
from oddsmith.ledger import Ledger
from oddsmith.runs.lineups import line_up
from oddsmith.runs.plans import Lineup
from oddsmith.settings import Settings

_READ_FROM_A_SERIES = ("binary", "thresholded", "numeric", "date")


def line_up_named(
    settings: Settings,
    ledger: Ledger,
    requests: Sequence[Request],
    chosen: Sequence[str | Panelist],
) -> list[Lineup]:
    def lined_up(some: Iterable[Request], names: Sequence[str | Panelist]) -> list[Lineup]:
        panel = registry.panel(names, settings, lambda: ledger.forecasters().values())
        return line_up(settings, ledger, list(some), panel)

    if chosen or not requests:
        return lined_up(requests, chosen)
    alike = groupby(requests, lambda request: default_names(settings, ledger, request))
    return [lineup for names, some in alike for lineup in lined_up(some, names)]


def default_names(settings: Settings, ledger: Ledger, request: Request | None) -> tuple[str, ...]:
    """Without a request: for a yes-or-no question about the future."""
    configured = registry.default_panel(settings)
    if settings.panel or (request and (request.mode == "multi_agent" or request.replay)):
        return configured or tuple(CHARACTERS)
    if request and request.series and request.question.type in _READ_FROM_A_SERIES:
        return (*configured, registry.SERIES)
    return configured or tuple(CHARACTERS)
