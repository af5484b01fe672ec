import pytest

from oddsmith.settings import Settings


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The only folder on PATH, so that no real agent can ever be run."""
    folder = tmp_path / "programs"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    for agent in ("CODEX", "CLAUDE", "KIMI", "PI"):
        monkeypatch.delenv(f"{agent}_MODEL", raising=False)
    return folder


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Settings, from the text of `oddsmith.toml` and from variables (None unsets one)."""

    def load(toml="", **variables):
        (tmp_path / "oddsmith.toml").write_text(toml)
        for name, value in variables.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, value)
        return Settings.load()

    return load
