"""`Oddsmith.lab`. Modules load when they are used."""

from oddsmith.lab.lab_attention import LabAttention
from oddsmith.lab.lab_batches import LabBatches
from oddsmith.lab.lab_benchmarks import LabBenchmarks
from oddsmith.lab.lab_calibration import LabCalibration
from oddsmith.ledger import Ledger
from oddsmith.settings import Settings


class Lab(LabAttention, LabCalibration, LabBenchmarks, LabBatches):
    """Each method returns what the `lab` command of the same name prints with `--json`."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger
