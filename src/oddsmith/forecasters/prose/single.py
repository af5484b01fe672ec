"""A lone probability, which may have no label, and may be of something else."""

import re

from oddsmith.core.errors import UnusableAnswer, quoted
from oddsmith.core.question import Question
from oddsmith.forecasters.prose.grammar import (
    CHANCE,
    CLAUSE,
    ONE,
    REVISED,
    SPEAKER,
    VALUE,
    WHY,
    any_of,
    text_after,
    value_of,
)

#: What may follow a value that is an answer, rather than so many voters or days.
_ENDS = rf"(?= ?(?:$|[^\w ]|\w{{1,20}}:|(?:{WHY}|{CHANCE}|likely|overall|that|(?:for )?yes)\b))"
_IS = r"(?: ?[:=≈|]\s?| - | (?:is|are|at|of|would be|to be):? |\s)"
_WHOSE = r"(?:(?:so|thus|my|our|the|a|best|estimated|overall|revised|updated|adjusted|final) ){0,3}"
_SUBJECT = r"(?P<subject> ?\([^()\n]{1,20}\)| (?:of|that|for|it|this) [^\n:=%;.]{1,120}?)?"
_OWN_WORDS = (
    rf"{SPEAKER}(?:estimate|say|put|give|assign|assess|guess|forecast|predict|think|believe"
    r"|go with)"
    rf"(?: that)?(?: it's| it| this| there's| there| (?:the|a) (?:{CHANCE}|odds){_SUBJECT})?"
    rf"{_IS}{VALUE}{_ENDS}",
    r"\bmy (?!initial|first|starting|prior|previous|earlier|old|last)(?:\w{1,12} )?"
    rf"(?:{CHANCE}|estimate|forecast|answer|guess){_IS}{VALUE}{_ENDS}",
)
_IMPERSONAL = (
    rf"{CLAUSE}{_WHOSE}{CHANCE}{_SUBJECT}{_IS}{VALUE}{_ENDS}",
    rf"(?:{CLAUSE}|\b(?:there is|there's|it has|this has) ){VALUE}(?= (?:{CHANCE}|likely)\b)",
)
_VERDICT = r"(?:yes|(?:very )?(?:un)?likely|probably)"
_ALONE = (rf"(?:^|(?<=[.!?] ))(?:(?:\w{{1,12}}: )?{_VERDICT}[,.( -]{{1,3}})?{VALUE}{_ENDS}",)
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|against|fails? to|failure)\b|n't\b")
_REMARK = re.compile(rf"[.,;!?\n]| - |\((?!no\))|\b(?:{WHY})\b|\b\w{{1,20}}:")
_IN_PERCENT = re.compile(r"(?<!\d)%|\(.*(?:per ?cent|\b100\b)")
_RUNS_ON = re.compile(rf",? {ONE}(?:$|[,.)\]\n])| (?:percentage|basis|bps|per)\b")
_SUPPOSING = re.compile(r"\b(?:if|historically|usually|initially|previously|on average)\b[^.\n]*\Z")
_TOPIC = re.compile(rf" {CHANCE} (?:of|that|it|the|they)\b(.*)")
#: Words that can speak of any question's event.
_GENERIC = (
    "that this will would they then being event outcome answer question happens happening occurs "
    "occurring resolves resolving resolution true positively success before deadline date time"
)


def single_probability(question: Question, text: str, *, is_final: bool) -> list[str]:
    """The values given for a lone probability, in the most explicit way that the text uses."""
    [slot] = question.slots()
    labels = any_of([slot.key, *slot.aliases, "chance", "likelihood", "estimate", "prediction"])
    labelled = _statements(
        text,
        rf"(?:{CLAUSE}|(?<=: )){_WHOSE}{slot.key}{_SUBJECT} ?[:=]\s?{VALUE}"
        rf"(?:{_ENDS}|(?<=[%.])(?! of )|(?<=\.\d)|(?<=\.\d\d))",
        rf"{CLAUSE}{_WHOSE}{labels}(?P<subject> ?\([^()\n]{{1,20}}\))?{_IS}{VALUE}{_ENDS}",
    )
    own = _statements(text, *_OWN_WORDS)
    found = labelled or own or _statements(text, *_IMPERSONAL)
    if not found:
        found = _statements(text, *_ALONE)
        found = [s for s in found if s.start() == 0 or not s["value"].isdigit()]
        if found:  # with nothing to mark it out, any other percentage is a rival
            found += re.finditer(rf"(?<![\w.,]){VALUE}(?<=%)", text)
    if not found:
        return []
    if not (affirmed := [statement for statement in found if not _is_for_no(statement)]):
        raise UnusableAnswer("it gives the probability of no; give the probability of yes")
    if all(_is_about_something_else(question, statement) for statement in affirmed):
        raise UnusableAnswer("it may be the probability of something else; give that of yes")
    if not is_final:  # second thoughts make a statement a draft
        end = affirmed[0].end()
        affirmed += [s for s in own if s.start() >= end and not _is_for_no(s)]
        affirmed += REVISED.finditer(text, end)
    return list(map(_probability, affirmed))


def _probability(statement: re.Match[str]) -> str:
    value, after = value_of(statement), text_after(statement)
    may_start_a_list = value == "1" and re.match(r"[.)] \w", after)
    may_be_percent = _IN_PERCENT.search(_subject(statement)) and value[-1].isdigit()
    if may_start_a_list or may_be_percent or _RUNS_ON.match(after):
        raise UnusableAnswer(f"{quoted(value)} is unclear here; give one value, like 0.35 or 35%")
    return value


def _statements(text: str, *patterns: str) -> list[re.Match[str]]:
    found = (match for pattern in patterns for match in re.finditer(pattern, text, re.M))
    return sorted(found, key=re.Match.start)


def _subject(statement: re.Match[str]) -> str:
    return statement.groupdict().get("subject") or ""


def _is_for_no(statement: re.Match[str]) -> bool:
    return bool(_NEGATION.search(f"{_subject(statement)} {_rest_of_clause(statement)}"))


def _is_about_something_else(question: Question, statement: re.Match[str]) -> bool:
    """An 80% chance "of a delay", or "if it rains", is not the chance that a tunnel opens."""
    before = statement.string[max(0, statement.start() - 100) : statement.start()]
    if ":" not in statement[0] and _SUPPOSING.search(before):
        return True
    topic = _TOPIC.match(_rest_of_clause(statement))
    stems = _stems(topic[1] if topic else _subject(statement)) - _stems(_GENERIC)
    return len(stems - _stems(question.text)) > len(stems) / 2


def _stems(text: str) -> set[str]:
    return set(re.findall(r"\b[^\W\d]{4}", text.casefold()))


def _rest_of_clause(statement: re.Match[str]) -> str:
    return _REMARK.split(text_after(statement), maxsplit=1)[0]
