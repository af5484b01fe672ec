"""How DBOS connects to the ledger's database, where it keeps its checkpoints."""

import sqlite3
from typing import Any

from oddsmith.ledger.database import postgres_options
from oddsmith.ledger.ledger import Ledger


def driver_options(ledger: Ledger) -> dict[str, Any]:
    if ledger.engine.dialect.name == "sqlite":
        return {"factory": _Unsynced}
    return postgres_options(ledger.engine.url)


class _Unsynced(sqlite3.Connection):
    """A checkpoint need not wait for the disk: the ledger has, for the call that it stands for."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute("PRAGMA synchronous=NORMAL")
