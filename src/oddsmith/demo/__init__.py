"""A seeded, simulated world, played through the real engine in a home of its own."""

from pathlib import Path

from oddsmith.demo.world import World
from oddsmith.forecasters.offline import GlimpsingFox
from oddsmith.library import Oddsmith
from oddsmith.reports.scoreboard import Scoreboard


def demo_home(home: Path, seed: int) -> Path:
    return home / f"demo-{seed}"


def play(home: Path, seed: int) -> Scoreboard:
    """Ask, let the questions resolve themselves from the world's series, and score."""
    home.mkdir(parents=True, exist_ok=True)
    world = World(seed, home / "world.csv")
    with Oddsmith(home, database_url=f"sqlite:///{home / 'ledger.db'}", seed=seed) as oddsmith:
        oddsmith.ask(
            world.requests, ["hedgehog", GlimpsingFox(seed, world.hint), "parrot", "drunk"]
        )
        oddsmith.resolve_automatically()
        return oddsmith.score()
