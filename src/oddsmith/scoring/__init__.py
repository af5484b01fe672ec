"""The mathematics of many forecasts. Outcomes come first, then forecasts; nothing here does I/O."""

from oddsmith.scoring.binary import (
    Bin,
    Calibration,
    Murphy,
    brier_index,
    brier_scores,
    calibration,
    log_scores,
    overconfidence,
)
from oddsmith.scoring.intervals import FEWEST_FAMILIES, Estimate, clustered_mean, more_questions

__all__ = [
    "FEWEST_FAMILIES",
    "Bin",
    "Calibration",
    "Estimate",
    "Murphy",
    "brier_index",
    "brier_scores",
    "calibration",
    "clustered_mean",
    "log_scores",
    "more_questions",
    "overconfidence",
]
