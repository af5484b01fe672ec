"""`Oddsmith.bench`: files in and out."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class BenchFiles:
    _settings: Settings
    _ledger: Ledger
