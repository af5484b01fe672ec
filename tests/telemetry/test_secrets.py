"""What must reach neither a log nor a collector."""

import json
from urllib.parse import quote, quote_plus

import pytest
import sqlalchemy as sa

from oddsmith.telemetry import event, span
from oddsmith.telemetry.scrubbing import LONGEST

SECRET = 'Zq81/é"x\\+Zq82'
ESCAPED = quote(SECRET, safe="")


@pytest.fixture
def leaving(observing, receiver, capsys):
    """Sends values every way that one can go, and gives all that left the process."""

    def leave(*values, **settings):
        with observing(**settings):
            for value in values:
                with span("call", before=value) as ended:
                    ended["error"] = value
                    failure = RuntimeError("it failed")
                    failure.__cause__ = value if isinstance(value, Exception) else OSError(value)
                    event("noted", detail=value, error=failure)
        assert len(receiver.spans) == len(values)
        sent = b"".join(body for *_, body in receiver.requests)
        return capsys.readouterr().err + sent.decode(errors="replace")

    return leave


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        *((name, SECRET) for name in ("ODDSMITH_PASSWORD", "OPENAI_API_KEY", "PGPASSWORD")),
        *((f"AWS_{n}", SECRET) for n in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")),
        ("ODDSMITH_DATABASE_URL", f"postgresql://me:{ESCAPED}@127.0.0.1/odds"),
        ("OTEL_EXPORTER_OTLP_HEADERS", f"team=a,x-key={ESCAPED}"),
        ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", f"authorization=Basic%20{ESCAPED}"),
    ],
)
def test_a_secret_in_any_spelling(leaving, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    spellings = SECRET, ESCAPED, quote(SECRET), quote_plus(SECRET), json.dumps(SECRET), repr(SECRET)
    left = leaving(*spellings, "x" * (LONGEST - 6) + SECRET)
    assert ("[redacted]" in left, "Zq8" in left) == (True, False)


def test_a_password_from_the_settings_file(leaving):
    assert "Zq8" not in leaving(SECRET, password=SECRET)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("refused: Authorization: Bearer Zq81-a-callers-token", "Bearer [redacted]"),
        ("{'cookie': 'theme=dark; session=Zq81'}", "'cookie': '[redacted]'"),
        ("404 for 'https://news.test/find?q=Zq81&n=2' today", "/find?[redacted]' today"),
        ("Is 3/4 enough? Or A/B?", "Is 3/4 enough? Or A/B?"),
    ],
)
def test_what_callers_send(leaving, text, kept):
    left = leaving(text)
    assert (kept in left, "Zq8" in left) == (True, False)


def test_a_prompt_that_the_database_quotes_back(leaving):
    engine = sa.create_engine("sqlite://", poolclass=sa.NullPool)
    with engine.connect() as connection, pytest.raises(sa.exc.OperationalError) as raised:
        connection.exec_driver_sql("INSERT INTO calls VALUES (?)", ("Will Zq81 merge?",))
    assert "Zq81" in str(raised.value)
    left = leaving(raised.value)
    assert ("no such table: calls" in left, "Zq8" in left) == (True, False)
