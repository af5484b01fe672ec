"""What backing up, restoring and moving a ledger take, in time and memory.

From the repository: python benchmarks/backups.py [--size FORECASTS] [--postgres URL]
"""

import tempfile
from argparse import ArgumentParser
from multiprocessing import Process
from pathlib import Path

from scale import Run, empty_database, run, write_forecasts


def show(name: str, done: Run, digest: str) -> None:
    assert done.said["digest"] == digest
    times = f"{done.seconds:6.1f} s ({done.processor_seconds:.1f} s of processor)"
    print(f"{name:22}{times:36}{done.megabytes:5,.0f} MB", flush=True)


def measure(home: Path, size: int, server: str | None) -> None:
    writer = Process(target=write_forecasts, args=(home / "forecasts.csv", size))
    writer.start()
    writer.join()
    ledger = f"sqlite:///{home / 'ledger.db'}"
    run(home, ledger, "import", "forecasts.csv")
    made = run(home, ledger, "backup", "backup.zip")
    megabytes = [(home / name).stat().st_size / 1e6 for name in ("ledger.db", "backup.zip")]
    print("The ledger has {:,.0f} MB, and its backup {:,.0f} MB.".format(*megabytes))
    show("backup", made, digest := made.said["digest"])
    with empty_database(home, None) as url:
        show("restore", run(home, url, "restore", "backup.zip"), digest)
    if server:
        with empty_database(home, server) as url:
            show("move", run(home, url, "move"), digest)
            show("backup of Postgres", run(home, url, "backup"), digest)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make a database")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), given.size, given.postgres)
