"""Feeding one target, and judging what comes of each input."""

import re
import signal
import socket
import sqlite3
import traceback
import warnings
from collections import Counter
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import sqlalchemy as sa
from hypothesis import HealthCheck, Phase, given, seed, settings
from pydantic_core import to_json

from fuzz.mutations import damaged
from oddsmith import Oddsmith
from oddsmith.core.errors import OddsmithError

#: Seconds of CPU after which an input counts as a hang.
PATIENCE = 5
#: The same on the clock, for a wait that uses no CPU.
LONGEST_WAIT = 60
LONGEST_MESSAGE = 1_000
_UNREADABLE = re.compile(
    r"Traceback|\w(Error|Exception)\b|<class |object at 0x|\b(Decimal|date|datetime|Path)\("
    r"|[\[{]'[^' ]+'[:,\]]|NoneType|'None'|errors\.pydantic|[\x00-\x1f\x7f-\x9f\ud800-\udfff]"
)
_CAUGHT = re.compile(rb'"error":"[^"]*\w(Error|Warning|Exception)\b[^"]*')


class Fault(BaseException):
    """Not an `Exception`, so that nothing in the product can catch it."""


class Recorded(OddsmithError):
    """A failure that the product reports in its result, and may have written down."""


class Tally(NamedTuple):
    verdicts: Counter
    #: The shortest input, by what went wrong and where.
    faults: dict[str, bytes]


def fuzz(target, inputs, random_seed=0):
    tally = Tally(Counter(), {})
    with prepared(target) as (seeds, feed):

        @seed(random_seed)
        @settings(
            max_examples=inputs,
            phases=[Phase.generate],
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(damaged(seeds, target.format))
        def run(content):
            try:
                tally.verdicts["refused" if feed(content) else "accepted"] += 1
            except (Exception, Fault) as error:
                tally.verdicts["faults"] += 1
                kind = _described(error)
                tally.faults[kind] = min(content, tally.faults.get(kind, content), key=len)

        run()
    return tally


@contextmanager
def prepared(target):
    """Its seeds, all found valid, and a function that gives an input's refusal, if any."""
    with TemporaryDirectory() as folder, chdir(folder), _cut_off(), ExitStack() as stack:
        stack.enter_context(target.around())
        home = stack.enter_context(closing(_Home(Path(folder))))
        seeds = target.seeds(home.library) if callable(target.seeds) else target.seeds
        home.keep()
        for each in seeds:
            content = each if target.format == "bytes" else each.encode()
            with suppress(() if each is seeds[0] else Recorded):  # a service's own complaint
                target.read(home.library, target.given(content))
            home.restore()

        def feed(content):
            try:
                with _impatient():
                    result = target.read(home.library, target.given(content))
                written = to_json(result, fallback=str)  # it raises on a lone surrogate
                if caught := _CAUGHT.search(written):
                    raise Fault("an exception was recorded as a failure", caught[0])
            except OddsmithError as error:
                require_readable(error)
                if not isinstance(error, Recorded) and home.has_changed():
                    raise Fault("it was refused, and yet the ledger changed") from None
                return error
            else:
                return None
            finally:
                home.restore()

        yield seeds, feed


def library_in(home):
    """With its own ledger and store, whatever the environment says."""
    url = f"sqlite:///{home / 'ledger.db'}"
    return Oddsmith(home, database_url=url, artifacts_url=str(home), search="none")


class _Home:
    """A ledger that is put back after each input, so that all of them meet the same one."""

    def __init__(self, folder):
        self._folder, self._kept = folder, sqlite3.connect(":memory:")
        (folder / "home").mkdir()
        self._file = sqlite3.connect(folder / "home/ledger.db")
        self._open()

    def keep(self):
        self._digest = self.library.verify().digest
        self._file.backup(self._kept)
        self._version = self._data_version()

    def has_changed(self):
        is_written = self._data_version() != self._version
        return is_written and self.library.verify().digest != self._digest

    def restore(self):
        if self.has_changed():
            self.library.close()
            self._kept.backup(self._file)
            self._open()
        self._version = self._data_version()

    def close(self):
        self.library.close()
        self._kept.close()
        self._file.close()

    def _open(self):
        self.library = library_in(self._folder / "home")

    def _data_version(self):
        return self._file.execute("PRAGMA data_version").fetchone()


@contextmanager
def _cut_off():
    """Nothing is fetched, whatever an input names; nor is SQLite sent what Postgres refuses."""

    def refuse(*arguments, **options):
        raise Fault("it reached for the network")

    def inspect(connection, cursor, statement, parameters, context, is_many):
        rows = parameters if is_many else [parameters]
        if any(isinstance(value, str) and "\0" in value for row in rows for value in row):
            raise Fault("a NUL was sent to the database")

    sa.event.listen(sa.Engine, "before_cursor_execute", inspect)
    try:
        with (
            patch.object(socket, "getaddrinfo", refuse),
            patch.multiple(socket.socket, connect=refuse, connect_ex=refuse),
            warnings.catch_warnings(action="error", category=RuntimeWarning),
        ):
            yield
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", inspect)


@contextmanager
def _impatient():
    def give_up(*arguments):
        raise Fault(f"it took over {PATIENCE} s of CPU, or {LONGEST_WAIT} s in all")

    before = {each: signal.signal(each, give_up) for each in (signal.SIGPROF, signal.SIGALRM)}
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    signal.setitimer(signal.ITIMER_REAL, LONGEST_WAIT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        for each, handler in before.items():
            signal.signal(each, handler)


def require_readable(error):
    """One short paragraph; or one for each file, where several were read."""
    for message in error.details.get("problems") or [str(error)]:
        if not 10 < len(message) <= LONGEST_MESSAGE:
            raise Fault(f"a message of {len(message)} characters", message[:200])
        if found := _UNREADABLE.search(message):
            raise Fault(f"a message with {found[0]!a} in it", message[:300])
    return error


def _described(error):
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "/oddsmith/" in frame.filename][-2:]
    places = (f"{frame.filename.rpartition('/oddsmith/')[2]}:{frame.lineno}" for frame in ours)
    said = ascii(error.args if isinstance(error, Fault) else str(error)[:120])
    return f"{type(error).__name__} {said} {' > '.join(places)}"
