import shutil

import pytest
from fastapi.testclient import TestClient
from scripted_team import Team
from support import missing

from oddsmith.web.app import create_app


@pytest.fixture
def team(server, monkeypatch):
    """A scripted research team. Ask for it before `library`, which reads the settings."""
    monkeypatch.setenv("AGENT_DEFAULT", "m")
    server.respond = Team()
    return server.respond


@pytest.fixture
def library(oddsmith):
    return oddsmith()


@pytest.fixture
def client(library):
    """No worker runs unless a test enters `library.working()`."""
    return TestClient(create_app(library), base_url="http://127.0.0.1")


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or missing("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(chromium):
    """A browser tab. The test fails on any console error, or any request to another host."""
    faults = []
    with chromium.new_context() as context:
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        context.route(
            lambda url: not url.startswith("http://127.0.0.1:"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        yield page
    assert faults == []
