"""How a value is written in a sentence, and text made plain enough to match against that."""

import re

from oddsmith.core.base import squeeze
from oddsmith.core.errors import UnusableAnswer, quoted
from oddsmith.core.notation import MULTIPLE
from oddsmith.core.wording import MONTH

#: Far more than a reply needs, and few enough that the worst text is read at once.
LONGEST_PROSE = 100_000

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    r"\d{4}[-/]\d\d?[-/]\d\d?(?:t[\d:.]{5,15}z?)?|\d\d?[/.-]\d\d?[/.-](?:\d{4}|\d\d)\b"
    rf"|(?:{_DAY} {MONTH}|{MONTH} {_DAY}),? \d{{4}}"
)
_NUMBER = (
    r"[-+]?[$€£¥]?-?\.?\d(?:[.,']?\d| \d{3}\b(?!\S{0,9} ?[:=])){0,60}(?:e[-+]?\d{1,3})?"
    rf"(?: ?(?:{MULTIPLE})s?\b)?(?: ?%| per ?cent\b| ?pct\b)?"
)
ONE = rf"(?>{_DATE}|{_NUMBER}|-?(?:nan|inf|infinity|null)\b)"
_HEDGE = r"(?:(?:an?|about|around|roughly|approx(?:imately|\.)?|maybe|perhaps|only) |[~≈] ?){0,3}"
_BOUND = r"between|from|over|under|above|below|at (?:least|most)|(?:less|more) than|up to|[<>≤≥]=?"
_JOIN = (
    r" ?(?:[-~/±:…^×x*·]|\+/?-|\.\.\.?) ?|,? (?:to|or|and) |, (?=maybe|perhaps)"
    r"|(?<!%)(?: chances?)? (?:in|out of) "
)
_QUALIFIER = r"\+(?![\w/-])| ?‰| (?:or (?:more|less|higher|lower)|at (?:most|least|best))\b"
VALUE = (
    rf"{_HEDGE}(?P<value>(?P<bound>(?:{_BOUND}) ?)?{ONE}"
    rf"(?P<range>{_QUALIFIER}|(?:{_JOIN}){_HEDGE}{ONE}(?!\+? ?[:=]))?+)(?!\w)"
)
CHANCE = r"(?:probability|chances?|likelihood)"
WHY = r"because|since|as|given|but|and|so|though|based|due|with|considering"
CLAUSE = r"(?:^|(?<=[,;{|])|(?<=[.!?] )|(?<=\()(?!p\b)) ?"
SPEAKER = r"\b(?:i|we)(?:'d|'ll| would| will)? (?:\w{1,12}ly |now |therefore )?"
_REVISING = (
    rf"(?:{CLAUSE}|\bbut )(?:actually|wait|correction|on (?:reflection|second thoughts?)"
    r"|make (?:that|it)|or maybe|revising|adjusting)\b"
    rf"|{SPEAKER}(?:revise|adjust|update|raise|lower|meant)\b"
)
_PREFERRED = (
    r" (?:is|seems|feels|looks|(?:would|may|might) be) (?:\w{1,12}ly |much |an? )?"
    r"(?:better|closer|fairer|safer|more (?:like it|accurate|realistic|reasonable|appropriate))\b"
    r"(?! than \D)| instead\b(?! of)"
)
#: A figure that words before it, or after it, put in the place of an earlier one.
REVISED = re.compile(
    rf"(?:(?P<cue>{_REVISING})[^.\n]{{0,60}}?|(?<![.,])(?=\.?\d))(?<!\w){VALUE}"
    rf"(?(cue)|(?={_PREFERRED}))",
    re.M,
)
LOOKS_LIKE_A_PROBABILITY = re.compile(r"%|\bper ?cent\b|\.\d")
_MARKUP = [
    (r"\\boxed\{|<answer>|<probability>", "\nfinal answer: "),
    (r"(?<!\d)\*|\*(?!\d)|[`\"“”]|</\w{1,20}>|\\(?:text)?|(?<!\w)['_]++|(?<!['_])['_]++(?!\w)", ""),
    (r"^(?:[-•#]{1,6}|\d\d?[.)]) ", ""),
    (r"[−–]", "-"),
    (r" ?(?:—|->|→) ?", " - "),
]


def plain(text: str) -> str:
    """Lower case, single spaces, no empty lines and no markup."""
    if len(text) > LONGEST_PROSE:
        raise UnusableAnswer(f"it has over {LONGEST_PROSE:,} characters of text; be brief")
    text = _tidy(text.casefold().replace("’", "'"))
    for markup, replacement in _MARKUP:
        text = re.sub(markup, replacement, text, flags=re.M)
    return _tidy(text)


def _tidy(text: str) -> str:
    return "\n".join(filter(None, map(squeeze, text.splitlines())))


def any_of(names: list[str]) -> str:
    """Longest first, so that "AB" is not read as "A"."""
    spellings = sorted(filter(None, set(map(plain, names))), key=lambda name: (-len(name), name))
    words = (map(re.escape, re.split("[ _]", name)) for name in spellings)
    return f"(?:{'|'.join(map('[ _]?'.join, words)) or '(?!)'})"


def value_of(statement: re.Match[str]) -> str:
    if statement["bound"] or statement["range"]:
        raise UnusableAnswer(f"{quoted(statement['value'])} is not a single value; give just one")
    return statement["value"]


def text_after(statement: re.Match[str]) -> str:
    return statement.string[statement.end() : statement.end() + 200]
