import pytest
from live_arena import opened


@pytest.fixture(autouse=True)
def world(home, monkeypatch):
    """For every test, so that no job can reach a real service."""
    with opened(monkeypatch) as running:
        yield running
