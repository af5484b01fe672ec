"""A short extract of a reply's reasons, from beside its answer."""

import re
from textwrap import shorten

from oddsmith.core.base import squeeze

REASONS = ("reason", "reasoning", "rationale", "explanation")
_LONGEST = 500
#: How far from the answer's end of the text a reason is looked for.
_REACH = 4_000
_MARKUP = re.compile(r"^ ?(?:[-–•*#]{1,6}|\d\d?[.)]|\(?[a-z]\)) |\*\*|`|</?\w{1,20}>")
_LABELLED = re.compile(rf"(?:^|[.,;%] )(?:\w+ )?(?:{'|'.join(REASONS)})[\"']?: ?(.*)", re.I)
_SENTENCE = re.compile(r"[^\W\d] [^\W\dA-Z]++,? [^\W\d]")
#: Tables, headings, the question said again, and checks of the answer's form.
_NO_REASON = re.compile(
    r"^[|#\[{]|[:?]$|^(?:\w+ )?(?:forecast|probabilit\w+|answer|question|percentile \d+):"
    r"|\b(?:sums?|add up) to 1|strictly increasing|technicalities",
    re.I,
)


def rationale_in(text: str, *, answer_leads: bool) -> str:
    """What is labelled as the reason, or else the sentences nearest to the answer."""
    near = text[:_REACH].splitlines() if answer_leads else text[-_REACH:].splitlines()
    near = near[1:] if len(text) > _REACH and not answer_leads else near  # it begins mid-line
    lines = [_MARKUP.sub("", squeeze(line)) for line in near if not line.startswith("#")]
    nearest = lines if answer_leads else lines[::-1]
    labelled = (found[1] for line in nearest if (found := _LABELLED.search(line)))
    if reason := next(filter(None, labelled), None):
        return shorten(reason, _LONGEST, placeholder=" …")
    kept: list[str] = []
    for line in nearest:
        if _SENTENCE.search(line) and not _NO_REASON.search(line):
            if kept and len(" ".join([*kept, line])) > _LONGEST:
                break
            kept.append(line + "." if line[-1].isalnum() else line)
    return shorten(" ".join(kept if answer_leads else kept[::-1]), _LONGEST, placeholder=" …")
