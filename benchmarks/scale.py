"""How the commands grow from 100,000 forecasts to a million, and how fast the pages are then.

From the repository: python benchmarks/scale.py [--sizes SMALL LARGE] [--postgres URL]
It needs about 3 GB of disk, and exits with 1 if a target is missed.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, timedelta
from multiprocessing import Process
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from uuid import uuid4

import sqlalchemy as sa
from pages import SUBJECTS, environment, time_pages

#: Time may grow this much faster than the size: 12 times for ten times the forecasts.
MOST_GROWTH = 1.2
MOST_MEGABYTES, MOST_IMPORT_SECONDS, PAGE_MS = 2_000, 60, 500
QUESTION = ("question_id", "question", "source", "resolution_date", "outcome")
COLUMNS = (*QUESTION, "forecaster", "probability")
FORECASTERS = [f"model-{number}" for number in range(20)]
#: How many forecasters answer a question: one of these, eight on average.
PANELS = (4, 5, 5, 6, 7, 7, 7, 8, 8, 11, 20)


def write_forecasts(path: Path, size: int) -> None:
    """One forecaster after another, so that a question's rows are far apart."""
    dice, number = Random(0), 0
    answers: dict[str, list[tuple[tuple[str, ...], float]]] = {name: [] for name in FORECASTERS}
    while size:
        number, chance = number + 1, dice.betavariate(0.8, 1.4)
        due = date(2024, 1, 1) + timedelta(dice.randrange(700))
        one, other = dice.sample(SUBJECTS, 2)
        text = f"Will {one} no. {number} be approved, ahead of the {other}, before {due:%B %d, %Y}?"
        outcome = "" if dice.random() < 0.1 else "yes" if dice.random() < chance else "no"
        source = dice.choice(("metaculus", "metaculus", "manifold"))
        question = f"{number * 2654435761 % 2**32:08x}", text, source, str(due), outcome
        for name in dice.sample(FORECASTERS, min(size, dice.choice(PANELS))):
            answers[name].append((question, round(min(max(dice.gauss(chance, 0.15), 0), 1), 3)))
            size -= 1
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for name, theirs in answers.items():
            writer.writerows((*question, name, probability) for question, probability in theirs)


class Run(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float
    said: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.seconds:.1f} ({self.processor_seconds:.1f}) {self.megabytes:5,.0f} MB"


def run(home: Path, url: str, *words: str) -> Run:
    """A whole command, start-up included."""
    command, started = [sys.executable, "-m", "oddsmith", *words, "--json"], time.perf_counter()
    process = subprocess.Popen(
        command, env=environment(home, url), cwd=home, stdout=subprocess.PIPE
    )
    printed = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"oddsmith {' '.join(words)} failed: {printed.decode()}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    seconds = time.perf_counter() - started
    done = Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, json.loads(printed))
    print(f"{' '.join(words)}: {done}", file=sys.stderr)
    return done


@contextmanager
def empty_database(home: Path, server: str | None) -> Iterator[str]:
    if server is None:
        yield f"sqlite:///{home / uuid4().hex}.db"
        return
    name, address = f"scale_{uuid4().hex}", sa.make_url(server).set(drivername="postgresql+psycopg")
    with sa.create_engine(address, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield address.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def commands(home: Path, url: str, size: int, server: str | None) -> dict[str, Run]:
    # Apart, since a command's peak memory starts from that of the process that runs it.
    writer = Process(target=write_forecasts, args=(home / "forecasts.csv", size))
    writer.start()
    writer.join()
    lines = ["import forecasts.csv", "score", "verify", "export all.csv", "export all.jsonl"]
    runs = {line: run(home, url, *line.split()) for line in lines}
    with empty_database(home, server) as other:
        runs["import all.jsonl"] = run(home, other, "import", "all.jsonl")
    rows = (row for row in runs["score"].said["forecasters"] if row["name"] in FORECASTERS)
    assert sum(row["n"] + row["pending"] for row in rows) == size
    assert all(done.said["forecasts"] == size for line, done in runs.items() if "port" in line)
    return runs


def compare(sizes: list[int], small: dict[str, Run], large: dict[str, Run]) -> bool:
    print("Seconds, with processor time in brackets, and peak memory.")
    print(f"{'':22}{sizes[0]:>24,}{sizes[1]:>24,}{'growth':>14}")
    is_met = True
    for line, few, many in zip(small, small.values(), large.values(), strict=True):
        growth = many.seconds / few.seconds
        limits = {
            "growth": growth <= MOST_GROWTH * sizes[1] / sizes[0],
            "memory": many.megabytes < MOST_MEGABYTES,
            "time": line != "import forecasts.csv" or many.seconds < MOST_IMPORT_SECONDS,
        }
        grew = f"{growth:.1f} ({many.processor_seconds / few.processor_seconds:.1f})"
        missed = ", ".join(name for name, is_kept in limits.items() if not is_kept)
        verdict = f"MISSED: {missed}" if missed else "met"
        print(f"{line:22}{few!s:>24}{many!s:>24}{grew:>14}    {verdict}", flush=True)
        is_met &= not missed
    return is_met


def main() -> bool:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=int, default=[100_000, 1_000_000])
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make databases")
    given, runs = parser.parse_args(), []
    with ExitStack() as stack:
        for size in given.sizes:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            url = stack.enter_context(empty_database(home, given.postgres))
            runs.append(commands(home, url, size, given.postgres))
        return compare(given.sizes, *runs) & time_pages(home, url, PAGE_MS)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
