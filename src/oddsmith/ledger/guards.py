"""Whether the triggers by which the database keeps the ledger's rules are still there."""

import sqlalchemy as sa

from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.schema import CHAINED

_HEAD = ["head_no_rewind", "head_no_delete"]
_EXPECTED = {
    "sqlite": [f"{t}_{rule}" for t in CHAINED for rule in ("no_update", "no_delete", "rules")],
    "postgresql": [
        *(f"{table}_fixed" for table in CHAINED),
        *(f"{table}_rules" for table in ("forecasts", "resolutions", "trades")),
    ],
}
_IN_FORCE = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": (
        "SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A') "
        "AND pg_table_is_visible(tgrelid)"
    ),
}


def missing_guards(ledger: Ledger) -> list[str]:
    """Those that were dropped or disabled."""
    dialect = ledger.engine.dialect.name
    found = {name for (name,) in ledger.select(sa.text(_IN_FORCE[dialect]))}
    return [name for name in (*_EXPECTED[dialect], *_HEAD) if name not in found]
