"""The ledger's tables, and the triggers by which the database itself keeps the rules."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

CHAINED = (
    *("questions", "labels", "forecasters", "forecasts", "resolutions", "calls"),
    *("pages", "lookups", "states", "signposts", "sightings", "items", "snapshots", "papers"),
    *("reviews", "listings", "ticks", "payouts", "cohorts", "slates", "claims", "attempts"),
    *("decisions", "trades", "releases", "lineups", "lineup_reviews"),
)
APPEND_ONLY = "the ledger is append-only"
SAME_STREAM = (
    "question_id = NEW.question_id AND forecaster_id = NEW.forecaster_id "
    "AND contest = NEW.contest AND answer IS NOT NULL"
)
LATEST_RESOLUTION = (
    "SELECT {} FROM resolutions WHERE question_id = NEW.question_id ORDER BY number DESC LIMIT 1"
)
INSERT_RULES = {
    "forecasts": {
        "a forecaster answers a question once": (
            "NEW.answer IS NOT NULL AND EXISTS "
            f"(SELECT 1 FROM forecasts WHERE {SAME_STREAM} AND snapshot = NEW.snapshot)"
        ),
        "a settled question takes no live answer": (
            f"NEW.mode = 'live' AND ({LATEST_RESOLUTION.format('status')}) <> 'reopened'"
        ),
        "an update must be later than the latest answer, and follow it": (
            f"NEW.snapshot <> 0 AND NOT EXISTS (SELECT 1 FROM forecasts WHERE {SAME_STREAM} "
            "AND snapshot = NEW.snapshot - 1 AND as_of < NEW.as_of)"
        ),
    },
    "trades": {
        "a market that has paid out takes no trade": (
            "EXISTS (SELECT 1 FROM payouts WHERE market_id = NEW.market_id)"
        ),
    },
    "resolutions": {
        "a resolution must follow the latest one": (
            f"NEW.number <> COALESCE(({LATEST_RESOLUTION.format('number')}), -1) + 1"
        ),
    },
}


def upgrade() -> None:
    _create_tables()
    _create_research_tables()
    _create_benchmark_tables()
    _chained("papers", _column("kind"), _column("name"))
    op.create_index("papers_by_name", "papers", ["kind", "name"])
    _create_arena_tables()
    _create_running_tables()
    _create_server_tables()
    op.execute(f"INSERT INTO head (seq, hash) VALUES (0, '{'0' * 64}')")
    if op.get_bind().dialect.name == "postgresql":
        _guard_postgres()
    else:
        _guard_sqlite()


def _column(name: str, kind: Any = sa.Text, *links: Any, null: bool = False) -> sa.Column[Any]:
    return sa.Column(name, kind, *links, nullable=null)


def _link(name: str, table: str) -> sa.Column[Any]:
    return _column(name, sa.Text, sa.ForeignKey(f"{table}.id"))


def _chained(name: str, *columns: Any) -> None:
    seq = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        name,
        sa.Column("seq", seq, primary_key=True, autoincrement=False),
        _column("hash"),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *columns,
        _column("body"),
    )


def _create_tables() -> None:
    _chained(
        "questions",
        _column("type"),
        _column("text"),
        _column("resolution_date", null=True),
        _column("event"),
        _column("round", null=True),
    )
    _chained("labels", _link("question_id", "questions"), _column("kind"), _column("value"))
    _chained("forecasters", _column("name"), _column("kind"), _column("track"))
    _chained(
        "forecasts",
        _link("question_id", "questions"),
        _link("forecaster_id", "forecasters"),
        _column("contest"),
        _column("snapshot", sa.Integer),
        _column("mode"),
        _column("as_of", null=True),
        _column("recorded_at"),
        _column("probability", sa.Double, null=True),
        _column("answer", null=True),
        _column("cost", sa.Double, null=True),
        _column("run_id", null=True),
        sa.CheckConstraint("probability BETWEEN 0 AND 1", name="probability_range"),
        sa.CheckConstraint("(mode = 'live') = (contest LIKE 'live%')", name="live_contest"),
    )
    _chained(
        "resolutions",
        _link("question_id", "questions"),
        _column("number", sa.Integer),
        _column("status"),
        _column("outcome", null=True),
        _column("resolved_at"),
        sa.CheckConstraint("(status = 'resolved') = (outcome IS NOT NULL)", name="has_outcome"),
    )
    _chained(
        "calls",
        _column("run_id"),
        _link("question_id", "questions"),
        _column("forecast_id"),
        _column("cost", sa.Double, null=True),
    )
    op.create_table("head", _column("seq", sa.BigInteger), _column("hash"))
    op.create_table(
        "runs",
        sa.Column("id", sa.Text, primary_key=True),
        _column("status"),
        _column("started_at"),
        _column("max_cost", sa.Double, null=True),
        _column("committed", sa.Double),
        _column("plan"),
        _column("order_hash", null=True),
        _column("error", null=True),
    )
    op.create_index("runs_by_status", "runs", ["status"])
    op.create_index("labels_by_value", "labels", ["value", "kind", "question_id"])
    op.create_index("labels_by_question", "labels", ["question_id"])
    op.create_index(
        "forecasts_by_place", "forecasts", ["question_id", "forecaster_id", "contest", "snapshot"]
    )
    op.create_index("resolutions_in_order", "resolutions", ["question_id", "number"], unique=True)
    op.create_index("calls_by_question", "calls", ["question_id"])
    op.create_index("calls_by_forecast", "calls", ["forecast_id"])
    op.create_index("calls_by_run", "calls", ["run_id"])


def _create_research_tables() -> None:
    _chained("pages", _column("url"), _column("sha256"))
    _chained(
        "lookups", _column("run_id"), _link("question_id", "questions"), _column("forecast_id")
    )
    _chained(
        "states",
        _link("question_id", "questions"),
        _link("forecaster_id", "forecasters"),
        _column("forecast_id"),
        _column("purpose"),
        _column("contest"),
        _column("review_at", null=True),
    )
    _chained("signposts", _link("question_id", "questions"))
    _chained("sightings", _link("question_id", "questions"))
    op.create_table(
        "leases",
        sa.Column("question_id", sa.Text, primary_key=True),
        _column("holder"),
        _column("expires_at"),
    )
    op.create_index("lookups_by_forecast", "lookups", ["forecast_id"])
    op.create_index("states_by_forecast", "states", ["forecast_id"], unique=True)
    for table in ("states", "signposts", "sightings"):
        op.create_index(f"{table}_by_question", table, ["question_id"])


def _create_benchmark_tables() -> None:
    _chained("items", _column("round"))
    _chained("snapshots", _column("kind"))
    for table in ("questions", "items"):
        op.create_index(f"{table}_by_round", table, ["round"])


def _create_arena_tables() -> None:
    _chained("reviews", _column("subject"))
    _chained("listings", _column("platform"))
    _chained("ticks", _link("market_id", "listings"), _column("at"))
    _chained("payouts", _link("market_id", "listings"))
    _chained("cohorts", _column("venue"))
    _chained("slates", _link("cohort_id", "cohorts"))
    _chained("claims", _link("cohort_id", "cohorts"), _column("agent_id"))
    _chained(
        "attempts",
        _link("decision_id", "claims"),
        _column("cost", sa.Double, null=True),
        _column("input_tokens", sa.BigInteger),
        _column("output_tokens", sa.BigInteger),
    )
    _chained(
        "decisions",
        _link("cohort_id", "cohorts"),
        _column("agent_id"),
        _column("cost", sa.Double, null=True),
    )
    _chained(
        "trades",
        _column("agent_id"),
        _link("decision_id", "decisions"),
        _link("market_id", "listings"),
    )
    op.create_table(
        "catalog",
        sa.Column("id", sa.Text, primary_key=True),
        _column("platform"),
        _column("status"),
        _column("volume", sa.Double, null=True),
        _column("closes_at", null=True),
        _column("seen_at"),
        _column("body"),
    )
    op.create_index("reviews_by_subject", "reviews", ["subject"])
    op.create_index("ticks_in_order", "ticks", ["market_id", "at"])
    op.create_index("payouts_by_market", "payouts", ["market_id"], unique=True)
    op.create_index("attempts_by_decision", "attempts", ["decision_id"])


def _create_running_tables() -> None:
    _chained("releases", _column("family"), _column("model"))
    _chained("lineups", _column("name"))
    _chained("lineup_reviews", _column("at"))
    op.create_table(
        "slots",
        sa.Column("job", sa.Text, primary_key=True),
        _column("due_at"),
        _column("holder"),
        _column("status"),
        _column("tries", sa.Integer),
        _column("changed_at"),
    )
    op.create_table(
        "logs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *map(_column, ("at", "level", "kind", "event", "message")),
    )
    op.create_index("logs_by_time", "logs", ["at"])


def _create_server_tables() -> None:
    op.create_table(
        "paces", sa.Column("service", sa.Text, primary_key=True), _column("opens_at", sa.Double)
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text, primary_key=True),
        *map(_column, ("name", "sha256", "scope", "created_at")),
        _column("used_at", null=True),
        _column("revoked_at", null=True),
    )


def _guard_sqlite() -> None:
    def refuse(name: str, event: str, rules: dict[str, str]) -> None:
        checks = "".join(f"SELECT RAISE(ABORT, '{why}') WHERE {bad};" for why, bad in rules.items())
        op.execute(f"CREATE TRIGGER {name} BEFORE {event} BEGIN {checks} END")

    for table in CHAINED:
        refuse(f"{table}_no_update", f"UPDATE ON {table}", {APPEND_ONLY: "1"})
        refuse(f"{table}_no_delete", f"DELETE ON {table}", {APPEND_ONLY: "1"})
        # INSERT OR REPLACE deletes without firing the delete trigger.
        replaces = f"EXISTS (SELECT 1 FROM {table} WHERE id = NEW.id OR seq = NEW.seq)"
        rules = INSERT_RULES.get(table, {}) | {APPEND_ONLY: replaces}
        refuse(f"{table}_rules", f"INSERT ON {table}", rules)
    refuse("head_no_rewind", "UPDATE ON head", {APPEND_ONLY: "NEW.seq < OLD.seq"})
    refuse("head_no_delete", "DELETE ON head", {APPEND_ONLY: "1"})


def _guard_postgres() -> None:
    def refuse(name: str, event: str, rules: dict[str, str], each: str = "ROW") -> None:
        checks = "".join(
            f"IF {bad} THEN RAISE integrity_constraint_violation USING MESSAGE = '{why}'; END IF;"
            for why, bad in rules.items()
        )
        body = f"BEGIN {checks} RETURN NEW; END"
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $${body}$$")
        op.execute(
            f"CREATE TRIGGER {name} BEFORE {event} FOR EACH {each} EXECUTE FUNCTION {name}()"
        )

    always = {APPEND_ONLY: "TRUE"}
    for table in CHAINED:
        refuse(f"{table}_fixed", f"UPDATE OR DELETE OR TRUNCATE ON {table}", always, "STATEMENT")
    for table, rules in INSERT_RULES.items():
        refuse(f"{table}_rules", f"INSERT ON {table}", rules)
    refuse("head_no_rewind", "UPDATE ON head", {APPEND_ONLY: "NEW.seq < OLD.seq"})
    refuse("head_no_delete", "DELETE OR TRUNCATE ON head", always, "STATEMENT")
