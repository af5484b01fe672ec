import pytest
from scripted_team import Team, evidence_folder
from web_server import WebServer


@pytest.fixture
def team(server, monkeypatch):
    monkeypatch.setenv("AGENT_DEFAULT", "m")
    server.respond = Team()
    return server.respond


@pytest.fixture
def asking(team):
    """A request to research a folder of evidence."""
    return {"prompt": "Will the harbour tunnel open?", "evidence": evidence_folder()}


@pytest.fixture
def web(monkeypatch, tmp_path):
    """Every source on a loopback server, with SearXNG to search and no pace to keep."""
    with WebServer() as running:
        for name, value in running.environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("ODDSMITH_SEARCH", "searxng")
        monkeypatch.setenv("ODDSMITH_PRIVATE_HOSTS", "127.0.0.1")
        names = ("searxng", "gdelt", "tavily", "wayback", "fred", "manifold", "web")
        paces = "".join(f"[sources.{name}]\ncalls_per_minute = 1e6\n" for name in names)
        (tmp_path / "oddsmith.toml").write_text(paces)
        yield running
