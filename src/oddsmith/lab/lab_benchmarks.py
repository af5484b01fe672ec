"""`Oddsmith.lab`: benchmarks and the gate."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class LabBenchmarks:
    _settings: Settings
    _ledger: Ledger
