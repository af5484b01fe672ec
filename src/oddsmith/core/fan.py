"""A series' recent past and its forecast quantiles, as a forecast keeps them to be drawn."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple, Self

from pydantic import Field, ValidationError

from oddsmith.core.base import Frozen, Line


class Band(NamedTuple):
    day: date
    p10: float
    p25: float
    p50: float
    p75: float
    p90: float


class Fan(Frozen):
    name: Line
    #: Both are thinned. The bands open from the last value of the history.
    history: tuple[tuple[date, float], ...] = Field(min_length=1)
    bands: tuple[Band, ...] = Field(min_length=2)
    #: Those that the question is about.
    levels: tuple[float, ...] = ()

    @classmethod
    def within(cls, detail: Mapping[str, Any]) -> Self | None:
        """A program's own forecaster may keep anything under the same key."""
        try:
            return cls.model_validate(detail.get("fan"))
        except ValidationError:
            return None
