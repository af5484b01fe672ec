"""The worker."""

import signal
import sys
from contextlib import suppress
from threading import Event

import typer

import oddsmith
from oddsmith.cli.terminal import AsJson, print_json

app = typer.Typer()


@app.command()
def worker(as_json: AsJson = False) -> None:
    """Carry out queued runs and keep the schedule, without the web app."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with oddsmith.Oddsmith() as library:
        library.runs(limit=1)  # a ledger that cannot be opened should stop us now
        with library.working(), suppress(KeyboardInterrupt):
            print("Working. Ctrl-C stops once the calls in flight are back.", file=sys.stderr)
            Event().wait()
    if as_json:
        print_json({"stopped": True})
