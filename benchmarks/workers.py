"""One worker against three, on Postgres. From the repository: python benchmarks/workers.py

It needs micromamba, to install a Postgres of its own.
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from fleet import Fleet, reply_to
from model_server import ModelServer
from own_postgres import OwnPostgres

from oddsmith.ledger import Ledger

QUESTIONS, AT_ONCE, LATENCY, TARGET = 960, 8, 2.0, 2.7


def seconds_with(workers: int, postgres: OwnPostgres) -> float:
    """From the moment that the run is queued until it is finished. The workers are idle before."""
    url = postgres.new_database()
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(reply_to, latency=LATENCY) as server,
        Fleet(folder, server.environment() | {"ODDSMITH_DATABASE_URL": url}) as fleet,
    ):
        fleet.wait_for("worker_started", fleet.hire(workers))
        ledger = Ledger(url)
        run_id = fleet.queue(range(QUESTIONS), "-f", "m", "--concurrency", AT_ONCE)
        started = time.monotonic()
        while ledger.runs.waiting():
            time.sleep(0.1)
        seconds = time.monotonic() - started
        assert ledger.runs.status(run_id) == "finished"
        assert sum(forecast.answer is not None for forecast in ledger.forecasts()) == QUESTIONS
        assert (len(server.requests), server.most_at_once) == (QUESTIONS, workers * AT_ONCE)
        ledger.close()
    alone = QUESTIONS * LATENCY / AT_ONCE / workers
    print(f"{workers} at work: {seconds:.1f} s, of which the calls alone need {alone:.0f}")
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, OwnPostgres(folder) as postgres:
        three, one = seconds_with(3, postgres), seconds_with(1, postgres)
    gain = one / three
    print(f"{gain:.2f} times as fast (target {TARGET}: {'met' if gain >= TARGET else 'MISSED'})")
    sys.exit(gain < TARGET)


if __name__ == "__main__":
    main()
