"""One researcher: look, rewrite the belief record, and choose what to look at next."""

import asyncio
import re
from collections import Counter
from contextlib import nullcontext, suppress
from typing import get_args

from oddsmith.core.base import Frozen, printable
from oddsmith.core.brief import Brief
from oddsmith.core.calls import Prompt, Reply
from oddsmith.core.crowd import crowd_odds, without_crowd_odds
from oddsmith.core.errors import UnusableAnswer
from oddsmith.core.evidence import Evidence, Tool
from oddsmith.core.study import Belief, Claim, Component
from oddsmith.forecasters.base import Desk
from oddsmith.forecasters.model import asking_again
from oddsmith.forecasters.prompts import COPIED, contract_text, is_example
from oddsmith.forecasters.replies import LONGEST_REPLY, final_text
from oddsmith.forecasters.research import beliefs, forms
from oddsmith.forecasters.research.design import Design
from oddsmith.forecasters.research.forms import Stated, as_json
from oddsmith.forecasters.research.shelf import Shelf

_MOST_LOOKUPS_A_TURN = 6
_TOOLS = get_args(Tool)
_ADDRESS = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?)\]]")
_INPUTS = (
    "search: a few keywords. read: a source's label, or an address from the question, to see more "
    "of it. series: fred:ID or yahoo:TICKER, for its values and a statistical forecast. "
    "precedents: a yes-or-no question, for how questions like it have come out"
)


class Errand(Frozen):
    """All that a researcher is handed beside the brief."""

    role: str
    step: str
    charge: str
    page_ids: tuple[str, ...] = ()
    dossier: tuple[Claim, ...] = ()
    #: Further sections of the prompt, by heading.
    notes: dict[str, str] = {}
    #: Searches allowed, and as many other lookups.
    allowance: int = 0
    #: What to search for if the researcher would otherwise answer without looking.
    must_search: str | None = None


class Researcher:
    def __init__(self, design: Design, brief: Brief, errand: Errand, pages: list[Evidence]) -> None:
        self._design, self._brief, self._errand = design, brief, errand
        self._model = design.models[errand.role]
        self._shelf = Shelf(pages, design.context)
        self._beliefs: list[Belief] = []
        self._repairs: list[str] = []
        self._raw: str | None = None
        self._left = Counter(search=errand.allowance, other=errand.allowance)
        self._log: list[dict[str, object]] = []
        self._found: list[str] = []
        self._focus = brief.question.text

    async def work(self, desk: Desk) -> Component:
        error = None
        try:
            for turns_left in reversed(range(self._errand.allowance + 2)):
                may_look = turns_left > 0 and self._left.total() > 0
                wishes = await self._think(desk, may_look)
                if not (may_look and await self._look(desk, wishes)):
                    break
        except UnusableAnswer as unusable:  # an earlier view lacks the evidence that it asked for
            error = str(unusable)
        return Component(
            role=self._errand.role,
            model=str(self._model),
            beliefs=tuple(self._beliefs),
            page_ids=self._shelf.page_ids,
            error=error,
            repairs=tuple(self._repairs),
            raw=self._raw if error else None,
        )

    def prompt(self, may_look: bool) -> Prompt:
        question, purpose, shelf = self._brief.question, self._design.purpose, self._shelf
        form = beliefs.belief_form(question, self._design, has_sources=len(shelf) > 0)
        closing = [beliefs.answer_example(self._brief)] if purpose == "forecast" else []
        if may_look:
            lookup = {
                "tool": forms.one_of(list(_TOOLS)),
                "input": forms.sentence(_INPUTS, 120),
            }
            meaning = "what to look up next; empty once more would not change your view"
            form["lookups"] = forms.several(forms.record(lookup), self._left.total(), meaning)
            closing.append(
                f"Searches left: {self._left['search']}. Other lookups: {self._left['other']}."
            )
        earlier = [beliefs.belief_text(question, belief, shelf) for belief in self._beliefs[-1:]]
        sections = {
            "Sources": shelf.shown(self._focus, first=self._found),
            "The team's dossier": "\n".join(as_json(shelf.cited(c)) for c in self._errand.dossier),
            **self._errand.notes,
            "Your lookups": "\n".join(map(as_json, self._log)),
            "Your last belief record, to be rewritten in full": "".join(map(as_json, earlier)),
        }
        task = f"Your role: {self._errand.role}. {self._errand.charge}"
        return forms.prompt(self._brief, task, sections, form, " ".join(closing))

    async def _think(self, desk: Desk, may_look: bool) -> list[tuple[str, str]]:
        """Rewrite the belief record, with one more try if need be. Returns the lookups wished."""
        prompt = self.prompt(may_look)
        reply = await desk.call(self._model, prompt, self._errand.step)
        try:
            return self._take(reply, may_look)
        except UnusableAnswer as unusable:
            if reply.fault not in (None, "unusable"):
                raise
            self._repairs.append(f"asked again, because of the first reply: {unusable}")
            prompt = asking_again(prompt, without_crowd_odds(reply.text), str(unusable))
        return self._take(await desk.call(self._model, prompt, self._errand.step), may_look)

    def _take(self, answered: Reply, may_look: bool) -> list[tuple[str, str]]:
        question, purpose = self._brief.question, self._design.purpose
        self._raw = printable(answered.text[:LONGEST_REPLY]) or self._raw
        reply = forms.whole(answered)
        # Each string of the JSON is a sentence of its own, apart from the figures beside it.
        words = re.sub(r'"\s*[,}\]]', "\n\n", final_text(reply))
        if self._design.track == "autonomous" and any(crowd_odds(words)):
            raise UnusableAnswer("it leans on a market's or a crowd's odds; reason without them")
        asked = Stated.last_in(reply).records("lookups", _MOST_LOOKUPS_A_TURN) if may_look else []
        wishes = [(wish.word("tool"), wish.text("input")) for wish in asked if wish.text("input")]
        # One that is still looking may withhold its view until it has seen more.
        with suppress(UnusableAnswer) if wishes else nullcontext():
            belief, repairs = beliefs.read_belief(
                question, purpose, reply, self._shelf, self._errand.role
            )
            self._beliefs.append(belief)
            self._repairs += repairs
            if not wishes and belief.answer and is_example(self._brief, belief.answer):
                self._repairs.append(COPIED)
        return wishes

    async def _look(self, desk: Desk, wishes: list[tuple[str, str]]) -> bool:
        """Answer each wish under its own id. False if there was none."""
        searches = [argument for tool, argument in wishes if tool == "search"]
        if self._errand.must_search and not (self._log or searches):
            wishes = [("search", self._errand.must_search), *wishes]
        results = await asyncio.gather(*[self._use(desk, *wish) for wish in wishes])
        for (tool, argument), result in zip(wishes, results, strict=True):
            if isinstance(result, list):
                labels = self._shelf.add(result, opened=tool != "search")
                self._found = labels + self._found
                self._focus += f" {argument}" if tool == "search" else ""
            said = result if isinstance(result, str) else labels or "nothing"
            entry = {"id": f"L{len(self._log) + 1}", "tool": tool, "input": argument}
            self._log.append({**entry, "result": said})
        return bool(wishes)

    async def _use(self, desk: Desk, tool: str, argument: str) -> list[Evidence] | str:
        """The pages found, or why the wish is refused. The budget is kept here, not by a prompt."""
        if tool not in _TOOLS:
            return "refused: there is no such tool"
        if self._left[purse := "search" if tool == "search" else "other"] <= 0:
            return "refused: none left"
        self._left[purse] -= 1
        if tool != "read":
            return await desk.look_up(tool, argument, self._errand.step)  # type: ignore[arg-type]
        # An address that a model composed could carry away what it has read.
        page = self._shelf.find(argument)
        if not page and argument not in _ADDRESS.findall(contract_text(self._brief)):
            return "refused: only a source, or an address in the question, can be read"
        whole = await desk.look_up("read", page.address if page else argument, self._errand.step)
        return whole or ([page] if page else [])
