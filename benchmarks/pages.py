"""Times every page on a large ledger. From the repository: python benchmarks/pages.py [FOLDER]

A folder that is named keeps the ledger, so that the next run need not build it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from random import Random
from statistics import median
from typing import Any
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

from oddsmith import Oddsmith
from oddsmith.core.kinds import load_question
from oddsmith.core.records import Forecast, Identity, Resolution
from oddsmith.core.times import now
from oddsmith.ledger import Ledger, listing
from oddsmith.reports.performance import Focus

QUESTIONS, ANSWERS_EACH, TARGET_MS, REPEATS = 25_000, 4, 300, 5
LEVELS = [{"label": str(n), "value": n, "direction": "at_least"} for n in (25, 50, 75)]
#: Each type's share of the questions, its terms and its outcomes.
TYPES: dict[str, tuple[int, dict[str, Any], list[Any]]] = {
    "binary": (70, {}, [True, False]),
    "numeric": (12, {"unit": "tonnes"}, [20.0, 45.0, 70.0]),
    "date": (4, {}, ["2026-03-01", "2026-09-01", "never"]),
    "categorical": (6, {"categories": ["North", "South"]}, ["North", "South", "Other"]),
    "thresholded": (4, {"thresholds": LEVELS}, [20.0, 60.0, 90.0]),
    "conditional": (
        4,
        {"condition": "the vote passes"},
        [{"conditionResolved": True, "outcomeResolved": came} for came in (True, False)],
    ),
}
FORECASTERS = [
    Identity(name="me", kind="person"),
    Identity(name="market", kind="baseline", track="market"),
    *(Identity(name=f"model-{number}", kind="model") for number in range(10)),
]
SUBJECTS = ("harbour", "election", "harvest", "tunnel", "merger", "league", "reactor", "tariff")


def build(ledger: Ledger) -> None:
    """Two years of questions, of which most of those that are due have resolved."""
    dice, clock = Random(0), now()
    questions, forecasts, resolutions = [], [], []
    for number in range(QUESTIONS):
        [kind] = dice.choices(list(TYPES), [share for share, _, _ in TYPES.values()])
        _, terms, outcomes = TYPES[kind]
        asked = clock - timedelta(days=730 * (1 - number / QUESTIONS))
        due = asked + timedelta(days=dice.choice((5, 20, 60, 200)))
        question = load_question(
            {
                "type": kind,
                "text": f"Question {number} about the {dice.choice(SUBJECTS)}?",
                "resolution_date": due.date(),
                "family": f"event {number // 3}",
                "source": f"source {number % 5}",
                "tags": [f"topic-{n}" for n in dice.sample(range(40), 2)],
                **terms,
            }
        )
        questions.append(question)
        for who in dice.sample(FORECASTERS, ANSWERS_EACH):
            answer = question.improvise(lambda: round(dice.uniform(0.02, 0.98), 2), asked.date())
            said: dict[str, Any] = (
                {"answer": answer} if dice.random() > 0.01 else {"error": "timed out"}
            )
            place = {"question_id": question.id, "forecaster_id": who.id, "contest": "live"}
            forecasts.append(Forecast(**place, **said, mode="live", as_of=asked, cost=0.01))
        if due < clock and dice.random() < 0.97:
            outcome = dice.choice(outcomes)
            resolutions.append(
                Resolution(question_id=question.id, outcome=outcome, resolved_at=due)
            )
    ledger.append([*listing(questions), *FORECASTERS, *forecasts, *resolutions])


def pages(library: Oddsmith) -> list[str]:
    question_id = library.questions(status="resolved", limit=1).questions[0].id
    tables = {heading.scale.type: heading.key for heading in library.performance(Focus()).headings}
    return [
        "/",
        "POST /ask",
        "/forecasts",
        "/forecasts?q=harbour",
        "/forecasts?status=resolved&tag=topic-7",
        "/forecasts?sort=text",
        "/forecasts?page=400",
        f"/forecasts/{question_id}",
        "/performance",
        "/performance?by=tag",
        "/performance?by=family",
        "/performance?a=model-1&b=model-2",
        "/performance?mode=live&tag=topic-7&days=365&by=horizon",
        f"/performance?table={tables['numeric']}&by=month",
        f"/performance?table={tables['categorical']}&a=model-1&b=coin",
        "/setup",
        "/onboarding",
        "/learn",
    ]


class Server:
    def __init__(self, url: str, pid: int) -> None:
        self._url, self._pid = url, pid
        self._open = build_opener(ProxyHandler({})).open

    def time(self, page: str) -> tuple[float, float]:
        """Milliseconds on the clock, and of the server's processor time."""
        form = b"prompt=Will+the+tunnel+open%3F" if page.startswith("POST ") else None
        started, used = time.perf_counter(), self._processor_seconds()
        with self._open(self._url + page.removeprefix("POST "), form) as reply:  # raises unless 2xx
            reply.read()
        return 1_000 * (time.perf_counter() - started), 1_000 * (self._processor_seconds() - used)

    def settle(self) -> None:
        """Wait for what it does in the background at its start."""
        used = -1.0
        while self._processor_seconds() - used > 0.1:
            used = self._processor_seconds()
            time.sleep(1)

    def _processor_seconds(self) -> float:
        """Of all its threads, to 10 ms. Only Linux tells."""
        if not (stat := Path(f"/proc/{self._pid}/stat")).exists():
            return 0.0
        user, system = stat.read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(home: Path) -> Iterator[Server]:
    """With no settings but its home."""
    environment = {"ODDSMITH_HOME": str(home), "ODDSMITH_SEARCH": "none"}
    environment |= {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    command = [sys.executable, "-m", "oddsmith", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, env=environment, cwd=home, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            printed = b""
            while not printed.rstrip().endswith(b"}"):
                printed += process.stdout.readline() or sys.exit("The server did not start.")
            yield Server(json.loads(printed)["url"], process.pid)
        finally:
            process.terminate()


def measure(home: Path) -> None:
    is_built = (home / "ledger.db").exists()
    ledger = Ledger(f"sqlite:///{home / 'ledger.db'}")
    if not is_built:
        build(ledger)
    ledger.close()
    with Oddsmith(home, database_url=f"sqlite:///{home / 'ledger.db'}") as library:
        addresses = pages(library)
        at_once = {}
        for page in ("/", "/performance"):
            with serving(home) as server:
                at_once[page] = server.time(page)[0]
        print(f"Milliseconds, with the server's processor time in brackets. Target: {TARGET_MS}.")
        print("A page's first request here comes once the server has finished its start-up work.")
        print(f"{'':56}{'first':>13}{'median':>13}{'after a write':>15}")
        with serving(home) as server:
            server.settle()
            for page in addresses:
                first = server.time(page)
                usual, written = [server.time(page) for _ in range(REPEATS)], []
                for _ in range(REPEATS):
                    library.record({"prompt": f"Will {uuid4().hex} happen?"}, 0.5)
                    written.append(server.time(page))
                figures = [
                    first,
                    *(tuple(map(median, zip(*t, strict=True))) for t in (usual, written)),
                ]
                cells = "".join(f"{f'{clock:.0f} ({used:.0f})':>13}" for clock, used in figures)
                is_met = max(clock for clock, _ in figures) <= TARGET_MS
                print(f"{page:56}{cells}    {'met' if is_met else 'MISSED'}")
    for page, clock in at_once.items():
        verdict = "met" if clock <= TARGET_MS else "MISSED"
        print(f"{page} the instant that the server starts: {clock:.0f} ({verdict})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()
        folder.mkdir(exist_ok=True)
        measure(folder)
