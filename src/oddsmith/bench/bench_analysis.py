"""`Oddsmith.bench`: looking into runs."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class BenchAnalysis:
    _settings: Settings
    _ledger: Ledger
