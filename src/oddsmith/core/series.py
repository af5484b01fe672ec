"""A time series that remembers when each value became known."""

from datetime import date, datetime
from typing import NamedTuple

from oddsmith.core.times import end_of


class Observation(NamedTuple):
    day: date
    value: float
    #: When this value was published, if later than its day. A revision is a second observation.
    published: date | None = None
    #: New shares per old share from this day on: 4 on the day of a 4-for-1 split.
    split: float = 1.0


class Series(NamedTuple):
    name: str
    observations: tuple[Observation, ...]

    def known_at(self, instant: datetime) -> "Series":
        """The latest value for each day, in order, as it stood then and in that day's shares."""
        known = [o for o in self.observations if end_of(o.published or o.day) <= instant]
        latest = {o.day: o for o in sorted(known, key=lambda o: (o.day, o.published or o.day))}
        adjusted, later_splits = [], 1.0
        for observation in reversed(latest.values()):
            adjusted.append(observation._replace(value=observation.value / later_splits, split=1.0))
            later_splits *= observation.split
        return Series(self.name, tuple(reversed(adjusted)))
