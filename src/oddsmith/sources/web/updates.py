"""The notes in which a page's own text says when it was changed, like "Updated: 1 July 2025"."""

import re
from collections.abc import Iterator

from oddsmith.sources.web.dates import CLOCK, WEEKDAY, is_to_come

#: A note this near the top is about the page. Further down it may be about a part of it.
_OPENING = 300
_CHANGED = "updated|modified|revised|edited|amended|corrected"
LABEL = (
    rf"(?:(?:last|latest|date)[ _-]?(?:{_CHANGED}|changed?|reviewed|update|edit|revision|mod)"
    rf"|{_CHANGED}|changed(?=:)|update|edit|correction|editor['’]s note"
    r"|(?:zuletzt )?aktualisiert|mise? à jour|a[ck]?tualizado|aggiornato|bijgewerkt|обновлено)"
)
_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NTH = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|{_NTH}[ -](?:of |de )?[^\W\d]{{3,10}}\.?,?[ -](?:de )?\d{{4}}"
    rf"|{_MONTH} (?:{_NTH},? )?\d{{4}}|\d{{4}}-\d\d"
)
_VAGUE = (
    r"(?:\d{1,3} ?|an? )(?:m|min\w*|h|hours?|hrs?|d|days?|weeks?|months?|years?) ago"
    rf"|today|yesterday|{_NTH} {_MONTH}|{_MONTH} {_NTH}"
)
_NOTE = re.compile(
    rf"(?<![^\W\d_]){LABEL}(?: (?:date|time))?"
    r"(?P<joint>(?:[\s:=,|*_\"'(\[–—-]|\b(?:on|at|in|as of|am|le|el|em|il|op)\b){1,12})"
    rf"(?:{CLOCK}[\s,]{{1,3}}(?:on )?)?"
    rf"(?P<when>(?:{WEEKDAY},? )?(?:(?:{_DAY})(?:(?:T|,? (?:at |- )?){CLOCK})?|{_VAGUE}))(?!\d)",
    re.I,
)
_THE_PAGE = re.compile(
    r"\b(?:this|the) (?:article|story|page|post|piece|entry)\b[^.]{0,60}\b(?:was|been)\s"
    r"(?:\w+\s){0,4}$|\bthis (?:\w+ ){1,2}(?:was|has been)\s(?:\w+\s)?$",
    re.I,
)
#: "The next update", "will be updated on".
_IN_A_SENTENCE = re.compile(r"\b(?:next|be|been|was|were|is|are|an?|the|its|to)\s$", re.I)
#: "The bank revised in March 2025", with no capital, "last" or colon to make it a label.
_IS_BARE = re.compile(r"(?!last)[a-z]+ ")
_AFTER_A_WORD = re.compile(r"(?<!\b[Pp]age)(?<!\band)(?<!\b[ap]m)(?<=[a-z]) $")
#: "Revised June 2025 figures show".
_NAMES_A_THING = re.compile(r" (?!(?:at|by|to|with|and|in|after|for|from|um|à)\b)[a-z]{2}")


def with_updates(dates: list[str], text: str, *, vague: bool = True) -> list[str]:
    """A page's declared dates, and those of its notes. Only a note at its top dates it alone.

    A vague note, like "Updated 2 hours ago", cannot be read and so leaves the page undated.
    """
    text = re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", text)
    notes = [note for note in _notes(text) if vague or not re.fullmatch(_VAGUE, note["when"], re.I)]
    if not any(dates) and notes and notes[0].start() > _OPENING:
        return dates
    return list(dict.fromkeys([*dates, *(note["when"] for note in notes)]))


def _notes(text: str) -> Iterator[re.Match[str]]:
    for note in _NOTE.finditer(text):
        before = text[max(note.start() - 100, 0) : note.start()]
        in_story = (
            _IN_A_SENTENCE.search(before)
            or (_IS_BARE.match(note[0]) and _AFTER_A_WORD.search(before))
            or (note["joint"] == " " and _NAMES_A_THING.match(text, note.end()))
        )
        if (not in_story or _THE_PAGE.search(before)) and not is_to_come(note["when"]):
            yield note
