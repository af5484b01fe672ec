"""`Oddsmith.bench`: the leaderboard."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class BenchBoard:
    _settings: Settings
    _ledger: Ledger
