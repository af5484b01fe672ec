"""Answers in the shape that a platform takes them. The limits here are Metaculus's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oddsmith.core.errors import BadInput
from oddsmith.core.rules import QUANTILES

#: The least probability of an option, or of the far side of an open bound.
FLOOR = 0.001
MOST_STEPS = 10_000
# Steps are checked after rounding to nine places, so they are counted in whole billionths.
_WHOLE = 10**9
_NUDGE = 1e-9


@dataclass(frozen=True)
class Grid:
    """A range in `steps` steps: even ones, or with a `zero_point`, even in log(value - zero).

    A count from 0 to 7 is `Grid(-0.5, 7.5, steps=8)`. Dates are Unix seconds.
    """

    low: float
    high: float
    zero_point: float | None = None
    steps: int = 200
    #: Whether the outcome can lie beyond that end.
    open_low: bool = False
    open_high: bool = False

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low < math.inf:
            raise BadInput("a grid needs a finite low end and a larger high end")
        zero = self.zero_point
        if zero is not None and (self.low <= zero <= self.high or not math.isfinite(zero)):
            raise BadInput("the zero point of a log scale must be a number outside the range")
        if not 1 <= self.steps <= MOST_STEPS:
            raise BadInput(f"a grid has 1 to {MOST_STEPS:,} steps, not {self.steps}")

    def points(self) -> list[float]:
        """The `steps` + 1 values. From 1 to 10,000 with zero point 0, the middle one is 100."""
        zero, count = self.zero_point, self.steps + 1
        if zero is None:
            points = np.linspace(self.low, self.high, count)
        else:
            points = zero + np.geomspace(self.low - zero, self.high - zero, count)
        return list(map(float, points))

    def cdf(self, quantiles: Sequence[float]) -> list[float]:
        """The chance of at most each point, from p10, p25, p50, p75 and p90.

        Straight lines join the quantiles, a tie is a jump, and the tails are exponential. Each
        step then rises by at least 0.01 / steps and at most 40 / steps. A closed end is exactly
        0 or 1, and an open one leaves at least `FLOOR` beyond it.
        """
        if len(quantiles) != len(QUANTILES) or not all(map(math.isfinite, quantiles)):
            raise BadInput("give five finite quantiles: p10, p25, p50, p75 and p90")
        if list(quantiles) != sorted(quantiles):
            raise BadInput("the quantiles cross; each must be at least the one before it")
        # A jump on a point belongs to the step that ends there, and on the low end to the first.
        positions = np.linspace(0, 1, self.steps + 1) + _NUDGE
        positions[0] = -_NUDGE
        curve = _curve(positions, [self._position(value) for value in quantiles])
        curve[0] = curve[0] if self.open_low else 0
        curve[-1] = curve[-1] if self.open_high else 1

        # One billionth inside each limit, so that the platform's own arithmetic cannot cross it.
        least = math.ceil(0.01 * _WHOLE / self.steps) + 1
        most = math.floor(40 * _WHOLE / self.steps) - 1
        below, above = (round(FLOOR * _WHOLE) * end for end in (self.open_low, self.open_high))
        spare = _WHOLE - below - above - least * self.steps
        counted = np.rint(curve * spare).astype(np.int64)
        rises = _spilled(np.diff(counted) + least, most)
        return [int(total) / _WHOLE for total in np.cumsum([below + counted[0], *rises])]

    def _position(self, value: float) -> float:
        """0 at the low end and 1 at the high end. Beyond ten ranges away, all is equally far."""
        if (zero := self.zero_point) is None:
            position = (value - self.low) / (self.high - self.low)
        else:
            ratio = max((value - zero) / (self.low - zero), math.ulp(0))  # a log has no other side
            position = math.log(ratio) / math.log((self.high - zero) / (self.low - zero))
        return min(max(position, -10), 11)


def floored(probabilities: Mapping[str, float], floor: float = FLOOR) -> dict[str, float]:
    """Raise every option to `floor`, at the cost of the others, so that the sum is still 1."""
    chances = probabilities.values()
    if len(chances) < 2 or min(chances) < 0 or not math.isclose(sum(chances), 1, abs_tol=1e-6):
        raise BadInput("give two or more options whose probabilities sum to 1")
    if not 0 <= floor * len(chances) < 0.999:
        raise BadInput(f"{len(chances)} options cannot all have {floor}; choose a lower floor")
    surplus = {option: max(chance - floor, 0) for option, chance in probabilities.items()}
    scale = (1 - floor * len(chances)) / sum(surplus.values())
    return {option: min(floor + extra * scale, 1 - floor) for option, extra in surplus.items()}


def _curve(positions: NDArray[np.float64], knots: list[float]) -> NDArray[np.float64]:
    levels = list(QUANTILES.values())
    tail, shoulder = levels[0], levels[1] - levels[0]

    def beyond(distance: NDArray[np.float64], neighbour: float) -> NDArray[np.float64]:
        """The tail starts at the density of the stretch next to it."""
        scale = max(neighbour * tail / shoulder, _NUDGE / 100)
        return tail * np.exp(-np.abs(distance) / scale)

    return np.select(
        [positions < knots[0], positions > knots[-1]],
        [
            beyond(positions - knots[0], knots[1] - knots[0]),
            1 - beyond(positions - knots[-1], knots[-1] - knots[-2]),
        ],
        np.interp(positions, knots, levels),
    )


def _spilled(rises: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """Pour what a step cannot hold into the nearest steps with room, so a peak stays in place."""
    held = np.minimum(rises, most)
    for full in np.flatnonzero(rises > most):
        nearest = np.argsort(np.abs(np.arange(len(rises)) - full), kind="stable")
        poured = np.minimum(np.cumsum(most - held[nearest]), rises[full] - most)
        held[nearest] += np.diff(poured, prepend=0)
    return held
