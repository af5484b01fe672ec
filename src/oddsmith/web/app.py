"""The application, and the server that runs it beside a worker."""

import socket
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from threading import Thread

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp

from oddsmith.core.errors import BadInput, OddsmithError, quoted
from oddsmith.library import Oddsmith
from oddsmith.web import arena_admin, arena_api, compatible, operations, v1
from oddsmith.web.assets import serve_assets
from oddsmith.web.errors import handle_errors
from oddsmith.web.observing import observed
from oddsmith.web.pages import (
    arena,
    asking,
    bench,
    forecast,
    forecasts,
    guides,
    lab,
    performance,
    setup,
)
from oddsmith.web.safety import LARGEST_BODY, Guard, is_loopback


def create_app(library: Oddsmith, *, is_demo: bool = False) -> ASGIApp:
    app = FastAPI(
        title="Oddsmith",
        version=version("oddsmith"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # those pages load scripts from elsewhere
        redoc_url=None,
        max_body_size=LARGEST_BODY,
    )
    app.state.library, app.state.is_demo = library, is_demo
    for pages in (asking, forecasts, forecast, performance, bench, arena, lab, guides, setup):
        app.include_router(pages.router, include_in_schema=False)
    app.include_router(v1.router, prefix="/api/v1")
    app.include_router(compatible.router, prefix="/api")
    app.include_router(arena_api.router, prefix="/api", include_in_schema=False)
    app.include_router(arena_admin.router)
    app.include_router(operations.router, include_in_schema=False)
    serve_assets(app)
    handle_errors(app)
    return observed(Guard(app))


def listen(host: str, port: int) -> socket.socket:
    if not is_loopback(host):
        raise BadInput(
            f"{quoted(host)} is not a loopback address. There is no login yet, so anyone who could "
            "connect could spend your money. Use 127.0.0.1, and an SSH tunnel from elsewhere."
        )
    if not 0 <= port <= 65_535:
        raise BadInput("a port is a number from 0 to 65535")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise OddsmithError(f"port {port} cannot be used ({error.strerror}). Try --port.") from None


def serve(
    library: Oddsmith, listener: socket.socket, announce: Callable[[str], None], is_demo: bool
) -> None:
    """Until Ctrl-C or SIGTERM. Calls in flight then finish, and the next start goes on."""
    library.runs(limit=1)  # a ledger that cannot be opened should stop us now
    config = uvicorn.Config(
        create_app(library, is_demo=is_demo),
        log_level="critical",
        lifespan="off",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    host, port = listener.getsockname()[:2]
    Thread(target=_warm_up, args=[library], daemon=True).start()
    with library.working(), suppress(KeyboardInterrupt):
        announce(f"http://{f'[{host}]' if ':' in host else host}:{port}")
        uvicorn.Server(config).run([listener])


def _warm_up(library: Oddsmith) -> None:
    performance.warm_up(library)
    bench.warm_up(library)
