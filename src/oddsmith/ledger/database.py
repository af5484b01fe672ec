"""Opening the database, bringing it up to date, and saying plainly when it fails."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from oddsmith.core.errors import BadInput, OddsmithError, Refused, Unavailable
from oddsmith.ledger.schema import FORMAT

MIGRATIONS = Path(__file__).with_name("migrations")
_MIGRATION_LOCK = 0x0DD5  # any number that every Oddsmith agrees on


def connect(url: str) -> sa.Engine:
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = sa.URL.create("")
    setup_lock: AbstractContextManager[Any] = nullcontext()
    if address.get_backend_name() in ("postgres", "postgresql"):
        engine = sa.create_engine(address.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    elif address.drivername == "sqlite" and address.database not in (None, "", ":memory:"):
        Path(str(address.database)).parent.mkdir(parents=True, exist_ok=True)
        engine = sa.create_engine(address, connect_args={"timeout": 120}, max_overflow=-1)
        sa.event.listen(engine, "connect", _configure_sqlite)
        setup_lock = FileLock(
            f"{address.database}.lock"
        )  # the switch to WAL does not wait its turn
    else:
        raise BadInput(
            "ODDSMITH_DATABASE_URL must look like sqlite:///path/ledger.db or postgresql://host/name"
        )
    with translated(), setup_lock, engine.begin() as connection:
        if _format(connection) != FORMAT:
            _migrate(connection)
    return engine


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")
    # Ids are hashes, so a bulk append touches every page of an index. At most 32 MB, as needed.
    connection.execute("PRAGMA cache_size=-32000")


def _format(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if found and found > FORMAT:
        raise OddsmithError(
            f"this ledger has format {found}, and this Oddsmith reads up to {FORMAT}. Upgrade it."
        )
    return found


def _migrate(connection: sa.Connection) -> None:
    from alembic import command, config  # slow to import, and seldom needed

    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would commit each CREATE alone
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    alembic = config.Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(alembic, "head")


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except sa.exc.TimeoutError:
        raise Unavailable(
            "the ledger is too busy: no connection to it came free. Try again.", {"passing": True}
        ) from None
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        if isinstance(error, sa.exc.IntegrityError):
            raise Refused(f"the ledger refused: {cause}") from None
        raise Unavailable(
            f"the ledger cannot be used: {cause}. Check ODDSMITH_HOME and ODDSMITH_DATABASE_URL, "
            "and that the disk has room.",
            {"passing": True} if _is_passing(error) else {},
        ) from None


def _is_passing(error: sa.exc.DBAPIError) -> bool:
    """Whether Postgres was lost, or would not take a connection, so that waiting may cure it."""
    if not (isinstance(error.orig, Exception) and hasattr(error.orig, "sqlstate")):
        return False
    # Failures to connect have no code. The others: a broken link, too many clients, a shutdown.
    code = error.orig.sqlstate or ("08" if isinstance(error, sa.exc.OperationalError) else "")
    return error.connection_invalidated or code.startswith(("08", "53300", "57P0"))
