"""Times loading ForecastBench and backtesting on it: python benchmarks/rounds.py [DIR]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared" / "forecastbench"


def timed(home: str, *arguments: object) -> tuple[float, float]:
    """Seconds on the clock and of CPU, from start to exit, with no settings but the home."""
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= {"ODDSMITH_HOME": home, "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "oddsmith", "bench", *map(str, arguments)]
    started, spent = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(command, env=environment, cwd=home, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, sum(os.times()[2:4]) - spent


def main() -> None:
    folder = Path(sys.argv[1]).resolve() if sys.argv[1:] else SHARED
    if not folder.is_dir():
        print(f"Skipped: {folder} is not here. Name a clone of the datasets repository.")
        return
    steps = [
        ("load every round", ("fetch", "--from", folder), 30),
        ("load them again", ("fetch", "--from", folder), None),
        ("backtest imputed on all", ("run", "-f", "imputed", "--round", "all"), 15),
        ("backtest always-0.5 on all", ("run", "-f", "always-0.5", "--round", "all"), 15),
    ]
    if entries := sorted(folder.glob("*forecast_sets/*/*.json")):
        steps.append((f"import {len(entries)} forecast sets", ("import", *entries), None))
    with tempfile.TemporaryDirectory() as home:
        for name, arguments, target in steps:
            clock, cpu = timed(home, *arguments)
            verdict = f"{'meets' if clock < target else 'MISSES'} {target} s" if target else ""
            print(f"{name:30}{clock:6.1f} s{cpu:6.1f} s of CPU  {verdict}")


if __name__ == "__main__":
    main()
