"""Reading a reply, or what a person typed: the final answer only, and never a guess at it."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from oddsmith.core.base import fold, printable, squeeze
from oddsmith.core.brief import Judgement
from oddsmith.core.errors import UnusableAnswer
from oddsmith.core.question import Answer, Question
from oddsmith.forecasters.fields import read_fields, read_pairs, states_answer
from oddsmith.forecasters.prose import FINAL, has_second_thoughts, stated_pairs

__all__ = ["LONGEST_REPLY", "final_text", "json_objects", "read_fields", "read_reply"]

LONGEST_REPLY = 1_000_000
_MOST_OBJECTS = 1_000
_LONGEST_RATIONALE = 2_000
_REASONS = ("reason", "reasoning", "rationale", "explanation")

_THINKING = re.compile(r"<(/?)think(?:ing)?>", re.I)
_OPENING = re.compile(r'(?:\[\s*+)?\{\s*+"')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]', re.S)
_LABELLED_REASON = re.compile(rf"\b(?:{'|'.join(_REASONS)})[*\"']*:[*\s]*+(.+)", re.I)
_SENTENCE = re.compile(r"[^\W\d] [^\W\d]++,? [^\W\d]")


class _Block(NamedTuple):
    """A stretch of text that sets out to be JSON. It has no `fields` if it is not valid."""

    start: int
    end: int
    fields: dict[str, Any] | None
    closed: bool = True


def read_reply(question: Question, text: str) -> Judgement:
    """The answer in the last JSON object that states one, or else in the plain text.

    Raises `UnusableAnswer`, with a reason that can be sent back to whoever replied.
    """
    if len(text) > LONGEST_REPLY:
        raise UnusableAnswer("the reply is over 1 MB; give only the answer and one sentence")
    raw = printable(text)
    if not (final := final_text(raw)):
        raise UnusableAnswer("the reply has no answer in it")
    blocks = list(islice(_blocks(final), _MOST_OBJECTS + 1))
    if len(blocks) > _MOST_OBJECTS:
        raise UnusableAnswer(f"the reply has over {_MOST_OBJECTS:,} JSON objects; give just one")
    if blocks and not blocks[-1].closed:
        raise UnusableAnswer("the JSON object is not closed")
    stating = (b for b in reversed(blocks) if b.fields and states_answer(question, b.fields))
    last = next(stating, _Block(0, 0, None))

    later = [block for block in blocks if block.start >= last.end]
    prose = _without_json(final, later, last.end)
    broken = any(block.fields is None for block in later)
    # JSON is only a draft if a second attempt, or an answer marked as final, comes after it.
    pairs = (
        stated_pairs(question, prose) if not last.fields or broken or FINAL.search(prose) else []
    )
    if last.fields and len(pairs) < min(2, len(question.slots())):
        answer, repairs = read_fields(question, last.fields)
        if broken or _disputes(question, prose, answer):
            raise UnusableAnswer("what follows the JSON object changes its answer; give just one")
        reason = _reason_in(last.fields) or _reason_around(_without_json(final, blocks, 0))
    else:
        answer, repairs = read_pairs(question, pairs)
        repairs += ["the JSON was not valid, so it was read as text"] if broken else []
        reason = _reason_around(prose)
    rationale = squeeze(printable(reason[:_LONGEST_RATIONALE]))
    return Judgement(answer=answer, rationale=rationale, raw=raw, repairs=tuple(repairs))


def final_text(text: str) -> str:
    """The reply without its reasoning. Empty if the reasoning never ends."""
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THINKING.finditer(text):
        if not thinking:
            # Some chat templates open the block themselves, so only its end is in the reply.
            if tag[1]:
                kept.clear()
            else:
                kept.append(text[start : tag.start()])
        start, thinking = tag.end(), not tag[1]
    return "" if thinking else "\n".join([*kept, text[start:]]).strip()


def json_objects(text: str) -> list[dict[str, Any]]:
    """The outermost valid objects in a text, in order. A list of them is `{"answer": [...]}`."""
    return [block.fields for block in _blocks(text) if block.fields]


def _disputes(question: Question, prose: str, answer: Answer) -> bool:
    if has_second_thoughts(prose):
        return True
    try:
        return read_pairs(question, stated_pairs(question, prose))[0] != answer
    except UnusableAnswer:  # a remark, not a second answer
        return False


def _blocks(text: str) -> Iterator[_Block]:
    """One pass over the brackets, since trying to decode from each of them is quadratic."""
    end = 0
    while opening := _OPENING.search(text, end):
        start = end = opening.start()
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, start):
            gap = text[end : token.start()].strip()
            if token[0] == "{" and gap not in ("", ":") and not gap.endswith(","):
                end = token.start()  # no value can stand here, so the writer has started again
                break
            end = token.end()
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if depth == 0:
                break
        yield _Block(start, end, None if depth else _decoded(text[start:end]), closed=not depth)


def _decoded(text: str) -> dict[str, Any] | None:
    try:
        value = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else {"answer": value}


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[key] != value for key, value in pairs):
        raise ValueError("a key has two values")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_unambiguous, strict=False)


def _without_json(text: str, blocks: list[_Block], start: int) -> str:
    """The text from `start` on, less the valid objects among `blocks`."""
    kept = []
    for block in blocks:
        if block.fields:
            kept.append(text[start : block.start])
            start = block.end
    return "\n".join([*kept, text[start:]])


def _reason_in(fields: dict[str, Any]) -> str:
    for level in (fields, *(inner for inner in fields.values() if isinstance(inner, dict))):
        texts = {fold(key): value for key, value in level.items() if isinstance(value, str)}
        if reason := next(filter(None, map(texts.get, _REASONS)), None):
            return reason
    return ""


def _reason_around(prose: str) -> str:
    """What is labelled as the reason, or else the lines that read as sentences."""
    if labelled := _LABELLED_REASON.search(prose):
        return labelled[1]
    return " ".join(filter(_SENTENCE.search, prose.splitlines()))
