"""`Oddsmith.lab`: batches and exports."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class LabBatches:
    _settings: Settings
    _ledger: Ledger
