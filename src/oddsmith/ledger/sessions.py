"""A session's cookie is signed, not stored, so the ledger lists the sessions that have ended."""

import secrets
from datetime import timedelta

import sqlalchemy as sa

from oddsmith.core.times import now, stamp
from oddsmith.ledger.ledger import Ledger
from oddsmith.ledger.schema import logouts

LIFETIME = timedelta(days=7)
#: In place of a session: all that had begun by then.
EVERY_SESSION = "*"


class Sessions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def end(self, session: str) -> None:
        with self._ledger.transaction() as connection:
            connection.execute(logouts.delete().where(logouts.c.at < stamp(now() - LIFETIME)))
            connection.execute(logouts.insert().values(session=session, at=stamp(now())))

    def has_ended(self, session: str) -> bool:
        ended = sa.select(logouts).where(logouts.c.session.in_([session, EVERY_SESSION]))
        return any(name == session or at > session for name, at in self._ledger.select(ended))


def new_session() -> str:
    """It sorts as the time at which it began."""
    return f"{stamp(now())}/{secrets.token_hex(16)}"
