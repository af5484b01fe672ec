import json

import pytest
from otlp_receiver import Receiver

from oddsmith.settings import Settings
from oddsmith.telemetry import observed


@pytest.fixture
def observing():
    return lambda service="worker", **settings: observed(Settings.load(**settings), service)


@pytest.fixture
def lines(capsys):
    """Reads what has been logged since it last did. Every line must be JSON."""
    return lambda: [json.loads(line) for line in capsys.readouterr().err.splitlines()]


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as running:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", running.url)
        yield running
