"""Matching labelled values to a question's slots, however they are spelled or nested."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from string import ascii_lowercase
from typing import Any

from oddsmith.core.base import fold, squeeze
from oddsmith.core.errors import BadInput, UnusableAnswer, quoted
from oddsmith.core.notation import read_number
from oddsmith.core.question import Answer, Question, Slot
from oddsmith.forecasters.percentiles import interpolated, levels_of, percentile_slots

#: A label and the value given for it, both as they were written.
Pair = tuple[str, Any]

_WRAPPERS = {
    *("answer", "finalanswer", "final", "forecast", "prediction", "result", "output"),
    *("distribution", "datedistribution", "quantiles", "percentiles"),
    *("probabilities", "probability", "options", "categories", "thresholds", "forecasts"),
}
_ENTRY_LABELS = (
    *("category", "label", "threshold", "option", "name", "outcome"),
    *("quantile", "percentile", "resolutiondate", "date"),
)
_ENTRY_VALUES = ("probability", "prob", "p", "value", "date")
_VERDICTS = {"answer", "finalanswer", "forecast", "prediction", "verdict", *_ENTRY_LABELS}
#: Figures that may stand beside a list of options without being one.
_ASIDES = {"confidence", "baserate", "prior", "total", "sum"}
_DEEPEST = 4
#: An option called by its place in the question, as in "Option_A".
_PLACE = "option {}"


def read_fields(question: Question, mapping: Mapping[str, Any]) -> tuple[Answer, list[str]]:
    """The answer in a JSON object, with a note of each repair. Other keys are passed over."""
    pairs = _pairs(question, mapping)
    if not question.listed_under:
        require_none_missed(question, pairs, [label for label, _ in pairs])
        require_own_scale(question, [str(unit) for key, unit in pairs if fold(key) == "unit"])
    answer, repairs = read_pairs(question, pairs)
    # A stored answer keeps its record of an earlier repair.
    flags = {key: True for key in answer if answer[key] is False and mapping.get(key) is True}
    return answer | flags, repairs


def states_answer(question: Question, mapping: Mapping[str, Any]) -> bool:
    """Whether an object sets out to answer, well or badly."""
    names, labels = Names(question), [label for label, _ in _pairs(question, mapping)]
    lists_options = question.listed_under and any(_wraps(*pair) for pair in mapping.items())
    lists_levels = percentile_slots(question) and len(levels_of(labels)) > 1
    return bool(lists_options or lists_levels) or any(map(names.slot, labels))


def read_pairs(question: Question, pairs: Iterable[Pair]) -> tuple[Answer, list[str]]:
    """Each slot's one value, checked by the question."""
    names, pairs = Names(question), list(pairs)
    given: dict[Slot, list[Pair]] = {}
    repairs = []
    for (label, value), slot in zip(pairs, names.slots([label for label, _ in pairs]), strict=True):
        if slot:
            given.setdefault(slot, []).append((label, value))
        elif question.listed_under and fold(label) not in _ASIDES:
            repairs += _outsider(label, value)
    values = {slot: _one_value(question, slot, found) for slot, found in given.items()}
    stated = {slot.key: value for slot, value in values.items()}
    if filled := interpolated(question, _percentiles(question, values)):
        stated |= filled
        repairs.append(f"{', '.join(filled)}: interpolated between the percentiles that it states")
    if any(names.is_place(label) for label, _ in pairs):
        repairs.append("the options were not named, so they were taken in the question's order")
    if question.listed_under and _are_bare_percentages(list(stated.values())):
        stated = {key: f"{value}%" for key, value in stated.items()}
        repairs.append("the values summed to about 100, so they were read as percentages")
    answer, made = question.read(stated)
    if len(stated) == 1 and any(_says_no(*pair) for pair in pairs):
        require_lean_to_no(*question.values(answer).values())
    return answer, repairs + made


def in_order(question: Question, values: list[Any]) -> list[Pair]:
    """Label a bare list, or give nothing if it has not one value for each slot."""
    slots = list(percentile_slots(question).values()) or question.slots()
    if len(values) != len(slots):
        slots = [slot for slot in slots if slot.required]
    if len(values) != len(slots):
        return []
    if question.listed_under and not question.is_ordered:
        return [(_PLACE.format(f"#{place}"), value) for place, value in enumerate(values, 1)]
    return [(slot.key, value) for slot, value in zip(slots, values, strict=True)]


def require_lean_to_no(probability: float) -> None:
    """Beside a verdict of no, 80% is as likely to be confidence in that verdict."""
    if probability > 0.5:
        raise UnusableAnswer("it says no, with a probability over 50%; give the probability of yes")


def require_none_missed(question: Question, pairs: list[Pair], mentions: list[str]) -> None:
    """An optional value that is spoken of, but not understood, must not pass as left out."""
    names = Names(question)
    understood = {names.slot(label) for label, _ in pairs}
    for slot in question.slots():
        # A tail that is missed stays out, where a missed probability would become 0.
        if slot.required or slot.notation != "probability" or slot in understood:
            continue
        if any(fold(name) in fold(text) for text in mentions for name in slot.aliases):
            raise UnusableAnswer(f"{slot.key} is unclear; give it by that name, like 0.1 or 10%")


def require_own_scale(question: Question, units: list[str]) -> None:
    """Figures given "in thousands" are not multiplied out, unless each says so itself."""
    asked = f"{question.unit} {question.text}".casefold()
    for scale in re.findall("thousand|million|billion|trillion", " ".join(units).casefold()):
        if scale not in asked:
            raise UnusableAnswer(f"it counts in {scale}s; use {question.unit or 'plain numbers'}")


class Names:
    """The labels by which a question's slots may be called."""

    def __init__(self, question: Question) -> None:
        self._exact = {slot.key.casefold(): slot for slot in question.slots()}
        self._levels = percentile_slots(question)
        self._loose: dict[str, set[Slot]] = {}
        self._places: set[str] = set()
        self.spellings: list[str] = []
        for place, slot in enumerate(question.slots(), 1):
            names = [slot.key, *slot.aliases]
            if question.listed_under:
                # "Option 1" fits two slots, and so neither, if the second option is called "1".
                marks = [str(place), f"#{place}", *ascii_lowercase[place - 1 : place]]
                places = [_PLACE.format(mark) for mark in marks if mark != slot.key.casefold()]
                self._places.update(map(_loosely, places))
                names += [*places, _PLACE.format(slot.key), *_short_names(slot.key)]
            else:
                names.append(f"final {slot.key}")
            self.spellings += names
            for name in names:
                self._loose.setdefault(_loosely(name), set()).add(slot)

    def slot(self, label: str) -> Slot | None:
        """None for a label that fits no slot, or several."""
        if exact := self._exact.get(squeeze(label).casefold()):
            return exact
        fitting = self._loose.get(_loosely(label), ())
        return next(iter(fitting)) if len(fitting) == 1 else None

    def slots(self, labels: list[str]) -> list[Slot | None]:
        """For the labels of one answer. A percentile that was not asked for gets a slot too."""
        found = {label: self.slot(label) for label in labels}
        if self._levels:
            for label, level in levels_of(labels).items():
                other = self._levels[50]._replace(key=f"p{level:g}", aliases=(), required=False)
                found[label] = self._levels.get(level, other)
        return [found[label] for label in labels]

    def is_place(self, label: str) -> bool:
        return _loosely(label) in self._places and label.casefold() not in self._exact


def _short_names(name: str) -> tuple[str, ...]:
    """Either part of "Ethereum (ETH)", or "(A) Leeds" without its letter."""
    parts = re.fullmatch(r"([^()]+) \(([^()]+)\)|\(?(?:[A-Za-z]\)|\d\d?[.)]) (.+)", name)
    return tuple(filter(None, parts.groups())) if parts else ()


def _percentiles(question: Question, values: Mapping[Slot, object]) -> dict[float, Any]:
    return {
        float(slot.key[1:]): question.read_slot(slot, value)
        for slot, value in values.items()
        if slot.notation != "probability" and value is not None
    }


def _loosely(label: str) -> str:
    """Looser than this would confuse 1.2k with 12k, 2+ with 2, or -1 with 1."""
    return re.sub(r"[\s_'’\"*]|(?<=[^\W\d])-(?=[^\W\d])", "", squeeze(label).casefold())


def _wraps(key: str, value: object) -> bool:
    return isinstance(value, Mapping | list) and fold(key) in _WRAPPERS


def _pairs(question: Question, mapping: Mapping[str, Any], depth: int = 0) -> list[Pair]:
    own, nested = [], []
    orders = [value for value in mapping.values() if _names_options(question, value)]
    for key, value in mapping.items():
        if not _wraps(key, value) or depth == _DEEPEST:
            own.append((key, value))
        elif isinstance(value, Mapping):
            nested += _pairs(question, value, depth + 1)
        elif any(isinstance(entry, Mapping) for entry in value):
            nested += _entries(question, value, depth + 1)
        elif question.listed_under and value not in orders:
            # A bare list is not in the question's order if the object lists another.
            keys = [slot.key for slot in question.slots()]
            nested += in_order(question, value) if all(o == keys[: len(o)] for o in orders) else []
    # Users name the options, so a key beside the list, such as "reason", is never one of them.
    return nested if nested and question.listed_under else own + nested


def _names_options(question: Question, value: object) -> bool:
    if not (question.listed_under and isinstance(value, list) and len(value) > 1):
        return False
    return all(isinstance(each, str) for each in value) and any(map(Names(question).slot, value))


def _entries(question: Question, entries: list[Any], depth: int) -> Iterator[Pair]:
    for entry in entries:
        if isinstance(entry, Mapping):
            fields = {fold(key): value for key, value in entry.items()}
            label = next((fields[key] for key in _ENTRY_LABELS if key in fields), None)
            values = [fields[key] for key in _ENTRY_VALUES if key in fields]
            if values and len(fields) > 1 and isinstance(label, str | int | float):
                yield f"{label:.15g}" if isinstance(label, float) else str(label), values[0]
            else:
                yield from _pairs(question, entry, depth)


def _one_value(question: Question, slot: Slot, found: list[Pair]) -> object:
    """A slot's own name beats its aliases, and a figure beats a word such as "yes"."""
    named = [value for label, value in found if _loosely(label) == _loosely(slot.key)]
    values = named if named and not question.listed_under else [value for _, value in found]
    if any(isinstance(value, Mapping | list) for value in values):
        raise UnusableAnswer(f"{slot.key} must be a single value")
    figures = {str(value): value for value in values if re.search(r"\d", str(value))}
    if len(figures) > 1 and len({question.read_slot(slot, value) for value in figures}) > 1:
        first, *_, last = map(quoted, figures)
        raise UnusableAnswer(f"{slot.key} is given as both {first} and {last}; give one value")
    return next(iter(figures.values()), values[0])


def _outsider(label: str, value: object) -> list[str]:
    """Mass outside the frozen set cannot be shared out without guessing."""
    mass = _figure(value)
    if mass:
        raise UnusableAnswer(f"{quoted(label)} is not one of the options; use only those listed")
    return [] if mass is None else [f"{quoted(label)} is not an option, had 0% and was dropped"]


def _are_bare_percentages(values: list[object]) -> bool:
    bare = [_figure(value) or 0 for value in values if not re.search("%|cent|pct", str(value))]
    if len(bare) == len(values):
        return 98 <= sum(bare) <= 102
    if any(bare):  # in "99%, 1" the 1 is not certainty
        raise UnusableAnswer("only some values have a percent sign; write them all the same way")
    return False


def _figure(value: object) -> float | None:
    with suppress(BadInput):
        if isinstance(value, str | int | float):
            return read_number(value, "percent")
    return None


def _says_no(label: str, value: object) -> bool:
    said = value is False or (isinstance(value, str) and fold(value) == "no")
    return said and fold(label) in _VERDICTS
