"""The research team: plan, dossier, a panel of roles, evaluation and review."""

from oddsmith.forecasters.research.design import Design
from oddsmith.forecasters.research.team import ResearchTeam

__all__ = ["Design", "ResearchTeam"]
