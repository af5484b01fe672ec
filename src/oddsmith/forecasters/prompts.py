"""What a model is told: the contract, the advice and the shape of the reply."""

import json
from datetime import date
from itertools import cycle
from pathlib import Path
from string import Template
from typing import Any

from oddsmith.core.brief import Brief
from oddsmith.core.errors import BadInput, located
from oddsmith.core.question import Answer, Question, Slot

#: Part of every model's identity. Raise it when the text or schema made here changes.
FORMAT_VERSION = 1

DEFAULT_PROMPT = """\
You are a careful forecaster, scored on accuracy and calibration. Today is $today.

$question

Start from the base rate: how do cases like this usually turn out? Then adjust for what is \
particular to this one. Consider how much time is left, and what happens if nothing changes, \
because the status quo usually holds. Go by the exact wording. Leave room for surprise: avoid \
certainty, and keep ranges wide.

$format"""

COPIED = "the answer is the same as the prompt's example, and may only be a copy of it"

_PLACEHOLDERS = ("question", "today", "format")
_LONGEST_PROMPT = 100_000
_SCHEMAS: dict[str, dict[str, Any]] = {
    "probability": {"type": "number", "minimum": 0, "maximum": 1},
    "number": {"type": "number"},
    # llama.cpp needs the anchors, and not every version of it knows \d.
    "date": {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
}
_NOTATIONS = {
    "probability": "Write each probability as a number from 0 to 1.",
    "number": "Write each quantity as a plain number in the question's unit, from low to high.",
    "date": "Write each date as YYYY-MM-DD, from early to late.",
}


def load_prompt(path: Path) -> str:
    """A user's own prompt, to stand in for `DEFAULT_PROMPT`."""
    with located(f"prompt file {path}"):
        try:
            with path.open(encoding="utf-8-sig") as file:
                text = file.read(_LONGEST_PROMPT + 1)
        except OSError as error:
            raise BadInput(f"{error.strerror}. Check the path.") from None
        except UnicodeError:
            raise BadInput("it is not UTF-8 text. Save it as UTF-8.") from None
        return checked_prompt(text)


def checked_prompt(text: str) -> str:
    """A template that shows the question and ends with `$format` unless it places that itself."""
    if len(text) > _LONGEST_PROMPT:
        raise BadInput(f"it is over {_LONGEST_PROMPT:,} characters. Shorten it.")
    used = Template(text).get_identifiers()
    if unknown := [word for word in used if word not in _PLACEHOLDERS]:
        raise BadInput(
            f"${unknown[0]} is not a placeholder. Use $question, $today or $format, "
            "and write $$ for a dollar sign before a word."
        )
    if "question" not in used:
        raise BadInput("it has no $question. Put that where the question should appear.")
    return text.strip() + ("" if "format" in used else "\n\n$format")


def fill_prompt(prompt: str, brief: Brief) -> str:
    """One pass, so that a `$word` in the question itself stays text."""
    today, question = brief.as_of.date(), contract_text(brief)
    if brief.market_price is not None:
        question += f"\nA market or crowd lately put the probability at: {brief.market_price:.3g}"
    return Template(prompt).safe_substitute(
        question=question, today=today, format=answer_format(brief.question, today)
    )


def contract_text(brief: Brief) -> str:
    """What decides the outcome, and nothing about where the question came from."""
    question = brief.question
    parts = {
        "Question": question.text,
        **question.terms(),
        "Resolution criteria": question.criteria,
        "Resolution date": question.resolution_date,
        "Background": question.background,
    }
    return "\n".join(f"{name}: {part}" for name, part in parts.items() if part)


def answer_fields(question: Question) -> dict[str, Any]:
    """The JSON Schema properties that hold an answer."""
    fields = {s.key: _SCHEMAS[s.notation] | {"description": s.meaning} for s in question.slots()}
    return {question.listed_under: _object(fields)} if question.listed_under else fields


def reply_schema(question: Question) -> dict[str, Any]:
    """The reason comes first, so that a model writes it before it commits to a number."""
    reason = {"type": "string", "description": "one sentence", "maxLength": 400}
    return _object({"reason": reason, **answer_fields(question)})


def answer_format(question: Question, today: date = date(2030, 1, 1)) -> str:
    """The reply's shape in words, and an example whose dates count from `today`."""
    slots = question.slots()
    lines = ["Reply with one JSON object and nothing else. Its keys:"]
    lines.append('- "reason": your main reason, in one sentence')
    if question.listed_under:
        lines.append(f"- {_json(question.listed_under)}: an object with exactly these keys")
    indent = "  " if question.listed_under else ""
    lines += [f"{indent}- {_json(slot.key)}: {slot.meaning}" for slot in slots]
    lines.append(" ".join(dict.fromkeys(_NOTATIONS[slot.notation] for slot in slots)))
    lines.append("This example shows the shape only; its values say nothing about the question:")
    lines.append(_json({"reason": "One sentence of your own.", **example_answer(question, today)}))
    return "\n".join(lines)


def example_answer(question: Question, today: date) -> dict[str, Any]:
    values = _example(question, question.slots(), today)
    return {question.listed_under: values} if question.listed_under else values


def is_example(brief: Brief, answer: Answer) -> bool:
    question = brief.question
    return question.values(answer) == _example(question, question.slots(), brief.as_of.date())


def _example(question: Question, slots: list[Slot], today: date) -> dict[str, Any]:
    """A valid answer in short figures, because the smallest models copy it."""
    count = len(slots)
    even_shares = [(100 + place) // count / 100 for place in range(count)]
    draws = cycle(even_shares if question.listed_under else [0.36, 0.2, 0.6])
    values = question.values(question.improvise(draws.__next__, today))
    for digits in range(2, 17):
        short = {
            key: float(f"{value:.{digits}g}") if isinstance(value, float) else value
            for key, value in values.items()
        }
        if len(set(short.values())) == len(set(values.values())):
            return short
    return values


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
