import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"
OURS = re.compile(r"(ODDSMITH|OPENAI|ANTHROPIC|XAI|OPENROUTER|GOOGLE|GEMINI|VERTEX|AGENT)_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a home and a working folder of its own, and none of the developer's keys."""
    for name in filter(OURS.match, list(os.environ)):
        monkeypatch.delenv(name)
    monkeypatch.setenv("ODDSMITH_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def shared():
    """Real data and recordings, which are not ours to ship."""
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared is not here")
    return SHARED
