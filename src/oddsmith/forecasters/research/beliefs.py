"""The belief record: what a researcher is asked to write, and how it is read."""

from contextlib import suppress

from oddsmith.core.brief import Brief
from oddsmith.core.errors import BadInput, UnusableAnswer
from oddsmith.core.notation import read_yes_no
from oddsmith.core.question import Answer, Outcome, Question
from oddsmith.core.study import Belief, Claim, Purpose
from oddsmith.forecasters.prompts import answer_fields, example_answer
from oddsmith.forecasters.replies import read_fields, read_reply
from oddsmith.forecasters.research.design import Design
from oddsmith.forecasters.research.forms import (
    Schema,
    Stated,
    as_json,
    chance,
    record,
    sentence,
    several,
)
from oddsmith.forecasters.research.shelf import CITATION, Shelf

_NOTES = {
    "reference_class": "the cases like this one, and how they turned out",
    "inside_view": "what is particular to this case",
    "boundary": "how you read the criteria where they are unclear",
    "case_for": "the best case for yes, or for higher, sooner or the leading option",
    "case_against": "the best case the other way",
    "premortem": "if you turn out to be badly wrong, why",
}
_MOST_CITATIONS = 4
_MOST_UNCERTAINTIES = 3


def belief_form(question: Question, design: Design, has_sources: bool) -> dict[str, Schema]:
    """Evidence and reasons come first, so that a model writes them before it commits."""
    purpose, is_quick = design.purpose, design.depth == "quick"
    form, most = {}, 2 if is_quick else _MOST_CITATIONS
    if has_sources:
        form["citations"] = several(record(CITATION), most, "the facts you rely on")
    form["uncertainties"] = several(
        sentence("what you most need to know", 160), _MOST_UNCERTAINTIES
    )
    if purpose == "survey":
        return form | {"reason": sentence("your findings, in a paragraph, with no forecast", 1_000)}
    if purpose == "resolution":
        return form | {
            "reason": sentence("how the sources settle it, or why they do not", 600),
            "settled": {"type": "boolean", "description": "whether a source shows what happened"},
            "outcome": sentence(f"if so, {question.outcome_format}", 200),
        }
    if not is_quick:
        form |= {key: sentence(meaning, 240) for key, meaning in _NOTES.items()}
    form["reason"] = sentence("your main reasons, in two or three sentences", 500)
    if question.type != "binary":
        return form | answer_fields(question)
    return form | {
        "base_rate": chance("how often yes comes about in your reference class"),
        **answer_fields(question),
        "low": chance("the lowest probability that you could defend"),
        "high": chance("the highest"),
    }


def answer_example(brief: Brief) -> str:
    example = as_json(example_answer(brief.question, brief.as_of.date()))[1:-1]
    return (
        "Probabilities are from 0 to 1, and quantiles rise. This shows the shape of the answer's "
        f"keys only; its values say nothing about the question: {example}"
    )


def read_belief(
    question: Question, purpose: Purpose, reply: str, shelf: Shelf, role: str
) -> tuple[Belief, list[str]]:
    """Raises `UnusableAnswer` if the reply lacks the one thing that it was for."""
    stated, answer, repairs = Stated.last_in(reply), None, list[str]()
    reason = stated.text("reason")
    if purpose == "forecast":
        answer, repairs, around = read_answer(question, reply)
        reason = reason or around
    elif not reason:
        raise UnusableAnswer('it has no JSON object with a "reason"')
    low, high = stated.chance("low"), stated.chance("high")
    claims = tuple(shelf.claim(c, role) for c in stated.records("citations", _MOST_CITATIONS))
    belief = Belief(
        answer=answer,
        reason=reason,
        notes={key: note for key in _NOTES if (note := stated.text(key))},
        base_rate=stated.chance("base_rate"),
        plausible_range=None if low is None or high is None or low > high else (low, high),
        uncertainties=stated.texts("uncertainties", _MOST_UNCERTAINTIES),
        claims=claims,
        outcome=_outcome(question, stated, claims) if purpose == "resolution" else None,
    )
    return belief, repairs


def read_answer(question: Question, reply: str) -> tuple[Answer, list[str], str]:
    """The answer's own keys if it has them, so that the figures beside them cannot intrude."""
    stated = Stated.last_in(reply)
    if own := {key: stated[key] for key in answer_fields(question) if stated[key] is not None}:
        return *read_fields(question, own), ""
    judgement = read_reply(question, reply)
    reason = Stated({"reason": judgement.rationale}).text("reason")
    return judgement.answer or {}, list(judgement.repairs), reason


def belief_text(question: Question, belief: Belief, shelf: Shelf) -> dict[str, object]:
    """A belief as a model is shown it."""
    facts = {
        "answer": belief.answer and question.values(belief.answer),
        "reason": belief.reason,
        "base_rate": belief.base_rate,
        **belief.notes,
        "uncertainties": belief.uncertainties,
        "citations": [shelf.cited(claim) for claim in belief.claims],
    }
    return {key: value for key, value in facts.items() if value or value == 0}


def _outcome(question: Question, stated: Stated, claims: tuple[Claim, ...]) -> Outcome | None:
    """Only with a checked quote behind it. "Unclear" must not pass for an unlisted category."""
    with suppress(BadInput):
        if read_yes_no(stated["settled"]) and any(claim.verified for claim in claims):
            return question.outcome(stated["outcome"])
    return None
