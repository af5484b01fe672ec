"""Several values, each with its label or in its place: options, levels and quantiles."""

import re
from itertools import pairwise

from oddsmith.core.errors import UnusableAnswer, quoted
from oddsmith.core.notation import MULTIPLE
from oddsmith.core.question import Question
from oddsmith.forecasters.fields import Pair, require_none_missed, require_own_scale
from oddsmith.forecasters.prose.grammar import (
    CHANCE,
    CLAUSE,
    LOOKS_LIKE_A_PROBABILITY,
    ONE,
    REVISED,
    VALUE,
    WHY,
    any_of,
    plain,
    text_after,
    value_of,
)

_LEADS_IN = re.compile(
    r"(?:[\n,;:{(|/]|[.!?] |\b(?:estimate|say|give|put|think|is|are|with) ) ?"
    r"(?:(?:and|the|my|option) ){0,2}\Z"
)


def several_values(question: Question, text: str) -> list[Pair]:
    return _in_order(question, text) or _labelled(question, text)


def _labelled(question: Question, text: str) -> list[Pair]:
    labels = any_of([name for slot in question.slots() for name in (slot.key, *slot.aliases)])
    unit = re.escape(plain(question.unit or ""))
    pattern = (
        rf"(?<![\w.+-])(?P<label>{labels})(?: {unit})?(?: \([^()\n]{{1,40}}\))?"
        rf"(?P<mark> ?[:=≈|]\s?| - | \(| (?:is|at|of) | (?![\d.]{{1,9}}% {CHANCE})){VALUE}"
    )
    found: list[re.Match[str]] = []
    for match in re.finditer(pattern, text):
        start = match.start()
        before = ("\n" if start < 30 else "") + text[max(0, start - 30) : start]
        follows = found and re.fullmatch(
            rf"\)?(?: {unit})?(?: and)? ", text[found[-1].end() : start][:250]
        )
        if follows or _LEADS_IN.search(before):  # "York" is not the label in "New York: 60%"
            found.append(match)
    if not found:
        return []
    if REVISED.search(text, found[-1].end()):
        raise UnusableAnswer("it changes its answer; give each value once")
    pairs = [(match["label"], value_of(match)) for match in found]
    if question.listed_under:
        return pairs + _outsiders(text, found)
    _require_own_unit(question, found)
    require_own_scale(question, re.findall(r"(?:\bin |\()(\w++) ?[:)]", text))
    stating = (
        clause for clause in re.split(r"\n|\. ", text) if LOOKS_LIKE_A_PROBABILITY.search(clause)
    )
    require_none_missed(question, pairs, [*stating, *re.findall(r"\b(\w++) ?[:=]", text)])
    return pairs


def _in_order(question: Question, text: str) -> list[Pair]:
    """Quantiles have an order of their own, so they need no labels."""
    slots = [slot for slot in question.slots() if slot.notation != "probability"]
    every, central = [s.key for s in slots], [s.key for s in slots if s.required]
    return _listed(question, text, every) or _listed(question, text, central)


def _listed(question: Question, text: str, keys: list[str]) -> list[Pair]:
    for mark in (";", "\n", ", ", ",", " ") if keys else ():
        parts = [
            part.strip() for part in text.lstrip(":[( \n").rstrip("]). ").split(mark, len(keys))
        ]
        values, rest = parts[: len(keys)], "".join(parts[len(keys) :])
        if len(values) < len(keys) or not all(re.fullmatch(ONE, value) for value in values):
            continue
        if [value for value in values if re.search(f"(?:{MULTIPLE})s?$", value)] == values[-1:]:
            raise UnusableAnswer(f"only {quoted(values[-1])} has a multiple; write each in full")
        more = _labelled(question, rest)
        return [*zip(keys, values, strict=True), *more] if more or not rest else []
    return []


def _outsiders(text: str, found: list[re.Match[str]]) -> list[Pair]:
    """Other entries of the same list: those written alike, on its lines or next to them."""
    head = "\n".join(text[: found[0].start()].split("\n")[-2:])
    tail = "\n".join(text[found[-1].end() :].split("\n")[:2])
    gaps = [text[one.end() : other.start()] for one, other in pairwise(found)]
    marks = "|".join(sorted({re.escape(match["mark"].strip()) for match in found}))
    entry = re.compile(
        rf"{CLAUSE}(?P<label>[^\n,;:=|(]{{1,60}}?)(?<!\bwas)(?<!\bis)(?<!\bto)(?<!\bat)"
        rf"(?: ?(?:{marks}) ?)(?<![\w.]){VALUE}(?=[)| ]{{0,2}}(?:$|[,;.}}]))",
        re.M,
    )
    rest = re.sub(r"\((?!\d)[^()\n]{0,200}\)", "", "\n".join([head, *gaps, tail]))
    return [(match["label"].strip(), match["value"]) for match in entry.finditer(rest)]


def _require_own_unit(question: Question, found: list[re.Match[str]]) -> None:
    """ "3 weeks" is not 3 if the question counts days, and no conversion is guessed."""
    words = re.findall(r"\w+", f"{question.unit or question.text} {WHY} chance".casefold())
    known = {word.removesuffix("s") for word in words}
    starts = {match.start() for match in found}
    for match in found:
        word = re.match(r" ([^\W\d]{1,30})\b(?! ?[:=])", text_after(match))
        if word and match.end() + 1 not in starts and word[1].removesuffix("s") not in known:
            stated = quoted(match["value"] + word[0])
            raise UnusableAnswer(f"{stated} is not in {question.unit or 'the unit asked for'}")
