"""Which of the answers that a text states is the one that it commits to."""

import re
from collections.abc import Callable
from typing import NamedTuple

from oddsmith.forecasters.fields import Pair
from oddsmith.forecasters.prose.grammar import CONSULTED

_ANNOUNCES = re.compile(
    r"\b(?:i|my|final|updated|revised|adjusted|answer|forecast|prediction|conclusion"
    r"|probabilities|distribution)\b"
)
_REPLACES = re.compile(r"\b(?:final|updated|revised|adjusted)\b")
_SETS_ASIDE = re.compile(rf"(?:(?:my|our|the|for|an?) )?(?:{CONSULTED}|if|starting)\b")
#: Room after a closing answer for a fence, a signature or a polite remark.
_LONGEST_REMARK = 300


class Statement(NamedTuple):
    """A stretch of plain text that sets out to give a whole answer."""

    text: str
    start: int
    end: int
    #: Raises `UnusableAnswer`. It is put off, because a draft need not be readable.
    pairs: Callable[[], list[Pair]]
    #: Whether it is set out as an answer is, and not said in passing.
    is_set_out: bool

    @property
    def closes(self) -> bool:
        return len(self.text) - self.end <= _LONGEST_REMARK

    @property
    def heading(self) -> str:
        """What introduces it: the start of its sentence, or else a line that ends in a colon."""
        *above, own = lines_before(self.text, self.start)
        if own := re.split(r"[.!?] ", own)[-1].strip("•|{[ "):
            return own
        line = next((line for line in reversed(above) if line[:1] not in "|["), "")
        return re.split(r"[.!?] ", line)[-1].lstrip("• ") if line.endswith(":") else ""

    @property
    def is_consulted(self) -> bool:
        """A base rate, a prior or a scenario."""
        heading = self.heading
        is_own = re.search(r"\b(?:i|final|but)\b", heading)
        return bool(_SETS_ASIDE.match(heading)) and not is_own

    @property
    def replaces(self) -> bool:
        """Whether it takes the place of an earlier answer, and is no part of the case for it."""
        heading = self.heading
        if _REPLACES.search(self.text, self.start, self.end) or announces(heading):
            return True
        return self.closes and not heading


def committed(statements: list[Statement]) -> Statement | None:
    """The last that is set out as the answer. What follows it must still be found to agree."""
    own = [statement for statement in statements if not statement.is_consulted]
    if not (set_out := [statement for statement in own if statement.is_set_out]):
        return own[0] if own else None
    return next((each for each in reversed(set_out) if each.replaces), set_out[0])


def announces(words: str) -> bool:
    return bool(_ANNOUNCES.search(words))


def lines_before(text: str, place: int) -> list[str]:
    """The last few, of which the last is the start of the line that `place` is in."""
    return text[max(0, place - 400) : place].split("\n")
