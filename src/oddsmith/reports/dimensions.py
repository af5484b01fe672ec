"""The ways to slice a score sheet. To add one, add an entry to `DIMENSIONS`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from oddsmith.core.errors import BadInput
from oddsmith.ledger.scorable import MODES, Column, numbered
from oddsmith.reports.sheet import DAY, Sheet, one_of

#: Each slice's name and entries, in the order to show them. Slices may overlap.
Slices = Iterator[tuple[str, Sheet]]

MOST_SLICES = 1_000


def by_word(sheet: Sheet, words: Column, absent: str = "unknown") -> Slices:
    distinct, positions = numbered(words)
    names, ranks = np.unique([word or absent for word in distinct], return_inverse=True)
    return ((str(names[rank]), part) for rank, part in sheet.split(ranks[positions]))


def by_band(sheet: Sheet, values: Column, cuts: Sequence[float], unit: str) -> Slices:
    """A value on a cut point falls in the band above it."""
    between = [f"{low:g} to {high:g} {unit}" for low, high in pairwise(cuts)]
    names = [f"under {cuts[0]:g} {unit}", *between, f"{cuts[-1]:g} {unit} or more", "unknown"]
    bands = np.where(np.isnan(values), len(names) - 1, np.digitize(values, cuts))
    return ((names[band], part) for band, part in sheet.split(bands))


def by_period(sheet: Sheet, unit: str) -> Slices:
    periods = sheet.questions["resolved_at"].astype(f"M8[{unit}]")[sheet["question"]]
    for period, part in sheet.split(periods):
        yield "unresolved" if np.isnat(period) else str(period), part


def _by_round(sheet: Sheet) -> Slices:
    for due, part in sheet.split(sheet["round"]):
        yield "no round" if np.isnat(due) else str(due), part


def _by_tag(sheet: Sheet) -> Slices:
    present = np.isin(sheet.tags["question"], sheet["question"])
    questions, (tags, positions) = (
        sheet.tags["question"][present],
        numbered(sheet.tags["tag"][present]),
    )
    for position, tag in sorted(enumerate(tags), key=lambda pair: pair[1]):
        yield tag, sheet.on_questions(questions[positions == position])
    if untagged := sheet.where(~np.isin(sheet["question"], sheet.tags["question"])):
        yield "untagged", untagged


def _horizon(sheet: Sheet) -> Column:
    """Days from the forecast to the question's resolution date, or without one, its resolution."""
    due = sheet["resolution_date"]
    end = np.where(np.isnat(due), sheet["resolved_at"].astype("M8[D]"), due)
    days: Column = (end - sheet["as_of"].astype("M8[D]")) / DAY
    return days


DIMENSIONS: dict[str, Callable[[Sheet], Slices]] = {
    "forecaster": lambda sheet: by_word(sheet, sheet.of_forecaster("name")),
    "type": lambda sheet: by_word(sheet, sheet["type"]),
    "mode": lambda sheet: ((MODES[mode], part) for mode, part in sheet.split(sheet["mode"])),
    "track": lambda sheet: by_word(sheet, sheet.of_forecaster("track")),
    "source": lambda sheet: by_word(sheet, sheet["source"], absent="no source"),
    "family": lambda sheet: by_word(sheet, sheet["event"]),
    "round": _by_round,
    "tag": _by_tag,
    "horizon": lambda sheet: by_band(sheet, _horizon(sheet), (7, 30, 180, 730), "days"),
    "month": lambda sheet: by_period(sheet, "M"),
    "year": lambda sheet: by_period(sheet, "Y"),
}


def slices(sheet: Sheet, dimension: str) -> list[tuple[str, Sheet]]:
    one_of(tuple(DIMENSIONS), dimension, "dimension")
    found = list(islice(DIMENSIONS[dimension](sheet), MOST_SLICES + 1))
    if len(found) > MOST_SLICES:
        raise BadInput(
            f"slicing by {dimension} makes more than {MOST_SLICES:,} tables. "
            "Narrow the questions first, by tag or by days."
        )
    return found
