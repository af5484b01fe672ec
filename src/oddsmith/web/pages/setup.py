"""Setup: what `doctor` finds, and what to do next."""

from fastapi import APIRouter, Request, Response

from oddsmith.reports.doctor import Group
from oddsmith.web.context import Library
from oddsmith.web.rendering import page

router = APIRouter()

_SECTIONS: dict[Group, tuple[str, str]] = {
    "panel": ("Forecasters", "Who answers by default, and those that you have named."),
    "policy": ("Policy", "Which model does each part of research."),
    "models": ("Providers", "One is enough. A key goes to its own provider and nowhere else."),
    "profiles": ("Subscriptions", "Logins of command-line agents that answer as models."),
    "sources": ("Sources", "Where research looks for evidence."),
    "schedule": ("Schedule", "What happens while you are away."),
    "general": ("Files and ledger", "Where everything is kept."),
}


@router.get("/setup")
def setup(request: Request, library: Library) -> Response:
    checks = library.doctor().checks
    wanting = {(check.group, check.name) for check in checks if check.status == "missing"}
    return page(
        request,
        "setup.html",
        sections=_SECTIONS,
        checks=checks,
        problems=[check for check in checks if check.status == "problem"],
        needs_model=("panel", "panel") in wanting,
        needs_budget=("schedule", "updates") in wanting,
    )
