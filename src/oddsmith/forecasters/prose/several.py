"""Several values, each with its label or in its place: options, levels and percentiles."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from oddsmith.core.errors import UnusableAnswer, quoted
from oddsmith.core.notation import MULTIPLE
from oddsmith.core.question import Question
from oddsmith.forecasters.fields import (
    Names,
    Pair,
    in_order,
    require_none_missed,
    require_own_scale,
)
from oddsmith.forecasters.percentiles import BARE, NAMED, levels_of, neighbours, percentile_slots
from oddsmith.forecasters.prose.grammar import (
    CHANCE,
    CLAUSE,
    LOOKS_LIKE_A_PROBABILITY,
    ONE,
    VALUE,
    WHY,
    any_of,
    plain,
    text_after,
    value_of,
)
from oddsmith.forecasters.prose.statements import Statement, announces, lines_before

#: Entries, each a label with its value, that are written as one list.
_Run = list[re.Match[str]]

_LONGEST_ENTRY = 100
_LEADS_IN = re.compile(
    r"(?:^|[,;:{(|/•]|[.!?] | - |\(\w\) |\b(?:estimate|say|give|put|think|is|are|with|rates) ) ?"
    r"(?:(?:and|the|my) ){0,2}\Z"
)
_BARE_LIST = re.compile(
    r"(?:^|(?P<label>probabilities|answer|forecast|prediction|final)(?: \([^()\n]{1,99}\))?"
    r" ?[:=]\s?)"
    rf"(?P<bracket>[\[(]\s?)?(?P<values>(?:\d{{1,9}},){{4,8}}\d{{1,9}}|★?{ONE}(?:(?:[,;]\s?|\s)★?{ONE}){{1,60}}+)"
    r"\s?[\])]?(?=\.?$|, [a-z])",
    re.M,
)


def list_statements(question: Question, text: str) -> list[Statement]:
    """Each list that is whole, and any part of one that the text ends on."""
    names, runs = Names(question), _runs(question, text)
    lists = list(_bare_lists(question, names, text, runs))
    kept = [run for run in runs if _is_whole(question, names, run)]
    if runs and runs[-1] not in kept:
        part = runs[-1]
        is_cut_short = len(part) > 1 and _leads(part) and len(text) - part[-1].end() < 40
        if not (kept or lists) or (is_cut_short and all(s.end < part[0].start() for s in lists)):
            kept.append(part)
    labelled = [
        Statement(text, run[0].start(), run[-1].end(), partial(_pairs, question, run), _leads(run))
        for run in kept
    ]
    return sorted([*lists, *labelled], key=lambda statement: statement.start)


def entries(question: Question, text: str) -> _Run:
    """Each label of the question's that is given a value."""
    labels = any_of(Names(question).spellings)
    if percentile_slots(question):
        labels = f"{NAMED}|{labels}|(?P<bare>{BARE})(?= ?[:=|])"
    unit = re.escape(plain(question.unit or ""))
    pattern = (
        rf"(?<![\w.+-])(?P<label>{labels})(?: {unit})?(?: \((?P<note>[^()\n]{{1,60}})\))?"
        rf"(?P<mark> ?[:=≈|]\s?| - | \(| (?:is|at|of) | (?![\d.]{{1,9}}% {CHANCE})){VALUE}"
    )
    found: _Run = []
    for match in re.finditer(pattern, text):
        *above, before = lines_before(text, match.start())
        gap = text[found[-1].end() : match.start()][:250] if found else "none"
        if match.groupdict().get("bare"):
            in_list = found and found[-1]["bare"] and gap.count("\n") <= 1
            if not (in_list or re.search("percentile|quantile", "".join([*above[-1:], before]))):
                continue
        # "York" is not the label in "New York: 60%".
        if re.fullmatch(rf"\)?(?: {unit})?(?: and)? ", gap) or _LEADS_IN.search(before[-30:]):
            found.append(match)
    return found


def _runs(question: Question, text: str) -> list[_Run]:
    names, found = Names(question), entries(question, text)
    slots = dict(zip(found, names.slots([_label(names, entry) for entry in found]), strict=True))

    def without_repeats(run: _Run) -> Iterator[_Run]:
        start = 0
        for place, entry in enumerate(run):
            if any(slots[entry] == slots[earlier] for earlier in run[start:place]):
                yield run[start:place]
                start = place
        yield run[start:]

    adjoining: list[_Run] = []
    for entry in found:
        if adjoining and _continues(adjoining[-1], entry):
            adjoining[-1].append(entry)
        else:
            adjoining.append([entry])
    parts = [part for run in adjoining for part in without_repeats(run)]
    # Entries that each head a paragraph of their own are one list too.
    runs: list[_Run] = []
    for apart, group in groupby(parts, lambda run: len(run) == 1 and _leads(run)):
        alike = list(group)
        runs += [[run[0] for run in alike]] if apart else alike
    return [part for run in runs for part in without_repeats(run)]


def _continues(run: _Run, entry: re.Match[str]) -> bool:
    breaks = entry.string.count("\n", run[-1].end(), entry.start())
    return breaks == 0 or (breaks == 1 and _leads(run) and not _lead_in(entry))


def _lead_in(entry: re.Match[str]) -> str:
    """The words before it on its line, less the cells of a table."""
    before = lines_before(entry.string, entry.start())[-1]
    return "" if before.startswith("|") else re.sub(r"option[ _]?\w:?", "", before).strip("•{[ -")


def _leads(run: _Run) -> bool:
    before = _lead_in(run[0])
    return not before or (announces(re.split(r"[.!?] ", before)[-1]) and "prior" not in before)


def _label(names: Names, entry: re.Match[str]) -> str:
    """In "Option A (Leeds)" the name counts, and not the place."""
    is_named = entry["note"] and names.is_place(entry["label"]) and names.slot(entry["note"])
    return entry["note" if is_named else "label"]


def _is_whole(question: Question, names: Names, run: _Run) -> bool:
    labels = [_label(names, entry) for entry in run]
    levels = levels_of(labels).values()
    reached = [s for level, s in percentile_slots(question).items() if neighbours(level, levels)]
    return {slot for slot in question.slots() if slot.required} <= {*names.slots(labels), *reached}


def _pairs(question: Question, run: _Run) -> list[Pair]:
    names, text = Names(question), run[0].string
    pairs = [(_label(names, entry), value_of(entry)) for entry in run]
    if question.listed_under:
        return pairs + [pair for pair in _outsiders(text, run) if not names.slot(pair[0])]
    _require_own_unit(question, run)
    _require_nothing_passed_over(question, pairs, text, run[0].start(), run[-1].end())
    return pairs


def _require_nothing_passed_over(
    question: Question, pairs: list[Pair], text: str, start: int, end: int
) -> None:
    """A scale in the lines around the values, or an optional value in other words."""
    around = [*lines_before(text, start)[-3:], *text[end:].split("\n", 2)[:2]]
    notes = " ".join(line for line in around if len(line) < _LONGEST_ENTRY or line.endswith(":"))
    if not all(re.search(f"(?:{MULTIPLE})s?$", value) for _, value in pairs):
        require_own_scale(question, re.findall(r"(?<![\d.] )\b[a-z]++", notes))
    stating = filter(LOOKS_LIKE_A_PROBABILITY.search, re.split(r"\n|\. ", text))
    require_none_missed(question, pairs, [*stating, *re.findall(r"\b(\w++) ?[:=]", text[start:])])


def _bare_lists(
    question: Question, names: Names, text: str, runs: list[_Run]
) -> Iterator[Statement]:
    """One with no label must begin or end the text, and if it is of options, be in brackets."""
    following = {run[0].start(): run for run in runs}
    has_order = question.is_ordered or percentile_slots(question)
    for match in _BARE_LIST.finditer(text):
        is_at_an_end = match.start() == 0 or match.end() >= len(text) - 1
        if match["label"] or (is_at_an_end and (has_order or match["bracket"])):
            more = following.get(match.end() + 1) or following.get(match.end() + 2, [])
            more = [] if question.listed_under or _is_whole(question, names, more) else more
            end = more[-1].end() if more else match.end()
            pairs = partial(_placed, question, match, more)
            yield Statement(text, match.start(), end, pairs, is_set_out=True)


def _placed(question: Question, match: re.Match[str], more: _Run) -> list[Pair]:
    listed, keys = match["values"].replace("★", ""), [slot.key for slot in question.slots()]
    mark = next((mark for mark in (";", "\n", ", ", ",") if mark in listed), " ")
    values = [value.strip(",\n ") for value in listed.split(mark)]
    if not (pairs := in_order(question, values)):
        required = ", ".join(slot.key for slot in question.slots() if slot.required)
        raise UnusableAnswer(f"it lists {len(values)} values; give one each for {required}")
    if [value for value in values if re.search(f"(?:{MULTIPLE})s?$", value)] == values[-1:]:
        raise UnusableAnswer(f"only {quoted(values[-1])} has a multiple; write each in full")
    if question.listed_under:
        _require_own_order(keys, "\n".join(lines_before(match.string, match.start("values"))[-2:]))
        return pairs
    pairs += [(entry["label"], value_of(entry)) for entry in more]
    _require_nothing_passed_over(question, pairs, match.string, *match.span("values"))
    return pairs


def _require_own_order(keys: list[str], heading: str) -> None:
    name = any_of(keys)
    for listed in re.findall(rf"(?<!\w){name}(?: ?[,/|] ?{name})++(?!\w)", heading):
        named = re.findall(name, listed)
        if len(named) > len(keys) / 2 and named != [k for k in map(plain, keys) if k in named]:
            raise UnusableAnswer("it lists the options in another order; name each with its value")


def _outsiders(text: str, found: list[re.Match[str]]) -> list[Pair]:
    """Other entries of the same list: those written alike, on its lines or next to them."""
    head = "\n".join(lines_before(text, found[0].start())[-2:])
    tail = "\n".join(text[found[-1].end() :].split("\n", 2)[:2])
    gaps = [text[one.end() : other.start()] for one, other in pairwise(found)]
    marks = "|".join(sorted({re.escape(match["mark"].strip()) for match in found}))
    entry = re.compile(
        rf"{CLAUSE}(?P<label>[^\n,;:=|(]{{1,60}}?)(?<!\bwas)(?<!\bis)(?<!\bto)(?<!\bat)"
        rf"(?: ?(?:{marks}) ?)(?<![\w.]){VALUE}(?=[)| ]{{0,2}}(?:$|[,;.}}]))",
        re.M,
    )
    rest = re.sub(r"\((?!\d)[^()\n]{0,200}\)", "", "\n".join([head, *gaps, tail]))
    rest = "\n".join(line for line in rest.split("\n") if len(line) < _LONGEST_ENTRY)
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
