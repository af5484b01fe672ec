"""`Oddsmith.lab`: calibration."""

from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class LabCalibration:
    _settings: Settings
    _ledger: Ledger
