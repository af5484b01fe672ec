"""The published leaderboards, to show beside a local one."""

from collections.abc import Container
from contextlib import suppress

from oddsmith.bench.panel import OFFICIAL_NAMES
from oddsmith.bench.standings import OfficialBoard, OfficialEntry
from oddsmith.core.base import printable
from oddsmith.ledger import Ledger

TOP = 10
_HUMANS = (OFFICIAL_NAMES["supers"], OFFICIAL_NAMES["public"])


def official_board(ledger: Ledger, board: str, local: Container[str]) -> OfficialBoard | None:
    """The latest that was fetched. A board with no official twin gets the tournament's."""
    board = board if board in ("baseline", "preliminary") else "tournament"
    read = [s for s in ledger.snapshots("leaderboard") if s.name == f"leaderboard_{board}.csv"]
    if not read:
        return None
    latest = max(read, key=lambda snapshot: snapshot.number)
    header, *lines = latest.table
    entries = []
    for line in lines:
        with suppress(KeyError, ValueError):  # the columns are ForecastBench's to change
            entries.append(_entry(dict(zip(header, map(printable, line), strict=True)), local))
    return OfficialBoard(
        board=board,
        read_at=latest.read_at,
        sha256=latest.sha256,
        total=len(lines),
        entries=[e for n, e in enumerate(entries) if n < TOP or e.local_name or e.model in _HUMANS],
    )


def _entry(cells: dict[str, str], local: Container[str]) -> OfficialEntry:
    model = cells["Model"]
    return OfficialEntry.model_validate(
        {
            "rank": cells["Rank"],
            "team": cells["Team"],
            "model": model,
            "n": cells.get("N") or cells["N dataset"],
            "index_dataset": cells["Dataset"] or None,
            "index_market": cells.get("Market") or None,
            "index_overall": cells.get("Overall") or None,
            "interval": cells.get("Overall 95% CI") or cells.get("Dataset 95% CI", ""),
            "local_name": model if model in local else None,
        }
    )
