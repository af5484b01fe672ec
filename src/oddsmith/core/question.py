"""What every question has, and what each type of question must know how to do."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import model_validator

from oddsmith.core.base import Frozen, Line, Name, Probability, Prose, digest, fold, squeeze
from oddsmith.core.errors import BadInput, UnusableAnswer
from oddsmith.core.notation import read_number, read_probability
from oddsmith.core.times import Day, Instant, read_day

#: JSON in the shape that the question's type defines. Probabilities are 0 to 1.
Answer = dict[str, Any]
Outcome = bool | float | str | dict[str, bool]


class Slot(NamedTuple):
    """One value that an answer states. Prompts, schemas and readers are built from these."""

    key: str
    meaning: str
    notation: Literal["probability", "number", "date"] = "probability"
    aliases: tuple[str, ...] = ()
    required: bool = True

    @property
    def is_tail(self) -> bool:
        return not self.required and self.notation != "probability"


class Market(Frozen):
    price: Probability | None = None
    price_as_of: Instant | None = None
    creation_date: Instant | None = None
    platform: Name | None = None
    url: Line | None = None


class Resolver(Frozen):
    """Where the outcome will be read: one column of a CSV series on one date.

    A binary question compares that value with `threshold`, or with the value on `against_date`.
    Given both, it is Yes if any day from `against_date` to `date` passes the threshold.
    A date question resolves to the first day, from `against_date` to `date`, that passes.
    """

    series: Line
    column: Name | None = None
    date: Day
    comparison: Literal[">", ">=", "<", "<=", "=="] | None = None
    threshold: float | None = None
    against_date: Day | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.comparison is None) != (self.threshold is None and self.against_date is None):
            raise BadInput("a comparison and a threshold (or against_date) go together; give both")
        return self


class Question(Frozen):
    type: str
    text: Line
    criteria: Prose = ""
    background: Prose = ""
    resolution_date: Day | None = None
    unit: Name | None = None
    source: Name | None = None
    external_id: Name | None = None
    family: Name | None = None
    tags: tuple[Name, ...] = ()
    market: Market | None = None
    resolver: Resolver | None = None
    simulated: bool = False
    #: The ForecastBench round that it belongs to. There a question is put to forecasters whole,
    #: and each of its *rows* is a question too: it is those that resolve and are scored.
    round: Day | None = None
    is_row: bool = False

    #: The score that ranks forecasters on this type.
    metric: ClassVar[str] = "brier"
    #: What `pool` does.
    pooled_by: ClassVar[str] = "median"
    #: The least and the most that a slot can hold; dates by their day numbers.
    limits: ClassVar[tuple[float, float]] = (0, 1)
    #: How to write an outcome.
    outcome_format: ClassVar[str] = "a number in the question's unit"
    #: The key under which an answer lists its slots, where users name them.
    listed_under: ClassVar[str | None] = None
    #: Whether a bare list of values may stand for the slots, in their order.
    is_ordered: ClassVar[bool] = False
    #: The keys that may wrap this type's outcome in a resolution line.
    outcome_keys: ClassVar[tuple[str, ...]] = ("value",)

    @classmethod
    def complete(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Fill in from the wording what a request leaves out."""
        return fields

    @cached_property
    def id(self) -> str:
        """A hash of what decides the outcome."""
        if self.round and self.is_row:
            return row_id(self.round, self.source, self.external_id, self.resolution_date)
        terms = self.model_dump(mode="json", exclude_defaults=True, exclude=_INCIDENTAL)
        if self.round:
            terms["listing"] = self.source, self.external_id
        # Without criteria of its own, a question is decided by the listing that it came from.
        terms["criteria"] = squeeze(self.criteria) or self.external_id
        if self.resolver:  # the folder may move
            terms["resolver"]["series"] = PurePath(self.resolver.series).name
        return digest(self.type, terms)

    @property
    def event(self) -> str:
        """Questions about one event stand or fall together, so they are resampled together."""
        return self.family or digest(self.text.casefold())

    @property
    def score_unit(self) -> str | None:
        """Scores in different units are never ranked together."""
        return None

    def read(self, stated: Mapping[str, object]) -> tuple[Answer, list[str]]:
        """Turn a value for each slot into an answer, with a note of each repair made."""
        values: dict[str, Any] = {}
        for slot in self.slots():
            if stated.get(slot.key) is not None:
                values[slot.key] = self.read_slot(slot, stated[slot.key])
            elif slot.required:
                raise UnusableAnswer(f"no value is given for {slot.key}")
        repairs: list[str] = []
        return self.assemble(values, repairs), repairs

    def read_slot(self, slot: Slot, value: object) -> float | date:
        try:
            if slot.notation == "number":
                return read_number(value, self.unit)
            return read_day(value) if slot.notation == "date" else read_probability(value)
        except BadInput as error:
            raise UnusableAnswer(f"{slot.key}: {error}") from None

    def values(self, answer: Answer) -> dict[str, Any]:
        """The value of each slot that an answer fills."""
        return {s.key: answer[s.key] for s in self.slots() if s.required or s.key in answer}

    def outcome(self, value: object) -> Outcome:
        """Read what happened, bare or wrapped as in `{"resolved": true}`."""
        if isinstance(value, Mapping):
            given = {fold(str(key)): inner for key, inner in value.items()}
            found = [given[fold(key)] for key in self.outcome_keys if fold(key) in given]
            if len(found) != len(self.outcome_keys) or None in found:
                raise BadInput(f"a {self.type} outcome needs {' and '.join(self.outcome_keys)}")
            value = found if len(found) > 1 else found[0]
        return self.read_outcome(value)

    def terms(self) -> dict[str, str]:
        """What this type adds to the contract, for people and prompts."""
        return {"Unit": self.unit} if self.unit else {}

    @abstractmethod
    def slots(self) -> list[Slot]: ...

    @abstractmethod
    def assemble(self, values: dict[str, Any], repairs: list[str]) -> Answer:
        """Check the slots' values against each other, or raise `UnusableAnswer`."""

    @abstractmethod
    def pool(self, answers: Sequence[Answer]) -> Answer: ...

    @abstractmethod
    def improvise(self, draw: Callable[[], float], today: date) -> Answer:
        """A well-formed answer made from drawn probabilities, for forecasters with no judgement."""

    @abstractmethod
    def describe(self, answer: Answer) -> str: ...

    @abstractmethod
    def read_outcome(self, value: object) -> Outcome: ...

    @abstractmethod
    def score(self, answer: Answer, outcome: Any) -> dict[str, float]: ...


@lru_cache(maxsize=2**16)  # a run on every round asks for each of them several times
def row_id(round: date, source: str | None, external_id: str | None, day: date | None) -> str:
    """A benchmark row is known by its key, not by its wording, which we may not have."""
    return digest("row", str(round), source, external_id, day and str(day))


_INCIDENTAL = {"type", "background", "source", "external_id", "family", "tags", "market"}
