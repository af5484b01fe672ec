"""Finding the values that plain text states as its answer. A number merely in it is not one.

Every repeat in this package's patterns is bounded or possessive, so reading takes linear time.
"""

import re

from oddsmith.core.errors import UnusableAnswer
from oddsmith.core.question import Question
from oddsmith.forecasters.fields import Pair, require_lean_to_no
from oddsmith.forecasters.prose.grammar import LOOKS_LIKE_A_PROBABILITY, REVISED, plain
from oddsmith.forecasters.prose.several import several_values
from oddsmith.forecasters.prose.single import single_probability

#: Marks what comes after it as the answer, and what came before as a draft.
FINAL = re.compile(
    r"\bfinal(?:[ _](?:answer|probabilit(?:y|ies)|forecast|estimate|prediction|distribution)s?"
    r"(?=[*\"' ]{0,4}(?:[:=\n\d–—-]|(?:is|are|of|that)\b))|(?=\**:))",
    re.I,
)
_SAYS_NO = re.compile(
    r"(?:^|\b(?:answer|verdict|prediction|forecast)(?::| is) )"
    r"(?:no|(?:very )?unlikely|probably not) ?(?:$|\W\W|\()",
    re.M,
)


def stated_pairs(question: Question, text: str) -> list[Pair]:
    """Each value with its label. Raises `UnusableAnswer` for a statement that is unclear."""
    text, slots = plain(text), question.slots()
    marks = list(FINAL.finditer(text))
    final = text[marks[-1].end() :] if marks else ""
    if len(slots) > 1:
        pairs = several_values(question, final)
        return pairs if len(pairs) > 1 else several_values(question, text)
    [slot] = slots
    values = single_probability(question, slot.key + final, is_final=True) if final else []
    if not values and LOOKS_LIKE_A_PROBABILITY.search(final):
        raise UnusableAnswer("the final answer is not one probability; write it like 0.35 or 35%")
    values = values or single_probability(question, text, is_final=False)
    if values and _SAYS_NO.search(text):
        require_lean_to_no(question.read({slot.key: values[0]})[0][slot.key])
    return [(slot.key, value) for value in values]


def has_second_thoughts(text: str) -> bool:
    """Whether text that follows an answer puts another figure in its place."""
    text = plain(text)
    final = FINAL.search(text)
    return bool(REVISED.search(text) or (final and re.search(r"\d", text[final.end() :])))
