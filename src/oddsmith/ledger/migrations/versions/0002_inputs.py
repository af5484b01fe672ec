"""The artifacts that runs were given come under the chain, and a session can be ended."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

APPEND_ONLY = "the ledger is append-only"


def upgrade() -> None:
    seq = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    inputs = op.create_table(
        "inputs",
        sa.Column("seq", seq, primary_key=True, autoincrement=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("artifact", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table("imported_inputs", sa.Column("id", sa.Text, primary_key=True))
    op.create_table(
        "logouts",
        sa.Column("session", sa.Text, nullable=False, index=True),
        sa.Column("at", sa.Text, nullable=False),
    )
    if op.get_context().dialect.name == "postgresql":
        _guard_postgres()
    else:
        _guard_sqlite()
    if not op.get_context().as_sql:
        _record_inputs(op.get_bind(), inputs)


def _guard_sqlite() -> None:
    replaces = "EXISTS (SELECT 1 FROM inputs WHERE id = NEW.id OR seq = NEW.seq)"
    rules = {"no_update": ("UPDATE", "1"), "no_delete": ("DELETE", "1")}
    for name, (event, bad) in (rules | {"rules": ("INSERT", replaces)}).items():
        op.execute(
            f"CREATE TRIGGER inputs_{name} BEFORE {event} ON inputs "
            f"BEGIN SELECT RAISE(ABORT, '{APPEND_ONLY}') WHERE {bad}; END"
        )


def _guard_postgres() -> None:
    op.execute(
        "CREATE FUNCTION inputs_fixed() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{APPEND_ONLY}'; END$$"
    )
    op.execute(
        "CREATE TRIGGER inputs_fixed BEFORE UPDATE OR DELETE OR TRUNCATE ON inputs "
        "FOR EACH STATEMENT EXECUTE FUNCTION inputs_fixed()"
    )


def _record_inputs(connection: sa.Connection, inputs: sa.Table) -> None:
    """In a fixed order, so that every copy of one ledger gets the same digest."""
    plans = sa.text("SELECT plan FROM runs WHERE plan LIKE :some").execution_options(yield_per=10)
    given = {
        (plan["made_at"], path): artifact
        for plan in map(json.loads, connection.scalars(plans, {"some": '%"inputs":{"%'}))
        for path, artifact in plan.get("inputs", {}).items()
    }
    seq, previous = connection.execute(sa.text("SELECT seq, hash FROM head")).one()
    for (planned_at, path), artifact in sorted(given.items()):
        cells = {
            "id": _sha256(_canonical(["input", planned_at, path]))[:16],
            "artifact": artifact,
            "body": _canonical({"path": path, "planned_at": planned_at}),
        }
        seq, previous = seq + 1, _sha256(previous + _canonical(["inputs", cells]))
        connection.execute(inputs.insert().values(cells | {"seq": seq, "hash": previous}))
    head = sa.text("UPDATE head SET seq = :seq, hash = :hash")
    connection.execute(head, {"seq": seq, "hash": previous})


def _canonical(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
