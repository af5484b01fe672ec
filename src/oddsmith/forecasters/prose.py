"""Finding the values that plain text states as its answer. A number merely in it is not one.

Every repeat in these patterns is bounded or possessive, so reading takes linear time.
"""

import re
from itertools import pairwise

from oddsmith.core.base import squeeze
from oddsmith.core.errors import UnusableAnswer, quoted
from oddsmith.core.notation import MULTIPLE
from oddsmith.core.question import Question
from oddsmith.core.wording import MONTH
from oddsmith.forecasters.fields import (
    Pair,
    require_lean_to_no,
    require_none_missed,
    require_own_scale,
)

#: Far more than a reply needs, and few enough that the worst text is read at once.
LONGEST_PROSE = 100_000
#: Marks what comes after it as the answer, and what came before as a draft.
FINAL = re.compile(
    r"\bfinal(?:[ _](?:answer|probabilit(?:y|ies)|forecast|estimate|prediction|distribution)s?"
    r"(?=[*\"' ]{0,4}(?:[:=\n\d–—-]|(?:is|are|of|that)\b))|(?=\**:))",
    re.I,
)

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    r"\d{4}[-/]\d\d?[-/]\d\d?(?:t[\d:.]{5,15}z?)?|\d\d?[/.-]\d\d?[/.-](?:\d{4}|\d\d)\b"
    rf"|(?:{_DAY} {MONTH}|{MONTH} {_DAY}),? \d{{4}}"
)
_NUMBER = (
    r"[-+]?[$€£¥]?-?\.?\d(?:[.,']?\d| \d{3}\b(?!\S{0,9} ?[:=])){0,60}(?:e[-+]?\d{1,3})?"
    rf"(?: ?(?:{MULTIPLE})s?\b)?(?: ?%| per ?cent\b| ?pct\b)?"
)
_ONE = rf"(?>{_DATE}|{_NUMBER}|-?(?:nan|inf|infinity|null)\b)"
_HEDGE = r"(?:(?:an?|about|around|roughly|approx(?:imately|\.)?|maybe|perhaps|only) |[~≈] ?){0,3}"
_BOUND = r"between|from|over|under|above|below|at (?:least|most)|(?:less|more) than|up to|[<>≤≥]=?"
_JOIN = (
    r" ?(?:[-~/±:…^×x*·]|\+/?-|\.\.\.?) ?|,? (?:to|or|and) |, (?=maybe|perhaps)"
    r"|(?<!%)(?: chances?)? (?:in|out of) "
)
_QUALIFIER = r"\+(?![\w/-])| ?‰| (?:or (?:more|less|higher|lower)|at (?:most|least|best))\b"
_VALUE = (
    rf"{_HEDGE}(?P<value>(?P<bound>(?:{_BOUND}) ?)?{_ONE}"
    rf"(?P<range>{_QUALIFIER}|(?:{_JOIN}){_HEDGE}{_ONE}(?!\+? ?[:=]))?+)(?!\w)"
)
_CHANCE = r"(?:probability|chances?|likelihood)"
_WHY = r"because|since|as|given|but|and|so|though|based|due|with|considering"
#: What may follow a value that is an answer, rather than so many voters or days.
_ENDS = rf"(?= ?(?:$|[^\w ]|\w{{1,20}}:|(?:{_WHY}|{_CHANCE}|likely|overall|that|(?:for )?yes)\b))"
_IS = r"(?: ?[:=≈|]\s?| - | (?:is|are|at|of|would be|to be):? |\s)"
_CLAUSE = r"(?:^|(?<=[,;{|])|(?<=[.!?] )|(?<=\()(?!p\b)) ?"
_WHOSE = r"(?:(?:so|thus|my|our|the|a|best|estimated|overall|revised|updated|adjusted|final) ){0,3}"
_SUBJECT = r"(?P<subject> ?\([^()\n]{1,20}\)| (?:of|that|for|it|this) [^\n:=%;.]{1,120}?)?"
_I = r"\b(?:i|we)(?:'d|'ll| would| will)? (?:\w{1,12}ly |now |therefore )?"
_REVISING = (
    rf"(?:{_CLAUSE}|\bbut )(?:actually|wait|correction|on (?:reflection|second thoughts?)"
    r"|make (?:that|it)|or maybe|revising|adjusting)\b"
    rf"|{_I}(?:revise|adjust|update|raise|lower|meant)\b"
)
_REVISED = re.compile(rf"(?:{_REVISING})[^.\n]{{0,60}}?(?<!\w){_VALUE}", re.M)
_OWN_WORDS = (
    rf"{_I}(?:estimate|say|put|give|assign|assess|guess|forecast|predict|think|believe|go with)"
    rf"(?: that)?(?: it's| it| this| there's| there| (?:the|a) (?:{_CHANCE}|odds){_SUBJECT})?"
    rf"{_IS}{_VALUE}{_ENDS}",
    r"\bmy (?!initial|first|starting|prior|previous|earlier|old|last)(?:\w{1,12} )?"
    rf"(?:{_CHANCE}|estimate|forecast|answer|guess){_IS}{_VALUE}{_ENDS}",
)
_IMPERSONAL = (
    rf"{_CLAUSE}{_WHOSE}{_CHANCE}{_SUBJECT}{_IS}{_VALUE}{_ENDS}",
    rf"(?:{_CLAUSE}|\b(?:there is|there's|it has|this has) ){_VALUE}(?= (?:{_CHANCE}|likely)\b)",
)
_VERDICT = r"(?:yes|(?:very )?(?:un)?likely|probably)"
_ALONE = (rf"(?:^|(?<=[.!?] ))(?:(?:\w{{1,12}}: )?{_VERDICT}[,.( -]{{1,3}})?{_VALUE}{_ENDS}",)
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|against|fails? to|failure)\b|n't\b")
_REMARK = re.compile(rf"[.,;!?\n]| - |\((?!no\))|\b(?:{_WHY})\b|\b\w{{1,20}}:")
_SAYS_NO = re.compile(
    r"(?:^|\b(?:answer|verdict|prediction|forecast)(?::| is) )"
    r"(?:no|(?:very )?unlikely|probably not) ?(?:$|\W\W|\()",
    re.M,
)
_LOOKS_LIKE_A_PROBABILITY = re.compile(r"%|\bper ?cent\b|\.\d")
_IN_PERCENT = re.compile(r"(?<!\d)%|\(.*(?:per ?cent|\b100\b)")
_RUNS_ON = re.compile(rf",? {_ONE}(?:$|[,.)\]\n])| (?:percentage|basis|bps|per)\b")
_SUPPOSING = re.compile(r"\b(?:if|historically|usually|initially|previously|on average)\b[^.\n]*\Z")
_TOPIC = re.compile(rf" {_CHANCE} (?:of|that|it|the|they)\b(.*)")
#: Words that can speak of any question's event.
_GENERIC = (
    "that this will would they then being event outcome answer question happens happening occurs "
    "occurring resolves resolving resolution true positively success before deadline date time"
)

_LEADS_IN = re.compile(
    r"(?:[\n,;:{(|/]|[.!?] |\b(?:estimate|say|give|put|think|is|are|with) ) ?"
    r"(?:(?:and|the|my|option) ){0,2}\Z"
)
_MARKUP = [
    (r"\\boxed\{|<answer>|<probability>", "\nfinal answer: "),
    (r"(?<!\d)\*|\*(?!\d)|[`\"“”]|</\w{1,20}>|\\(?:text)?|(?<!\w)['_]++|(?<!['_])['_]++(?!\w)", ""),
    (r"^(?:[-•#]{1,6}|\d\d?[.)]) ", ""),
    (r"[−–]", "-"),
    (r" ?(?:—|->|→) ?", " - "),
]


def stated_pairs(question: Question, text: str) -> list[Pair]:
    """Each value with its label. Raises `UnusableAnswer` for a statement that is unclear."""
    text, slots = _plain(text), question.slots()
    marks = list(FINAL.finditer(text))
    final = text[marks[-1].end() :] if marks else ""
    if len(slots) > 1:
        pairs = _several(question, final)
        return pairs if len(pairs) > 1 else _several(question, text)
    [slot] = slots
    values = _single(question, slot.key + final, is_final=True) if final else []
    if not values and _LOOKS_LIKE_A_PROBABILITY.search(final):
        raise UnusableAnswer("the final answer is not one probability; write it like 0.35 or 35%")
    values = values or _single(question, text, is_final=False)
    if values and _SAYS_NO.search(text):
        require_lean_to_no(question.read({slot.key: values[0]})[0][slot.key])
    return [(slot.key, value) for value in values]


def has_second_thoughts(text: str) -> bool:
    """Whether text that follows an answer puts another figure in its place."""
    text = _plain(text)
    final = FINAL.search(text)
    return bool(_REVISED.search(text) or (final and re.search(r"\d", text[final.end() :])))


def _plain(text: str) -> str:
    """Lower case, single spaces, no empty lines and no markup."""
    if len(text) > LONGEST_PROSE:
        raise UnusableAnswer(f"it has over {LONGEST_PROSE:,} characters of text; be brief")
    text = _tidy(text.casefold().replace("’", "'"))
    for markup, replacement in _MARKUP:
        text = re.sub(markup, replacement, text, flags=re.M)
    return _tidy(text)


def _tidy(text: str) -> str:
    return "\n".join(filter(None, map(squeeze, text.splitlines())))


def _any_of(names: list[str]) -> str:
    """Longest first, so that "AB" is not read as "A"."""
    spellings = sorted(filter(None, set(map(_plain, names))), key=lambda name: (-len(name), name))
    words = (map(re.escape, re.split("[ _]", name)) for name in spellings)
    return f"(?:{'|'.join(map('[ _]?'.join, words)) or '(?!)'})"


def _value(statement: re.Match[str]) -> str:
    if statement["bound"] or statement["range"]:
        raise UnusableAnswer(f"{quoted(statement['value'])} is not a single value; give just one")
    return statement["value"]


def _single(question: Question, text: str, *, is_final: bool) -> list[str]:
    """The values given for a lone probability, in the most explicit way that the text uses."""
    [slot] = question.slots()
    labels = _any_of([slot.key, *slot.aliases, "chance", "likelihood", "estimate", "prediction"])
    labelled = _statements(
        text,
        rf"(?:{_CLAUSE}|(?<=: )){_WHOSE}{slot.key}{_SUBJECT} ?[:=]\s?{_VALUE}"
        rf"(?:{_ENDS}|(?<=[%.])(?! of )|(?<=\.\d)|(?<=\.\d\d))",
        rf"{_CLAUSE}{_WHOSE}{labels}(?P<subject> ?\([^()\n]{{1,20}}\))?{_IS}{_VALUE}{_ENDS}",
    )
    own = _statements(text, *_OWN_WORDS)
    found = labelled or own or _statements(text, *_IMPERSONAL)
    if not found:
        found = _statements(text, *_ALONE)
        found = [s for s in found if s.start() == 0 or not s["value"].isdigit()]
        if found:  # with nothing to mark it out, any other percentage is a rival
            found += re.finditer(rf"(?<![\w.,]){_VALUE}(?<=%)", text)
    if not found:
        return []
    if not (affirmed := [statement for statement in found if not _is_for_no(statement)]):
        raise UnusableAnswer("it gives the probability of no; give the probability of yes")
    if all(_is_about_something_else(question, statement) for statement in affirmed):
        raise UnusableAnswer("it may be the probability of something else; give that of yes")
    if not is_final:  # second thoughts make a statement a draft
        end = affirmed[0].end()
        affirmed += [s for s in own if s.start() >= end and not _is_for_no(s)]
        affirmed += _REVISED.finditer(text, end)
    return list(map(_probability, affirmed))


def _probability(statement: re.Match[str]) -> str:
    value, after = _value(statement), _after(statement)
    may_start_a_list = value == "1" and re.match(r"[.)] \w", after)
    may_be_percent = _IN_PERCENT.search(_subject(statement)) and value[-1].isdigit()
    if may_start_a_list or may_be_percent or _RUNS_ON.match(after):
        raise UnusableAnswer(f"{quoted(value)} is unclear here; give one value, like 0.35 or 35%")
    return value


def _statements(text: str, *patterns: str) -> list[re.Match[str]]:
    found = (match for pattern in patterns for match in re.finditer(pattern, text, re.M))
    return sorted(found, key=re.Match.start)


def _after(statement: re.Match[str]) -> str:
    return statement.string[statement.end() : statement.end() + 200]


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
    return _REMARK.split(_after(statement), maxsplit=1)[0]


def _several(question: Question, text: str) -> list[Pair]:
    return _in_order(question, text) or _labelled(question, text)


def _labelled(question: Question, text: str) -> list[Pair]:
    labels = _any_of([name for slot in question.slots() for name in (slot.key, *slot.aliases)])
    unit = re.escape(_plain(question.unit or ""))
    pattern = (
        rf"(?<![\w.+-])(?P<label>{labels})(?: {unit})?(?: \([^()\n]{{1,40}}\))?"
        rf"(?P<mark> ?[:=≈|]\s?| - | \(| (?:is|at|of) | (?![\d.]{{1,9}}% {_CHANCE})){_VALUE}"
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
    if _REVISED.search(text, found[-1].end()):
        raise UnusableAnswer("it changes its answer; give each value once")
    pairs = [(match["label"], _value(match)) for match in found]
    if question.listed_under:
        return pairs + _outsiders(text, found)
    _require_own_unit(question, found)
    require_own_scale(question, re.findall(r"(?:\bin |\()(\w++) ?[:)]", text))
    stating = (
        clause for clause in re.split(r"\n|\. ", text) if _LOOKS_LIKE_A_PROBABILITY.search(clause)
    )
    require_none_missed(question, pairs, [*stating, *re.findall(r"\b(\w++) ?[:=]", text)])
    return pairs


def _in_order(question: Question, text: str) -> list[Pair]:
    """Quantiles have an order of their own, so they need no labels."""
    keys = [slot.key for slot in question.slots() if slot.notation != "probability"]
    for mark in (";", "\n", ", ", ",", " ") if keys else ():
        parts = [
            part.strip() for part in text.lstrip(":[( \n").rstrip("]). ").split(mark, len(keys))
        ]
        values, rest = parts[: len(keys)], "".join(parts[len(keys) :])
        if len(values) < len(keys) or not all(re.fullmatch(_ONE, value) for value in values):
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
        rf"{_CLAUSE}(?P<label>[^\n,;:=|(]{{1,60}}?)(?<!\bwas)(?<!\bis)(?<!\bto)(?<!\bat)"
        rf"(?: ?(?:{marks}) ?)(?<![\w.]){_VALUE}(?=[)| ]{{0,2}}(?:$|[,;.}}]))",
        re.M,
    )
    rest = re.sub(r"\((?!\d)[^()\n]{0,200}\)", "", "\n".join([head, *gaps, tail]))
    return [(match["label"].strip(), match["value"]) for match in entry.finditer(rest)]


def _require_own_unit(question: Question, found: list[re.Match[str]]) -> None:
    """ "3 weeks" is not 3 if the question counts days, and no conversion is guessed."""
    words = re.findall(r"\w+", f"{question.unit or question.text} {_WHY} chance".casefold())
    known = {word.removesuffix("s") for word in words}
    starts = {match.start() for match in found}
    for match in found:
        word = re.match(r" ([^\W\d]{1,30})\b(?! ?[:=])", _after(match))
        if word and match.end() + 1 not in starts and word[1].removesuffix("s") not in known:
            stated = quoted(match["value"] + word[0])
            raise UnusableAnswer(f"{stated} is not in {question.unit or 'the unit asked for'}")
