"""Whether the text after an answer puts another in its place.

Asking again costs little and recording a draft costs much, so a later figure is taken for a second
thought unless it is plainly about something else. Among a reply's listed reasons, where figures
abound, it is the other way round: the figure must be said of the forecast.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from oddsmith.core.errors import UnusableAnswer
from oddsmith.core.notation import NUMBER
from oddsmith.core.question import Answer, Question, Slot
from oddsmith.forecasters.fields import Names, in_order, read_pairs
from oddsmith.forecasters.percentiles import percentile_slots
from oddsmith.forecasters.prose.grammar import (
    CHANCE,
    CLAUSE,
    CONSULTED,
    DATE,
    FINAL,
    NEGATION,
    SPEAKER,
    VALUE,
    WHY,
    text_after,
)
from oddsmith.forecasters.prose.several import entries

_MOST_FIGURES = 1_000
_FIGURE = re.compile(rf"(?<![\w.,])(?!{DATE}|20\d\d\b){VALUE}")
_ROW = re.compile(r"(?<![\w.(~])[\d.]{1,9}+%?(?:(?:, ?| ?/ ?)[\d.]{0,9}\d%?){1,60}+")
_REASONS = re.compile(
    r"(?:[\w ]{0,20} )?(?:reason(?:s|ing)?|rationale|explanation|evidence|findings|factors|drivers)"
    r"[\w ]{0,30}:"
)
_ANSWERS_AGAIN = re.compile(
    rf"(?:{FINAL.pattern}|{CLAUSE}(?:probabilit(?:y|ies)|(?:updated|revised)[a-z ]{{0,20}})(?=:))"
    r"(?!(?::| is)\s(?:yes|no|[a-z ]{0,30}above)\b)",
    re.M,
)
_REVISES_IN_WORDS = re.compile(
    r"(?:ty|one|two|three|four|five|six|seven|eight|nine|te?en) per ?cent\b"
    rf"|{SPEAKER}(?:halve|double|raise|lower|swap) (?:that|this|it|these|them)\b"
)

# These are tried on the words before a figure, in its sentence or its clause.
_CLAUSE_ENDS = re.compile(r"[,;] |\b(?:so|but) ")
_COMPARES = re.compile(r"\b(?:from|than|vs\.?|versus|not|instead of|the(?: current)?|was) $")
_CORRECTS = re.compile(
    rf"(?:{CLAUSE}|\bbut )(?:actually|wait|correction|edit|on (?:reflection|second thoughts?)"
    r"|(?:make|scratch) (?:that|it)|or maybe|revis(?:ed|ing)|adjust(?:ed|ing)|updat(?:ed?|ing))\b"
    rf"|{SPEAKER}(?:revis|adjust|updat|rais|lower|shift|mov|nudg|widen|narrow|bump|cut|meant)"
)
_FORECAST = rf"(?:{CHANCE}|odds|estimate|forecast|answer|number)"
_OF_THE_FORECAST = re.compile(
    rf"(?:{SPEAKER}|\b(?:me|my|our|let's)\b)(?:(?! (?:of|that|for) \w)[^(]){{0,40}}$"
    rf"|\b(?:it|this|that|which|{_FORECAST})(?: [a-z]{{1,12}}){{0,3}} (?:to|becomes|now) $"
    rf"|^(?:overall|thus|therefore|on balance|net|(?:the )?{_FORECAST})\b[^(]{{0,12}}$"
)
_MOVES_A_PERCENTILE = re.compile(
    r"\b(?:median|percentiles?|p\d\d?|everything|distribution|these|this|it)"
    r"(?: [a-z]{1,12}){0,2} (?:ris|fall|drop|mov|shift|go|up|down|should)[a-z ]{0,12} $"
)
_BY_POINTS = re.compile(r"\b(?:by|off|adds?|subtracts?)  (?:percentage )?points?\b")
_SUPPOSES = re.compile(r"\b(?:if|unless|could|might)\b")
_REPORTS = re.compile(
    rf"^\W{{0,3}}(?:\w{{1,12}} ){{0,2}}(?<!with )(?:{CONSULTED}|confidence|total|sum|interval|range"
    r"|mean|mode|deviation|sources?)\b|\b(?:was|were|had|been|rose|fell|grew)\b|\([^)]*$|[+±]$"
)
# And these on the words after it. A figure that stands free counts no voters or days.
_STANDS_FREE = re.compile(
    rf" ?(?:$|[^\w -]|- )| (?:{WHY}|{CHANCE}|likely|yes|now|then|overall|instead|after|in|on|for"
    r"|at|here|today|once|rather|flat|that|it|is|seems|feels|looks|sounds|would|may|might|points?)\b"
)
_PREFERRED = re.compile(
    r" (?:is|seems|feels|looks|fits|(?:would|may|might) be) (?:\w{1,12}ly |much |an? )?"
    r"(?:better|closer|fairer|safer|right|my|more (?:like|accurate|realistic|reasonable"
    r"|appropriate))\w{0,2}\b(?! than \D)| instead\b(?! of)"
)


def require_unrevised(question: Question, answer: Answer, after: str) -> None:
    """`after` is the plain text that follows the answer."""
    later, figures = _Later(question, answer, after), [*islice(_figures(after), _MOST_FIGURES + 1)]
    if len(figures) > _MOST_FIGURES:
        raise UnusableAnswer(f"over {_MOST_FIGURES:,} figures follow its answer; end with it")
    if (
        _REVISES_IN_WORDS.search(after)
        or later.answers_again()
        or later.restates_otherwise()
        or any(later.revises(figure, is_reason) for figure, is_reason in figures)
    ):
        raise UnusableAnswer("what follows its answer changes it; end with one answer")


class _Later:
    def __init__(self, question: Question, answer: Answer, text: str) -> None:
        self.question, self.answer, self.text = question, answer, text
        self.values, self.slots = question.values(answer), question.slots()
        self.has_percentiles = bool(percentile_slots(question))
        self.asked = {self._read(self.slots[0], n) for n in re.findall(NUMBER, question.text)}

    def answers_again(self) -> bool:
        """Words such as "final answer" must go on to give the same one."""
        return not all(
            any(map(self._repeats, islice(_FIGURE.finditer(text_after(words)), 2)))
            for words in _ANSWERS_AGAIN.finditer(self.text)
        )

    def restates_otherwise(self) -> bool:
        """One of several values is named with another figure, or a row of figures could be all."""
        if len(self.slots) == 1:
            return False
        names = Names(self.question)
        for entry in entries(self.question, self.text):
            slot = names.slot(entry["label"])
            is_vague = entry["mark"].strip() not in (":", "=") and (
                entry["bound"] or entry["range"]
            )
            if not slot or is_vague or self.text.endswith("(", 0, entry.start()):
                continue
            if not _agree(self._read(slot, entry["value"]), self.values.get(slot.key), (2, 3)):
                return True
        for row in dict.fromkeys(_ROW.findall(self.text)):
            with suppress(UnusableAnswer):
                pairs = in_order(self.question, re.split(r" ?[,/] ?", row))
                if pairs and read_pairs(self.question, pairs)[0] != self.answer:
                    return True
        return False

    def revises(self, figure: re.Match[str], is_reason: bool) -> bool:
        before = figure.string[max(0, figure.start() - 200) : figure.start()]
        clause, after = _CLAUSE_ENDS.split(before)[-1], text_after(figure)
        if self.has_percentiles and _MOVES_A_PERCENTILE.search(before):
            return not (is_reason or _SUPPOSES.search(before))
        if _COMPARES.search(before) or self._repeats(figure):
            return False
        if _PREFERRED.match(after):
            return True
        is_supposed = _SUPPOSES.search(clause if re.search(SPEAKER, clause) else before)
        if is_supposed or not _STANDS_FREE.match(after):
            return False
        if _CORRECTS.search(before[-80:]):
            return True
        is_unexplained = not (is_reason or _REPORTS.search(clause))
        is_entry = bool(re.search(r"[:|\[] ?$", before) and re.fullmatch(r"[ |.]*", after))
        if self.has_percentiles:
            return is_entry and is_unexplained
        if not re.search(r"%|cent|(?<![\d$])0?\.\d", figure["value"]):
            return is_unexplained and (is_entry or bool(_BY_POINTS.search(clause + after)))
        if _OF_THE_FORECAST.search(clause):
            return not (is_reason and figure["bound"])
        return is_unexplained and not re.search(r"(?<!ility)(?<!chance) of $", before)

    def _repeats(self, figure: re.Match[str]) -> bool:
        """Whether it is a value of the answer, the chance of no, or a figure of the question's."""
        known = [*self.values.values(), *self.asked - {None}]
        if self.question.listed_under:
            known.append(0.0)
        elif len(self.slots) == 1 and NEGATION.search(figure.string[:1_000]):
            known.append(1 - known[0])
        bare = figure["value"].removeprefix(figure["bound"] or "").strip()
        bare = bare.split(" to ")[-1] if figure["bound"] == "from " else bare
        read = self._read(self.slots[0], bare)
        return any(_agree(read, each) for each in known)

    def _read(self, slot: Slot, value: str) -> Any:
        with suppress(UnusableAnswer):
            return self.question.read_slot(slot, value)
        return None


def _agree(read: object, own: object, figures: tuple[int, ...] = ()) -> bool:
    """The same, or the same when rounded to one of these numbers of significant figures."""
    if isinstance(read, float) and isinstance(own, float):
        return read == own or any(read == float(f"{own:.{n}g}") for n in (12, *figures))
    return read is not None and str(read) == own


def _figures(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each figure in its sentence, and whether that is among the reasons."""
    lines, under_heading = text.split("\n"), False
    for place, line in enumerate(lines, 1):
        heading = _REASONS.match(line)
        stands_out = place == len(lines) or (len(line) < 40 and not line.startswith("|"))
        is_reason = bool(heading) or (under_heading and (line.startswith("•") or not stands_out))
        under_heading |= bool(heading)
        for sentence in re.split(r"(?<=[.!?]) ", line):
            yield from ((figure, is_reason) for figure in _FIGURE.finditer(sentence))
