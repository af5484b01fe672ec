"""What a question's wording says about its type, options, thresholds and condition."""

import re
from typing import NamedTuple

from oddsmith.core.notation import NUMBER

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_YEAR = r"(?:19|20|21)\d\d\b"
_DATES = re.compile(
    rf"\b\d{{4}}-\d\d(?:-\d\d)?\b|\b\d{{1,2}}([/.])\d{{1,2}}\1\d{{2,4}}\b|\b\d{{1,2}}:\d\d\b"
    rf"|\b{_DAY} (?:of )?{MONTH}(?:,? {_YEAR})?|\b{MONTH}(?: {_DAY})?(?:,? {_YEAR})?"
    rf"|\b(?:in|by|before|after|during|until|through|since|for|of|end|the|fy|[qh][1-4])[ -]?{_YEAR}"
    rf"(?:(?: or | and | to |[-/–])(?:{_YEAR}|\d\d\b))?"
    rf"|^when\b.*?{_YEAR}(?:,? (?:or )?{_YEAR})+|\baged \d+(?:,? (?:or |and |to )?\d+)*"
    rf"|\b(?:within|next|last|past|in) \d+ (?:hour|day|week|month|quarter|year)s?\b",
    re.I,
)
_AMOUNT = rf"(?<![\w.-]){NUMBER}(?![\w-])"
_LADDER = re.compile(rf"{_AMOUNT}(?:(?:,? (?:or|and) |[,;] | ?/ ?){_AMOUNT})+")
_MORE, _LESS = r"above|over|(?:more|greater|higher) than", r"below|under|(?:less|fewer|lower) than"
_AT_LEAST = rf"at least|{_MORE}|not? (?:{_LESS})|exceeds?|reach(?:es)?|>=?|≥"
_AT_MOST = rf"at most|{_LESS}|not? (?:{_MORE}|exceed)|<=?|≤"
# "Under the new mayor" compares nothing.
_DIRECTION = re.compile(
    rf"(?<!\w)(?!(?:under|over) (?!each|these)[a-z])"
    rf"(?:(?P<most>{_AT_MOST}|or (?:less|fewer))|{_AT_LEAST})(?![a-z])",
    re.I,
)
_INTERVAL = re.compile(
    rf"\b(?:between {_AMOUNT} and|(?:{_AT_LEAST}) {_AMOUNT} (?:and|but) (?:{_AT_MOST})) {_AMOUNT}",
    re.I,
)
_COMPARED = re.compile(rf"(?<!\w)(?:{_AT_MOST}|{_AT_LEAST}) ?({_AMOUNT})", re.I)
_OPENER = r"(?:will|would|is|are|was|were|does|do|did|can|could|has|have|had|should|shall)\b"
_LEAD = r"(?:if|given(?: that)?|assuming(?: that)?|suppos(?:e|ing)|conditional on|provided that)"
_CONDITIONS = [
    re.compile(rf"^{_LEAD} (.+?)[,;:] (?:then )?(?:{_OPENER}|wh|how\b)", re.I),
    re.compile(rf"^{_LEAD} (.+?)(?:[,;:]| then| will) ", re.I),
    re.compile(r"^.+?,? (?:if|given(?: that)?|assuming|conditional on) (.+?)\??$", re.I),
]
#: The heading in "League 2025/26: will …?". "Will Smith or Ana" after it is a list of options.
_HEADING = re.compile(
    rf"^(?!wh|how\b|{_LEAD} |resolves? )[^?]{{1,60}}?(?::| -) (?=if |will (?!.* or ))", re.I
)
_PREAMBLE = r"(?:(?!wh|how\b)[^,?]{1,40}(?:, \d{4})?, (?=will )|when (?!will)[^,?]+, (?=will ))"
_OPENINGS = {
    "binary": r"\bhow likely\b|^what(?:'s| is| are| will be) the (?:probability|chances?|odds)\b",
    "date": r"\bwhen\b|\b(?:what|which) (?:date|day|month|year)\b",
    "numeric": r"\bhow (?:many|much|high|low|large|big|long|far|old|fast)\b"
    r"|\bwhat (?:number|share|percent\w*|fraction|price|level|value|margin|rate)\b"
    r"|^what(?:'s| is) the (?:\w+ ){0,2}(?:number|share|price|level|value|rate|total)\b"
    r"|^what (?:will|is going to) (?:.* )?(?:be|close at|cost)\b(?!.*: .* or )",
    # Beside lower case, WHO is the health organisation.
    "categorical": r"\b(?:which|(?!(?-i:WHO.*[a-z]))who)\b|: .+ or (?!not\b)"
    r"|^what (?:party|team|country|city|company|candidate|film)\b",
}
_ASKS = {
    "binary": "how likely",
    "date": "when",
    "numeric": "for a quantity",
    "categorical": "which or who",
}


class Routing(NamedTuple):
    """A question's type and how it was chosen. `confidence` is a fixed mark per rule."""

    type: str
    confidence: float
    rationale: str


def infer_type(text: str) -> Routing:
    text = _HEADING.sub("", text)
    if re.match(rf"{_LEAD} ", text, re.I) and condition_in(text):
        return Routing("conditional", 0.9, "it opens with a condition")
    if re.match(rf"{_PREAMBLE}?{_OPENER}|resolves? yes if", text, re.I):
        return Routing("binary", 0.9, "it opens as a yes/no question")
    if len(thresholds_in(text)) > 1 and not re.match(r"(?:which|who)\b", text, re.I):
        return Routing("thresholded", 0.8, "it lists several thresholds")
    found = {
        name: match
        for name, pattern in _OPENINGS.items()
        if (match := re.search(pattern, text, re.I))
    }
    if found:  # the first question word leads: "How many will come when it opens?"
        name = min(found, key=lambda name: found[name].start())
        return Routing(name, 0.8, f"it asks {_ASKS[name]}")
    return Routing("binary", 0.5, "nothing in it points to another type")


def condition_in(text: str) -> str | None:
    text = _HEADING.sub("", text)
    if re.match(r"resolves? ", text, re.I):
        return None
    return next((match[1] for rule in _CONDITIONS if (match := rule.match(text))), None)


def options_in(text: str) -> list[str]:
    """The list in "Who wins: A, B or C?"."""
    _, colon, listed = text.rpartition(": ")
    options = re.split(r"[,;] (?:or )?| or ", listed.rstrip("?. "))
    return options if colon and len(options) > 1 else []


def thresholds_in(text: str) -> list[str]:
    """Numbers that are listed or compared with. Not dates, intervals or names like "S&P 500"."""
    undated = _INTERVAL.sub("|", _DATES.sub("|", text))
    listed = [
        number for ladder in _LADDER.finditer(undated) for number in re.findall(_AMOUNT, ladder[0])
    ]
    return list(dict.fromkeys(listed or _COMPARED.findall(undated)))


def asks_at_most(text: str, level: str) -> bool:
    """By the last comparison before `level` in the text, or else the last of all."""
    before = re.split(rf"(?<![\w.,]){re.escape(level)}(?![.,]?\d)", text)[0]
    comparisons = list(_DIRECTION.finditer(before)) or list(_DIRECTION.finditer(text))
    return bool(comparisons and comparisons[-1]["most"])


def without_comparison(label: str) -> str:
    """ "at least 900" and "900+" both leave "900"."""
    words = rf"^(?:{_AT_MOST}|{_AT_LEAST}) ?|\+$| or (?:more|less|fewer)$"
    return re.sub(words, "", label, flags=re.I)
