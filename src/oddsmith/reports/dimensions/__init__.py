"""The ways to slice a score sheet. To add one, add an entry to `registry.py`."""

from itertools import islice

from oddsmith.core.base import fold
from oddsmith.core.errors import BadInput, quoted, suggest
from oddsmith.reports.dimensions.dimension import Dimension, Slices, by_period
from oddsmith.reports.dimensions.registry import DIMENSIONS, GROUPS
from oddsmith.reports.sheet import Sheet

__all__ = [
    "DIMENSIONS",
    "GROUPS",
    "SLICE_BY",
    "Dimension",
    "Slices",
    "by_period",
    "named",
    "slices",
]

MOST_SLICES = 1_000
SLICE_BY = f"Also slice by {', '.join(GROUPS['Basics'])}, or any of `oddsmith lab dimensions`."


def named(written: str) -> str:
    """The registry's spelling of `baselineSanity`, `baseline-sanity` or `Baseline Sanity`."""
    for name in DIMENSIONS:
        if fold(name) == fold(written):
            return name
    raise BadInput(
        f"{quoted(written)} is not a dimension. {suggest(written, DIMENSIONS)} "
        "To see them all: oddsmith lab dimensions"
    )


def slices(sheet: Sheet, dimension: str) -> list[tuple[str, Sheet]]:
    found = list(islice(DIMENSIONS[named(dimension)](sheet), MOST_SLICES + 1))
    if len(found) > MOST_SLICES:
        raise BadInput(
            f"slicing by {dimension} makes more than {MOST_SLICES:,} tables. "
            "Narrow the questions first, by tag or by days."
        )
    return found
