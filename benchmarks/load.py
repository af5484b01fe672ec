"""50 clients on a real `oddsmith serve`, while a batch runs. Exits 1 on any 5xx or lost request.

From the repository: python benchmarks/load.py [--seconds 60] [--postgres URL]
The URL names a server, on which a database is made and then dropped.
"""

import argparse
import asyncio
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from random import Random
from statistics import quantiles
from typing import Any

import httpx2
import sqlalchemy as sa

from oddsmith import Oddsmith

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from model_server import ModelServer

CLIENTS, HISTORY, BATCH, CALL_SECONDS = 50, 500, 1_000, 0.5
MODELS = ["model-a", "model-b", "model-c"]
#: Each request's share. Pages go by cookie and the rest by token; `public` has neither.
MIX = {
    "GET /": 8,
    "GET /forecasts": 12,
    "GET /forecasts/{question}": 12,
    "GET /performance": 5,
    "GET /arena": 2,
    "GET /bench": 2,
    "GET /lab": 1,
    "GET /static/app.css": 5,
    "POST /ask": 3,
    "GET /performance public": 4,
    "GET /api/health public": 2,
    "GET /metrics": 1,
    "GET /api/v1/questions": 8,
    "GET /api/v1/questions/{question}": 10,
    "GET /api/v1/runs": 4,
    "GET /api/v1/runs/{batch}": 2,
    "GET /api/v1/scores": 4,
    "POST /api/v1/forecasts": 8,
    "POST /api/v1/questions/{question}/resolve": 4,
    "POST /api/v1/runs": 3,
}


def body_of(kind: str, dice: Random) -> dict[str, Any]:
    text = f"Will shipment {dice.getrandbits(48)} arrive?"
    bodies: dict[str, dict[str, Any]] = {
        "POST /ask": {"data": {"prompt": text}},
        "POST /api/v1/forecasts": {"json": {"question": {"text": text}, "answer": 0.6}},
        "POST /api/v1/questions/{question}/resolve": {"json": {"outcome": dice.random() < 0.5}},
        "POST /api/v1/runs": {"json": {"questions": [{"text": text}], "forecasters": MODELS[:1]}},
    }
    return bodies.get(kind, {})


class Crowd:
    """Each client has a connection of its own, and asks again the moment that it is answered."""

    def __init__(self, url: str, password: str, token: str, questions: list[str]) -> None:
        self._options: dict[str, Any] = {"base_url": url, "trust_env": False, "timeout": 120}
        self._options["verify"] = False  # plain HTTP, so skip loading certificates 50 times
        self._questions = questions
        self.statuses: Counter[str] = Counter()
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.faults: Counter[str] = Counter()
        self._token = {"Authorization": f"Bearer {token}"}
        with httpx2.Client(**self._options) as client:
            cookie = client.post("/login", data={"password": password}).headers["set-cookie"]
            self._cookie = {"Cookie": cookie.partition(";")[0]}
            batch = [{"text": f"Will item {number} ship?"} for number in range(BATCH)]
            order = {"questions": batch, "forecasters": MODELS}
            reply = client.post("/api/v1/runs", json=order, headers=self._token)
            self.batch = reply.raise_for_status().json()["id"]

    async def press(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        await asyncio.gather(*(self._client(Random(seed), until) for seed in range(CLIENTS)))

    async def _client(self, dice: Random, until: float) -> None:
        async with httpx2.AsyncClient(**self._options) as client:
            while (started := time.monotonic()) < until:
                [kind] = dice.choices(list(MIX), list(MIX.values()))
                method, path, *is_public = kind.split()
                key = self._token if path.startswith(("/api", "/metrics")) else self._cookie
                path = path.format(question=dice.choice(self._questions), batch=self.batch)
                try:
                    reply = await client.request(
                        method, path, headers={} if is_public else key, **body_of(kind, dice)
                    )
                    status = str(reply.status_code)
                    fault = "" if reply.is_success else " ".join(reply.text.split())[-200:]
                except httpx2.TransportError as error:
                    status, fault = "lost", repr(error)
                self.statuses[status] += 1
                self.seconds[kind].append(time.monotonic() - started)
                if not status.startswith("2"):  # a refusal would have tested nothing
                    self.faults[f"{status} {kind}: {fault}"] += 1

    def show(self) -> None:
        print(f"{'Milliseconds':44}{'n':>7}{'median':>8}{'p95':>8}{'most':>8}")
        everything = [each for own in self.seconds.values() for each in own]
        for kind, own in [*sorted(self.seconds.items()), ("All", everything)]:
            cuts = quantiles(own * 2, n=20, method="inclusive")
            figures = "".join(f"{1_000 * each:8.0f}" for each in (cuts[9], cuts[18], max(own)))
            print(f"{kind:44}{len(own):7}{figures}")
        print("Statuses:", dict(sorted(self.statuses.items())))
        for fault, count in self.faults.most_common(10):
            print(f"{count} x {fault}")


@contextmanager
def new_database(server: str) -> Iterator[str]:
    address, name = sa.make_url(server), f"load_{secrets.token_hex(6)}"
    engine = sa.create_engine(
        address.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT"
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield address.set(database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def serving(home: Path, variables: dict[str, str]) -> Iterator[str]:
    """With no settings but these. It is an error if SIGTERM does not end it in a minute."""
    kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    command = [sys.executable, "-m", "oddsmith", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, env=kept | variables, cwd=home, stdout=subprocess.PIPE) as child:
        assert child.stdout
        try:
            yield json.loads(child.stdout.readline() or sys.exit("It did not start."))["url"]
        finally:
            child.terminate()
            try:
                child.wait(60)
            finally:
                child.kill()


def measure(seconds: float, postgres: str | None) -> bool:
    with (
        tempfile.TemporaryDirectory() as home,
        new_database(postgres) if postgres else nullcontext(f"sqlite:///{home}/ledger.db") as url,
        ModelServer(latency=CALL_SECONDS) as models,
        Oddsmith(home, database_url=url) as library,
    ):
        past = [f"Did event {number} happen?" for number in range(HISTORY)]
        ids = [each.id for each in library.ask(past, ["fox", "hedgehog", "parrot"]).questions]
        for number, question_id in enumerate(ids[::2]):
            library.resolve(question_id, number % 3 == 0)
        password = secrets.token_hex(12)
        settings = {"HOME": home, "DATABASE_URL": url, "PASSWORD": password, "PUBLIC": "true"}
        settings |= {"SEARCH": "none", "LOG_LEVEL": "warning"}
        variables = {f"ODDSMITH_{name}": value for name, value in settings.items()}
        with serving(Path(home), variables | models.environment()) as address:
            crowd = Crowd(address, password, library.tokens.create("load").token, ids)
            deadline = time.monotonic() + 120
            while not models.requests and time.monotonic() < deadline:
                time.sleep(0.1)
            calls = len(models.requests)
            asyncio.run(crowd.press(seconds))
            calls, batch = len(models.requests) - calls, library.run(crowd.batch)
            print(f"\n{'Postgres' if postgres else 'SQLite'}: {CLIENTS} clients for {seconds:g} s")
            crowd.show()
            print(f"Model calls meanwhile: {calls}. The batch was then {batch.status}.", flush=True)
        print(f"It stopped on SIGTERM. Verify passes: {(is_whole := library.verify().ok)}.")
    return not crowd.faults and calls > 0 and batch.status != "failed" and is_whole


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--postgres", metavar="URL", help="Run on Postgres too.")
    given = parser.parse_args()
    databases = [None, *filter(None, [given.postgres])]
    verdicts = [measure(given.seconds, postgres) for postgres in databases]
    sys.exit(not all(verdicts))
