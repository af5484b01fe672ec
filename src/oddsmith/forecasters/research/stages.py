"""The stages around the panel. Each is one call, and a run can do without any of them."""

from collections.abc import Iterator
from contextlib import suppress

from oddsmith.core.brief import Brief
from oddsmith.core.calls import Prompt
from oddsmith.core.errors import BadInput, UnusableAnswer
from oddsmith.core.notation import read_yes_no
from oddsmith.core.signposts import Condition
from oddsmith.core.study import Claim, Critique, Evaluation, Outline, Round, Weight
from oddsmith.forecasters.prompts import answer_fields
from oddsmith.forecasters.research.beliefs import answer_example, belief_text, read_answer
from oddsmith.forecasters.research.design import Design, query_budget
from oddsmith.forecasters.research.forms import (
    Stated,
    as_json,
    chance,
    one_of,
    prompt,
    record,
    sentence,
    several,
)
from oddsmith.forecasters.research.roles import PANEL
from oddsmith.forecasters.research.shelf import CITATION, Shelf

_MOST_CLAIMS = 12
_MOST_POINTS = 3
_WEIGHTS: dict[str, Weight] = {"down": "down", "normal": "normal", "up": "up"}


def recollection(brief: Brief) -> dict[str, str]:
    """For an update: the last forecast and the claims that it rested on."""
    if (previous := brief.previous) is None:
        return {}
    facts = {
        "made": previous.temporal.forecast_as_of.date(),
        "answer": brief.question.values(previous.outputs.autonomous or {}),
        "claims": {f"C{n}": claim.text for n, claim in enumerate(previous.factors, 1)},
        "open_needs": previous.memory.open_needs,
    }
    return {"The team's last forecast. Look for what has happened since": as_json(facts)}


def plan_prompt(design: Design, brief: Brief) -> Prompt:
    form = {
        "risks": several(sentence("a way to misread the wording", 160), _MOST_POINTS),
        "complexity": {
            "type": "integer",
            "description": "1 if one fact or rate settles it, up to 5 if many forces interact",
            "minimum": 1,
            "maximum": 5,
        },
        "roles": several(one_of(list(PANEL)[3:], "further roles, most useful first"), 4),
    }
    if design.searches and design.shares_dossier:
        query = sentence("keywords for a search: latest news, base rates, the deciding source", 100)
        form["queries"] = several(query, query_budget(design.outline(5)) - 1)
    return prompt(brief, "Plan the research for this question.", recollection(brief), form)


def read_plan(design: Design, reply: str) -> Outline:
    stated = Stated.last_in(reply)
    if (complexity := stated.number("complexity")) is None:
        raise UnusableAnswer("it states no complexity")
    outline = design.outline(round(complexity), stated.texts("roles", len(PANEL)))
    queries = stated.texts("queries", query_budget(outline) - 1) if design.searches else ()
    risks = stated.texts("risks", _MOST_POINTS)
    return outline.model_copy(update={"queries": queries, "risks": risks})


def dossier_prompt(brief: Brief, shelf: Shelf) -> Prompt:
    entry = CITATION | {
        "stance": one_of(["for", "against", "context"], "for means yes, higher or sooner"),
        "quality": chance("how far the source can be relied on"),
        "origin": sentence("who the fact first came from, to show which sources repeat it", 60),
    }
    most = min(max(len(shelf), 1), _MOST_CLAIMS)
    form = {"claims": several(record(entry), most, "one for each source that matters")}
    task = "Build the team's dossier: take from each useful source its most telling claim."
    return prompt(brief, task, {"Sources": shelf.shown(brief.question.text)}, form)


def read_dossier(shelf: Shelf, reply: str) -> tuple[Claim, ...]:
    if (stated := Stated.last_in(reply))["claims"] is None:
        raise UnusableAnswer("it has no list of claims")
    claims = (shelf.claim(entry, "dossier") for entry in stated.records("claims", _MOST_CLAIMS))
    return tuple({claim.page_id: claim for claim in claims}.values())


def panel_text(brief: Brief, held: Round, shelf: Shelf) -> str:
    speakers = [c for c in (*held.components, held.supervisor) if c and not c.error]
    return "\n".join(
        as_json({"role": c.role, **belief_text(brief.question, c.belief, shelf)}) for c in speakers
    )


def evaluation_prompt(brief: Brief, held: Round, shelf: Shelf) -> Prompt:
    signpost = {
        "kind": one_of(["search", "page", "series"]),
        "target": sentence("keywords; a source's label; or fred:ID or yahoo:TICKER", 100),
        "level": sentence("for a series, the number that it would cross; else empty", 20),
        "why": sentence("what it would mean", 160),
    }
    form = {
        "disagreement": sentence("what the researchers differ on, if anything"),
        "weights": {"description": "how far to trust each"}
        | record({role: one_of(_WEIGHTS) for role in held.answers}),
        "follow_ups": several(sentence("a question that would settle it", 120), _MOST_POINTS),
        "signposts": several(record(signpost), _MOST_POINTS, "what to watch for from now on"),
    }
    if brief.previous:
        form["what_changed"] = sentence("what is new since the last forecast, and why it matters")
        form["outdated"] = several(sentence("the id of a claim that no longer holds", 8), 16)
    form["rationale"] = sentence("the case for the answer, in a paragraph for its reader", 800)
    sections = {"The researchers": panel_text(brief, held, shelf), **recollection(brief)}
    task = "Evaluate the researchers' work by its evidence and logic, and give your own answer."
    return prompt(
        brief, task, sections, form | answer_fields(brief.question), answer_example(brief)
    )


def read_evaluation(brief: Brief, held: Round, shelf: Shelf, reply: str) -> Evaluation:
    stated, candidate = Stated.last_in(reply), None
    with suppress(UnusableAnswer):  # the rest is of use without it
        candidate = read_answer(brief.question, reply)[0]
    if candidate is None and not stated.text("rationale"):
        raise UnusableAnswer("it has neither an answer nor a rationale")
    [weights] = stated.records("weights", 1) or [Stated({})]
    factors = brief.previous.factors if brief.previous else []
    outdated = {label.upper() for label in stated.texts("outdated", len(factors))}
    return Evaluation(
        candidate=candidate,
        weights={role: _WEIGHTS.get(weights.word(role), "normal") for role in held.answers},
        rationale=stated.text("rationale"),
        disagreement=stated.text("disagreement"),
        follow_ups=stated.texts("follow_ups", _MOST_POINTS),
        what_changed=stated.text("what_changed"),
        outdated_claims=tuple(c.id for n, c in enumerate(factors, 1) if f"C{n}" in outdated),
        signposts=tuple(_signposts(stated, shelf)),
    )


def _signposts(stated: Stated, shelf: Shelf) -> Iterator[Condition]:
    for entry in stated.records("signposts", _MOST_POINTS):
        kind, target = entry.word("kind"), entry.text("target")
        if kind == "page":  # only one that the run has read
            target = page.address if (page := shelf.find(target)) else ""
        level = entry.number("level") if kind == "series" else None
        with suppress(BadInput):
            yield Condition.checked(
                {"kind": kind, "target": target, "level": level, "why": entry.text("why")}
            )


def review_prompt(brief: Brief, held: Round, shelf: Shelf) -> Prompt:
    form = {
        "issues": several(sentence("a fault that another round could mend", 200), _MOST_POINTS),
        "approved": {"type": "boolean", "description": "false only if a fault could move it much"},
    }
    sections = {
        "The researchers": panel_text(brief, held, shelf),
        "The evaluator": held.evaluation.rationale if held.evaluation else "",
    }
    task = (
        "Review the team's work before it goes on record. Look for a misread question, a "
        "neglected base rate, claims without support, and one source counted many times."
    )
    return prompt(brief, task, sections, form)


def read_review(reply: str) -> Critique:
    stated = Stated.last_in(reply)
    try:
        approved = read_yes_no(stated["approved"])
    except BadInput:
        raise UnusableAnswer("it neither approves nor objects") from None
    return Critique(approved=approved, issues=stated.texts("issues", _MOST_POINTS))
