"""What numeric and date answers share: five quantiles that never fall."""

from collections.abc import Mapping
from itertools import pairwise
from statistics import NormalDist
from typing import Any, Literal

from oddsmith.core.errors import UnusableAnswer
from oddsmith.core.question import Slot
from oddsmith.core.rules import QUANTILES


def quantile_slots(notation: Literal["number", "date"], meaning: str) -> list[Slot]:
    """`meaning` has a `{}` where the chance goes."""
    slots = []
    for key, level in QUANTILES.items():
        aliases = [f"q{key[1:]}", f"{key[1:]}th percentile", f"percentile {key[1:]}"]
        aliases += ["median"] if level == 0.5 else []
        slots.append(Slot(key, meaning.format(f"{level:.0%}"), notation, tuple(aliases)))
    return slots


def require_rising(values: Mapping[str, Any]) -> None:
    """Crossed quantiles show confusion, which sorting would hide. Ties are fine."""
    for lower, upper in pairwise(QUANTILES):
        if values[lower] > values[upper]:
            raise UnusableAnswer(
                f"the quantiles cross: {lower} is {values[lower]} but {upper} is {values[upper]}"
            )


def shares_around(centre: float) -> list[float]:
    """Five rising shares of a range; the nearer `centre` is to an end, the tighter they are."""
    spread = 0.75 * min(centre, 1 - centre)
    return [centre + spread * NormalDist().inv_cdf(level) for level in QUANTILES.values()]
