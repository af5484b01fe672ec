"""The web app on a loopback port, with a worker, as `oddsmith serve` runs it."""

import threading
from contextlib import contextmanager

import uvicorn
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
