"""A research team's configuration, and how large a run it allows."""

import math
from typing import Literal, Self

from oddsmith.core.base import Frozen
from oddsmith.core.calls import ModelChoice
from oddsmith.core.errors import BadInput
from oddsmith.core.request import Depth, Treatment
from oddsmith.core.study import Outline, Purpose
from oddsmith.forecasters.research.roles import PANEL, SURVEY
from oddsmith.models import Work, assigned, choose
from oddsmith.settings import Settings

#: Raise it when any prompt or stage changes, so that old answers are not taken for new ones.
FORMAT_VERSION = 1

#: Roles and rounds for each complexity.
_SIZES = {1: (3, 1), 2: (3, 1), 3: (5, 2), 4: (6, 2), 5: (7, 3)}
#: The least, usual and greatest complexity that each depth allows.
_COMPLEXITY: dict[Depth, tuple[int, int, int]] = {
    "quick": (1, 1, 1),
    "standard": (1, 3, 5),
    "deep": (5, 5, 5),
}
WORK: dict[str, Work] = {
    **dict.fromkeys([*SURVEY, "librarian", "supervisor", "resolver"], "research"),
    **dict.fromkeys(PANEL, "forecast"),
    **dict.fromkeys(["evaluator", "reviewer"], "critic"),
    "planner": "structured",
}


class Design(Frozen):
    models: dict[str, ModelChoice]
    treatment: Treatment
    depth: Depth
    pool: str | None
    context: int
    purpose: Purpose = "forecast"
    sources: tuple[str, ...] = ()
    track: Literal["autonomous", "assisted"] = "autonomous"
    format: int = FORMAT_VERSION

    @classmethod
    def configured(cls, settings: Settings, model: str | None, fallback: str | None) -> Self:
        """Every role goes to `model`, or else where the policy sends it, or else to `fallback`."""
        models = {}
        for role, work in WORK.items():
            if not (name := model or assigned(settings, work, role) or fallback):
                raise BadInput(
                    f"research needs a model for its {work} work. Set AGENT_DEFAULT=MODEL, or "
                    "write -f research:MODEL."
                )
            models[role] = choose(name, settings)
        return cls(models=models, **dict(settings.research))

    @property
    def shares_dossier(self) -> bool:
        return self.treatment != "independent_research"

    @property
    def searches(self) -> bool:
        """Whether any model gets to choose a query."""
        return self.treatment != "no_external_research" and bool(self.sources)

    @property
    def follows_up(self) -> bool:
        return self.searches and self.treatment != "shared_frozen_dossier"

    def outline(self, complexity: int | None = None, wanted: tuple[str, ...] = ()) -> Outline:
        """The planner's wishes, held to the depth. The first three roles always sit."""
        least, usual, most = _COMPLEXITY[self.depth]
        complexity = usual if complexity is None else min(max(complexity, least), most)
        if self.purpose != "forecast":
            roles = tuple(SURVEY) if self.purpose == "survey" else ("resolver",)
            return Outline(complexity=complexity, roles=roles, rounds=1)
        seats, rounds = _SIZES[complexity]
        order = dict.fromkeys([*list(PANEL)[:3], *(r for r in wanted if r in PANEL), *PANEL])
        return Outline(complexity=complexity, roles=tuple(order)[:seats], rounds=rounds)

    def allowance(self, outline: Outline) -> int:
        """Searches that one researcher may make; and as many pages and series besides."""
        share = math.ceil(query_budget(outline) / len(outline.roles))
        return min(share, 1 if self.depth == "quick" else 3) if self.follows_up else 0


def query_budget(outline: Outline) -> int:
    return 2 + 2 * outline.complexity
