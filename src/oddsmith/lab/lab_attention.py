"""`Oddsmith.lab`: what needs attention."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class LabAttention:
    _settings: Settings
    _ledger: Ledger
