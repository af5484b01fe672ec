"""One run of the team on one question, stage by stage."""

import asyncio
from collections.abc import Callable
from itertools import zip_longest
from typing import TypeVar

from oddsmith.core.brief import Brief, Conclusion
from oddsmith.core.calls import Prompt
from oddsmith.core.errors import UnusableAnswer
from oddsmith.core.pools import DISAGREEMENT, spread
from oddsmith.core.study import Claim, Component, Round, Study
from oddsmith.forecasters.base import Desk
from oddsmith.forecasters.model import asking_again
from oddsmith.forecasters.research import roles, stages
from oddsmith.forecasters.research.design import Design
from oddsmith.forecasters.research.forms import as_json, whole
from oddsmith.forecasters.research.pooling import all_pools
from oddsmith.forecasters.research.researcher import Errand
from oddsmith.forecasters.research.shelf import Shelf

T = TypeVar("T")


class Inquiry:
    def __init__(self, design: Design, brief: Brief, desk: Desk) -> None:
        self._design, self._brief, self._desk = design, brief, desk
        self._outline = design.outline()
        #: What every researcher starts from, and then all that any of them has seen.
        self._shared = Shelf([], design.context)
        self._seen = Shelf([], design.context)
        self._dossier: tuple[Claim, ...] = ()
        self._rounds: list[Round] = []
        self._problems: list[str] = []

    async def run(self) -> Conclusion:
        await self._plan()
        await self._gather()
        for number in range(1, self._outline.rounds + 1):
            held = await self._convene(number)
            if self._design.purpose != "forecast" or not has_quorum(held):
                if self._rounds:  # the round before it still stands
                    self._problems.append(f"round {number} was dropped: {_failures(held)}")
                    break
                return self._conclude_without_forecast(held)
            self._rounds.append(held := await self._weigh(number, held))
            if not await self._needs_another(held):
                break
        return self._conclude()

    async def _plan(self) -> None:
        prompt = stages.plan_prompt(self._design, self._brief)
        planned = await self._consult(
            "planner", prompt, lambda r: stages.read_plan(self._design, r)
        )
        self._outline = planned or self._outline

    async def _gather(self) -> None:
        """The shared dossier: what the user supplied, and what the plan's queries find."""
        queries = [self._brief.question.text, *self._outline.queries]
        searches = (
            self._desk.look_up("search", query, "dossier")
            for query in dict.fromkeys(queries if self._design.shares_dossier else ())
        )
        supplied, *found = await asyncio.gather(self._desk.supplied(), *searches)
        self._shared.add(supplied, opened=True)
        self._shared.add(page for rank in zip_longest(*found) for page in rank if page)
        await self._note(self._shared.page_ids)
        if any(found):
            prompt = stages.dossier_prompt(self._brief, self._shared)
            claims = await self._consult(
                "librarian", prompt, lambda reply: stages.read_dossier(self._shared, reply)
            )
            self._dossier = claims or ()

    async def _convene(self, number: int) -> Round:
        charges = {**roles.SURVEY, **roles.PANEL, "resolver": roles.RESOLVER}
        notes = stages.recollection(self._brief)
        notes["Ways to misread the question"] = "\n".join(self._outline.risks)
        # Objections and facts are passed on, but no answers: the panel stays independent.
        for earlier in self._rounds[-1:]:
            issues = earlier.review.issues if earlier.review else ()
            notes["The reviewer's objections to the last round"] = "\n".join(issues)
        errands = [
            self._errand(role, number, charges[role], notes, self._shared)
            for role in self._outline.roles
        ]
        return Round(components=await self._delegate(errands))

    async def _weigh(self, number: int, held: Round) -> Round:
        brief, seen = self._brief, self._seen
        evaluation = await self._consult(
            "evaluator",
            stages.evaluation_prompt(brief, held, seen),
            lambda reply: stages.read_evaluation(brief, held, seen, reply),
        )
        gap = spread(brief.question, list(held.answers.values()))
        held = held.model_copy(update={"evaluation": evaluation, "spread": gap})
        if gap > DISAGREEMENT:
            held = held.model_copy(update={"supervisor": await self._supervise(number, held)})
        prompt = stages.review_prompt(brief, held, seen)
        review = await self._consult("reviewer", prompt, stages.read_review)
        return held.model_copy(update={"review": review})

    async def _supervise(self, number: int, held: Round) -> Component:
        follow_ups = held.evaluation.follow_ups if held.evaluation else ()
        notes = {
            "The researchers": stages.panel_text(self._brief, held, self._seen),
            "Questions that may settle it": "\n".join(map(as_json, follow_ups)),
        }
        errand = self._errand("supervisor", number, roles.SUPERVISOR, notes, self._seen)
        if errand.allowance and follow_ups:
            errand = errand.model_copy(update={"must_search": follow_ups[0]})
        [supervisor] = await self._delegate([errand])
        if supervisor.error:
            self._problems.append(f"supervisor: {supervisor.error}")
        return supervisor

    async def _needs_another(self, held: Round) -> bool:
        """If the reviewer objects, or the supervisor cites a page that the panel did not have."""
        had = {page_id for component in held.components for page_id in component.page_ids}
        cited = held.supervisor.belief.claims if held.supervisor else ()
        news = {c.page_id: c for c in cited if c.page_id and c.verified and c.page_id not in had}
        self._shared.add(await self._desk.evidence(list(news)), opened=True)
        self._dossier += tuple(news.values())
        return bool(news or (held.review and not held.review.approved))

    def _errand(
        self, role: str, number: int, charge: str, notes: dict[str, str], shelf: Shelf
    ) -> Errand:
        allowance = self._design.allowance(self._outline)
        alone = allowance and not self._design.shares_dossier
        return Errand(
            role=role,
            step=role if number == 1 else f"{role}, round {number}",
            charge=charge,
            page_ids=shelf.page_ids,
            dossier=self._dossier,
            notes=notes,
            allowance=allowance,
            must_search=self._brief.question.text if alone else None,
        )

    async def _delegate(self, errands: list[Errand]) -> tuple[Component, ...]:
        done = await self._desk.delegate({e.step: e.model_dump_json() for e in errands})
        components = tuple(map(Component.model_validate_json, done))
        await self._note(tuple(page_id for c in components for page_id in c.page_ids))
        return components

    async def _note(self, page_ids: tuple[str, ...]) -> None:
        new = [key for key in dict.fromkeys(page_ids) if key not in self._seen.page_ids]
        self._seen.add(await self._desk.evidence(new))

    async def _consult(self, role: str, prompt: Prompt, read: Callable[[str], T]) -> T | None:
        """A reply that set out to be JSON gets a second try."""
        for _ in range(2):
            reply = await self._desk.call(self._design.models[role], prompt, role)
            try:
                return read(whole(reply))
            except UnusableAnswer as unusable:
                problem = str(unusable)
            if reply.fault or "{" not in reply.text:
                break
            prompt = asking_again(prompt, "", problem)
        self._problems.append(f"the {role} was of no use: {problem}")
        return None

    def _conclude(self) -> Conclusion:
        held = self._rounds[-1]
        pools = all_pools(self._brief.question, held)
        method = self._design.pool or self._brief.question.pooled_by
        if method not in pools:
            self._problems.append(f"the {method} pool does not apply to this panel or question")
            method = self._brief.question.pooled_by
        reasons = (component.belief.reason for component in held.components)
        rationale = held.evaluation.rationale if held.evaluation else ""
        return Conclusion(
            answer=pools[method],
            rationale=rationale or next(filter(None, reasons), ""),
            study=self._study().model_copy(update={"pools": pools, "method": method}),
        )

    def _conclude_without_forecast(self, held: Round) -> Conclusion:
        self._rounds.append(held)
        heard = [component for component in held.components if not component.error]
        if self._design.purpose == "forecast" or not heard:
            error = (
                f"too few usable judgements: {len(heard)} of {len(held.components)}, and it takes "
                f"more than half. {_failures(held)}"
            )
            return Conclusion(error=error, study=self._study())
        return Conclusion(rationale=heard[0].belief.reason, study=self._study())

    def _study(self) -> Study:
        return Study(
            purpose=self._design.purpose,
            treatment=self._design.treatment,
            outline=self._outline,
            dossier=self._dossier,
            rounds=tuple(self._rounds),
            problems=tuple(self._problems),
        )


def has_quorum(held: Round) -> bool:
    return 2 * len(held.answers) > len(held.components)


def _failures(held: Round) -> str:
    by_error: dict[str, list[str]] = {}
    for component in held.components:
        if component.error:
            by_error.setdefault(component.error.rstrip("."), []).append(component.role)
    return " ".join(f"{', '.join(failed)}: {error}." for error, failed in by_error.items())
