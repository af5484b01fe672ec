"""The web app on a loopback port, with a worker, as `oddsmith serve` runs it."""

import threading
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from fastapi.testclient import TestClient
from support import wait_until

from oddsmith.web.app import create_app, listen


@contextmanager
def serving(library, **options):
    """Yields its address."""
    config = uvicorn.Config(
        create_app(library, **options),
        log_level="warning",
        lifespan="off",
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    with listen("127.0.0.1", 0) as listener, library.working(on_schedule=False):
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def inner_app(app):
    """Found through the wrappers by a request, so that their nesting is nobody's business."""
    seen = []

    async def spy(scope, receive, send):
        await app(scope, receive, send)
        seen.append(scope["app"])

    TestClient(spy, "http://127.0.0.1").get("/static/icon.svg")
    assert isinstance(seen[0], FastAPI)
    return seen[0]
