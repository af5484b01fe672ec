import html
import re
import shlex
import socket
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from live_app import serving

from oddsmith.web.app import create_app


@pytest.fixture
def setup(oddsmith, monkeypatch):
    """The page and the checks behind it, under these settings."""

    def opened(toml="", **variables):
        Path("oddsmith.toml").write_text(toml)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        library = oddsmith()
        reply = TestClient(create_app(library), base_url="http://127.0.0.1").get("/setup")
        assert reply.status_code == 200
        return reply.text, {check.name: check for check in library.doctor().checks}

    return opened


def commands(page):
    return [html.unescape(text) for text in re.findall(r"<pre>(.*?)</pre>", page, re.S)]


def test_every_check_is_shown_in_its_group(setup):
    page, checks = setup('[profiles."codex:work"]\ncommand = "./absent"')
    groups = {
        "ledger": "general",
        "openai": "models",
        "panel": "panel",
        "policy": "policy",
        "profile codex:work": "profiles",
        "wikipedia": "sources",
        "webhook": "schedule",
    }
    assert {name: checks[name].group for name in groups} == groups
    for check in checks.values():
        section = page.partition(f'id="{check.group}"')[2].partition("</section>")[0]
        assert f"<strong>{check.name}</strong>" in section


@pytest.mark.parametrize("way", [0, 1])
@pytest.mark.slow
def test_following_the_commands_connects_a_model(setup, server, way):
    page, _ = setup()
    assert "connect a model" in page
    exported = dict(line.split()[1].split("=") for line in commands(page)[way].splitlines())
    exported |= server.environment()
    page, checks = setup(**exported)
    assert "No problem found" in page and checks["forecast work"].status == "ok"


def test_following_the_subscription_commands_leads_to_a_login(setup, tmp_path):
    Path("codex").touch(0o755)
    exported = dict(line.split()[1].split("=") for line in commands(setup()[0])[2].splitlines())
    page, _ = setup(PATH=str(tmp_path), **exported)
    assert re.fullmatch(r"mkdir .* CODEX_HOME=.* codex login", commands(page)[0])


def test_a_source_that_is_switched_off_is_not_shown_as_in_use(setup):
    _, checks = setup(ODDSMITH_SEARCH="gdelt")
    assert "switched off" in checks["wikipedia"].detail
    assert "switched off" not in checks["gdelt"].detail


@pytest.mark.slow
def test_the_next_steps_work_as_written(setup, server, cli):
    ask, schedule, doctor = commands(setup(AGENT_DEFAULT="m")[0])
    assert cli(*shlex.split(ask)[1:]).code == 0 and not server.requests
    cli(*shlex.split(doctor)[1:])
    assert len(server.requests) == 1
    page, checks = setup(schedule + "\nminutes = 15")
    assert "$1.00 a pass" in checks["updates"].detail and "every 15 min" in page
    assert schedule not in commands(page)


def test_problems_come_first_with_their_cure(setup):
    page, _ = setup(ODDSMITH_PANEL="claude-<b>")
    problems = page.partition('id="problems"')[2].partition("</section>")[0]
    assert "ANTHROPIC_API_KEY" in problems and "claude-&lt;b&gt;" in problems
    assert "No problem found" not in page


def test_an_unfinished_run_comes_with_commands(setup, server, oddsmith):
    run = oddsmith().submit("Will it?", "m")
    page, _ = setup()
    assert {f"oddsmith resume {run.id}", f"oddsmith cancel {run.id}"} < set(commands(page))


def test_debug_is_a_known_variable(setup):
    _, checks = setup(ODDSMITH_DEBUG="1", ODDSMITH_DEBGU="1")
    assert "ODDSMITH_DEBUG" not in checks
    assert checks["ODDSMITH_DEBGU"].fix == "Did you mean ODDSMITH_DEBUG?"


@pytest.mark.parametrize(
    ("address", "status"),
    [("", "missing"), ("http://127.0.0.1/planted", "ok"), ("planted", "problem")],
)
@pytest.mark.slow
def test_the_webhook_is_reported_without_its_address(setup, address, status):
    page, checks = setup(ODDSMITH_WEBHOOK=address)
    assert checks["webhook"].status == status and "planted" not in page


KEYED = "OPENAI ANTHROPIC XAI OPENROUTER GOOGLE VERTEX EXA TAVILY BRAVE ASKNEWS"
KEY = "planted-key-0123456789"
LONG_KEY = "planted-" * 20
OWN = """
webhook = "http://127.0.0.1/planted"
[providers.lab]
base_url = "http://me:planted@127.0.0.1/v1"
api_key_variable = "LAB_PASS"
[sources.searxng]
base_url = "http://me:planted@127.0.0.1"
"""
PLANTINGS = {
    "keys": {f"{name}_API_KEY": KEY for name in KEYED.split()},
    "broken keys": {f"{name}_API_KEY": "planted é key" for name in KEYED.split()},
    "passwords": {f"{name}_BASE_URL": "http://planted:planted@127.0.0.1" for name in KEYED.split()},
    "key in a path": {"OPENAI_BASE_URL": "http://127.0.0.1/planted/v1"},
    "key in a query": {"OPENAI_BASE_URL": "http://127.0.0.1/v1?key=planted"},
    "key for an address": {"OPENAI_BASE_URL": KEY, "EXA_BASE_URL": KEY},
    "misspelt names": {"ODDSMITH_WEBHOK": KEY, "AGENT_DEFALT": KEY, "ODDSMITH_API_KEY": KEY},
    "malformed database": {"ODDSMITH_DATABASE_URL": "postgress://me:planted@127.0.0.1/db"},
    "key for a name": dict.fromkeys(
        ["OPENAI_API_KEY", "AGENT_CRITIC", "ODDSMITH_PANEL", "ODDSMITH_SEARCH"], KEY
    ),
    "key that a message cuts short": dict.fromkeys(
        ["OPENAI_API_KEY", "AGENT_CRITIC", "AGENT_ALLOW_NATIVE_WEB"], LONG_KEY
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("planting", PLANTINGS)
def test_no_secret_is_shown(setup, planting):
    Path(".env").write_text("LAB_PASS=planted-in-a-file")
    page, checks = setup(OWN, **{"AGENT_DEFAULT": "m,lab:m"} | PLANTINGS[planting])
    assert checks["lab"].status == "ok"
    assert "planted" not in page + repr(checks)


def test_a_database_that_is_down_is_a_problem_without_its_password(setup):
    pytest.importorskip("psycopg")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://me:planted@127.0.0.1:{deaf.getsockname()[1]}/db"
        page, checks = setup(ODDSMITH_DATABASE_URL=url)
    assert checks["ledger"].status == "problem" and "planted" not in page


@pytest.mark.slow
def test_a_command_is_copied(library, tab):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    with serving(library) as address:
        tab.goto(f"{address}/setup")
        tab.get_by_role("button", name="Copy").first.click()
        tab.get_by_role("button", name="Copied").wait_for()
        assert tab.evaluate("navigator.clipboard.readText()") == tab.inner_text("pre >> nth=0")
