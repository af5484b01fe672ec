"""Unattended work: runs that were submitted, and what falls due on a schedule."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event

from oddsmith.ledger import Ledger
from oddsmith.runs import asking
from oddsmith.runs.plans import as_failure
from oddsmith.settings import Settings

RUNS_AT_ONCE = 8
POLL_SECONDS = 0.2
DUTY_SECONDS = 10

log = logging.getLogger("oddsmith")


@contextmanager
def working(
    settings: Settings,
    ledger: Ledger,
    chores: Callable[[], None] | None,
    duties: Sequence[Callable[[], None]] = (),
) -> Iterator[None]:
    """Work in the background for the block. Leaving it waits for the calls in flight; the next
    worker goes on from there, as it does after a crash. Each duty sees for itself whether it is
    due, and has a thread of its own so that a slow one holds up no other."""
    stop = Event()
    with ThreadPoolExecutor(RUNS_AT_ONCE + 2 + len(duties)) as threads, ExitStack() as ending:
        ending.callback(stop.set)
        going: dict[str, Future[None]] = {}

        def take_runs() -> None:
            for run_id in [run_id for run_id, run in going.items() if run.done()]:
                del going[run_id]
            for run_id in ledger.runs.waiting():
                if len(going) < RUNS_AT_ONCE and run_id not in going:
                    going[run_id] = threads.submit(_finish, settings, ledger, run_id, stop)

        threads.submit(_repeat, take_runs, POLL_SECONDS, settings, stop)
        if chores:
            threads.submit(_repeat, chores, 60 * settings.schedule.minutes, settings, stop)
        for duty in duties:
            threads.submit(_repeat, duty, DUTY_SECONDS, settings, stop)
        yield


def _repeat(job: Callable[[], None], seconds: float, settings: Settings, stop: Event) -> None:
    while not stop.is_set():
        try:
            job()
        except Exception as error:  # the database may be back in a moment
            log.warning("%s", as_failure(error, settings).error)
            stop.wait(5)
        stop.wait(seconds)


def _finish(settings: Settings, ledger: Ledger, run_id: str, stop: Event) -> None:
    run = ledger.runs.get(run_id)
    if stop.is_set() or ledger.presence.is_held(run.lock):
        return
    with ledger.presence.hold(run.lock):
        try:
            asking.carry_on(settings, ledger, run, None, stop)
        except Exception as error:  # or it would be tried for ever. `resume ID` tries again.
            ledger.runs.mark(run_id, "failed", as_failure(error, settings).error)
