"""Copies of the ledger in the home's folder `backups`, of which the newest few are kept."""

from pathlib import Path

from oddsmith.core.errors import OddsmithError
from oddsmith.core.times import now
from oddsmith.ledger import Ledger
from oddsmith.ledger.running import USE_PG_DUMP, back_up, can_back_up
from oddsmith.settings import Settings


def kept(home: Path) -> list[Path]:
    """The newest first. Only files named as we name them, so that nobody else's is pruned."""
    ours = f"ledger-{'[0-9]' * 8}T{'[0-9]' * 12}Z.db"
    return sorted((home / "backups").glob(ours), reverse=True)


def make(ledger: Ledger, settings: Settings) -> tuple[Path, int]:
    """Also returns how many were removed. None is, until the new one is whole."""
    if not can_back_up(ledger):
        raise OddsmithError(USE_PG_DUMP)
    partial = settings.home / "backups" / "unfinished"
    partial.parent.mkdir(parents=True, exist_ok=True)
    with ledger.presence.hold("backing-up", often=True):
        partial.unlink(missing_ok=True)
        back_up(ledger, partial)
        path = partial.replace(partial.with_name(f"ledger-{now():%Y%m%dT%H%M%S%f}Z.db"))
        old = [each for each in kept(settings.home) if each != path]
        del old[: settings.arena.keep_backups - 1]
        for each in old:
            each.unlink()
    return path, len(old)
