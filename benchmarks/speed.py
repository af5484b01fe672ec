"""Times the commands as a user runs them. From the repository: python benchmarks/speed.py"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from model_server import ModelServer
from scripted_team import QUOTE, Team

QUESTIONS, MODELS, AT_ONCE, LATENCY = 500, 5, 64, 1.0


def timed(folder: Path, *arguments: object, **variables: str) -> float:
    """Seconds from start to exit, with a new home and no settings but those given."""
    home = tempfile.mkdtemp(dir=folder)
    environment = {"ODDSMITH_HOME": home, "PYTHONPYCACHEPREFIX": str(folder / "pyc"), **variables}
    environment |= {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    command = [sys.executable, "-m", "oddsmith", *map(str, arguments)]
    started = time.perf_counter()
    subprocess.run(command, env=environment, cwd=home, check=True, capture_output=True)
    return time.perf_counter() - started


def batch(folder: Path) -> float:
    """How many times longer a batch takes than its calls alone need."""
    path = folder / "questions.jsonl"
    path.write_text("\n".join(json.dumps({"prompt": f"Will {n} ship?"}) for n in range(QUESTIONS)))
    panel = [word for number in range(MODELS) for word in ("-f", f"model-{number}")]
    with ModelServer(latency=LATENCY) as server:
        timed(folder, "ask", "Will it?", "-f", "m", **server.environment())  # compiles the code
        flags = ("--file", path, *panel, "--concurrency", AT_ONCE)
        seconds = timed(folder, "ask", *flags, **server.environment())
        assert (len(server.requests) - 1, server.most_at_once) == (QUESTIONS * MODELS, AT_ONCE)
    return seconds / (QUESTIONS * MODELS * LATENCY / AT_ONCE)


def research(folder: Path) -> tuple[float, float]:
    """A default run over its longest chain of calls: the run itself, and the whole command."""
    evidence = folder / "evidence"
    evidence.mkdir(exist_ok=True)
    for number in range(50):
        (evidence / f"{number}.md").write_text(
            f"At the harbour tunnel {QUOTE} to {number} m. " * 99
        )
    chain = 6 * LATENCY  # planner, librarian, a researcher's two steps, evaluator, reviewer
    with ModelServer(Team(complexity=3), latency=LATENCY) as server:
        flags = ("--evidence", evidence, "-f", "research:m")
        seconds = timed(
            folder, "ask", "Will the harbour tunnel open?", *flags, **server.environment()
        )
        assert len(server.requests) == 14
        return (time.monotonic() - server.requests[0].at) / chain, seconds / chain


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results = [
            ("--help, seconds", median(timed(folder, "--help") for _ in range(9)), 0.3),
            ("demo, seconds", median(timed(folder, "demo") for _ in range(3)), 10),
            (
                f"{QUESTIONS} questions × {MODELS} models, times the calls alone",
                batch(folder),
                1.25,
            ),
        ]
        run, command = map(median, zip(*(research(folder) for _ in range(3)), strict=True))
        results.append(("research from its first call, times its longest chain", run, 1.3))
        results.append(("research with start-up, times its longest chain", command, 1.3))
    for what, figure, target in results:
        print(f"{what}: {figure:.2f} (target {target}: {'met' if figure <= target else 'MISSED'})")


if __name__ == "__main__":
    main()
