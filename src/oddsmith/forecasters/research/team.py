"""The forecaster `research`."""

from typing import Self

from oddsmith.core.brief import Brief, Conclusion
from oddsmith.core.calls import Message, ModelChoice, Prompt
from oddsmith.core.crowd import crowd_odds, without_crowd_odds
from oddsmith.core.errors import BadInput
from oddsmith.core.records import Identity
from oddsmith.core.request import Request
from oddsmith.core.study import Component, Round
from oddsmith.forecasters.base import Desk, DurableForecaster
from oddsmith.forecasters.research import stages
from oddsmith.forecasters.research.design import FORMAT_VERSION, Design
from oddsmith.forecasters.research.inquiry import Inquiry
from oddsmith.forecasters.research.researcher import Errand, Researcher
from oddsmith.forecasters.research.shelf import Shelf
from oddsmith.models import searches_the_web

#: Characters in a belief record as other stages are shown it; for estimates only.
_TYPICAL_BELIEF = 2_000


class ResearchTeam(DurableForecaster):
    def __init__(self, name: str, design: Design) -> None:
        self.design, self.sources = design, design.sources
        self.identity = Identity(
            name=name,
            kind="research" if design.purpose == "forecast" else design.purpose,
            track=design.track,
            config=design.model_dump(mode="json", exclude_defaults=True)
            | {"format": design.format},
        )

    @classmethod
    def from_identity(cls, identity: Identity) -> Self:
        if identity.config.get("format") != FORMAT_VERSION:
            raise BadInput(
                f"another version of Oddsmith worded the prompts of {identity.name}. Ask the "
                "question again, to start a new run."
            )
        return cls(identity.name, Design.checked(identity.config))

    def with_design(self, **changes: object) -> Self:
        return type(self)(self.identity.name, self.design.model_copy(update=changes))

    def with_price(self) -> Self:
        name = self.identity.name
        raise BadInput(
            f"researchers never see a price. Drop --track, and blend it in: -f blend:{name}+market"
        )

    def suited(self, request: Request, sources: tuple[str, ...]) -> Self:
        """The version that this request calls for, which is scored apart from the others."""
        treatment = request.research_treatment or self.design.treatment
        if request.fixed_evidence:
            treatment, sources = "no_external_research", ()
        elif treatment == "no_external_research":
            sources = tuple(name for name in sources if name in ("folder", "frozen"))
        models = self.design.models
        if treatment == "no_external_research" or sources == ("folder",):
            models = {role: _off_the_web(model) for role, model in models.items()}
        browses, question = any(map(searches_the_web, models.values())), request.question
        wording = [
            without_crowd_odds(t, keep_terms=True) for t in (question.text, question.criteria)
        ]
        terms = "\n\n".join([*wording, *question.terms().values()])
        return self.with_design(
            purpose="survey" if request.mode == "multi_agent" else "forecast",
            models=models,
            treatment=treatment,
            depth=request.depth or self.design.depth,
            sources=sources,
            track="assisted" if browses or any(crowd_odds(terms)) else "autonomous",
        )

    async def judge(self, brief: Brief, desk: Desk) -> Conclusion:
        return await Inquiry(self.design, brief, desk).run()

    async def assist(self, brief: Brief, desk: Desk, errand: str) -> str:
        given = Errand.model_validate_json(errand)
        researcher = Researcher(self.design, brief, given, await desk.evidence(given.page_ids))
        return (await researcher.work(desk)).model_dump_json()

    def models(self) -> list[ModelChoice]:
        return list(dict.fromkeys(self.design.models.values()))

    def expected_calls(self, brief: Brief) -> list[tuple[ModelChoice, Prompt]]:
        """One round at the usual complexity, with full prompts and half the lookups used."""
        design, outline, shelf = self.design, self.design.outline(), Shelf([], 0)
        evidence = design.context if design.sources else 0
        calls = [("planner", stages.plan_prompt(design, brief), 0)]
        if design.sources and design.shares_dossier:
            calls.append(("librarian", stages.dossier_prompt(brief, shelf), evidence))
        for role in outline.roles:
            errand = Errand(role=role, step=role, charge="")
            turn = (role, Researcher(design, brief, errand, []).prompt(False), evidence)
            calls += [turn] * (1 + (design.allowance(outline) + 1) // 2)
        if design.purpose == "forecast":
            held = Round(components=tuple(Component(role=r, model="") for r in outline.roles))
            panel = _TYPICAL_BELIEF * len(outline.roles)
            calls.append(("evaluator", stages.evaluation_prompt(brief, held, shelf), panel))
            calls.append(("reviewer", stages.review_prompt(brief, held, shelf), panel))
        return [(design.models[role], _padded(prompt, size)) for role, prompt, size in calls]


def _off_the_web(model: ModelChoice) -> ModelChoice:
    if searches_the_web(model := model.model_copy(update={"web": False})):
        raise BadInput(
            f"{model.name} searches the web by itself, and this request keeps research off it. "
            "Choose a model without search, or allow the web with --search."
        )
    return model


def _padded(prompt: Prompt, size: int) -> Prompt:
    filler = Message(role="user", text=" " * size)
    return prompt.model_copy(update={"messages": (*prompt.messages, filler)})
