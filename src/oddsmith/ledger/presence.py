"""Named locks that die with their process, so that others can tell working from crashed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from oddsmith.core.base import digest


class Presence:
    """A file lock beside a SQLite ledger, or an advisory lock on Postgres."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    @contextmanager
    def hold(self, name: str, *, often: bool = False) -> Iterator[None]:
        """Wait for the lock, and keep it for the block. One not taken `often` leaves no file."""
        if self._engine.dialect.name == "sqlite":
            with FileLock(self._file(name), thread_local=False):
                yield
            if not often:
                self._file(name).unlink(missing_ok=True)
            return
        with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.execute(sa.select(sa.func.pg_advisory_lock(_key(name))))
            try:
                yield
            finally:
                connection.invalidate()  # ending the session frees the lock

    def is_held(self, name: str) -> bool:
        if self._engine.dialect.name != "sqlite":
            with self._engine.begin() as connection:
                free = sa.func.pg_try_advisory_xact_lock_shared(_key(name))
                return not connection.scalar(sa.select(free))
        if not self._file(name).exists():
            return False
        try:
            FileLock(self._file(name)).acquire(blocking=False).lock.release()
        except Timeout:
            return True
        return False

    def _file(self, name: str) -> Path:
        return Path(f"{self._engine.url.database}-locks") / name


def _key(name: str) -> sa.ColumnElement[int]:
    return sa.literal(int(digest(name)[:15], 16), sa.BigInteger)
