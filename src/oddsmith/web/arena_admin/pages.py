"""The admin's pages. They are plain forms, with no script."""

from collections.abc import Callable
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import FileResponse

from oddsmith.arena.running.exports import TABLES
from oddsmith.arena.running.results import Decided, Ran
from oddsmith.arena.running.timetable import JOBS
from oddsmith.core.errors import BadInput, OddsmithError
from oddsmith.core.notation import counted
from oddsmith.ledger.logs import Kind, Level
from oddsmith.web.arena_admin.access import COOKIE, NO_PASSWORD, Visiting, Visitor
from oddsmith.web.arena_admin.api import Action, EntryId, act
from oddsmith.web.context import Library
from oddsmith.web.rendering import page, see

ROOT = "/arena/admin"
SECTIONS = {"": "Jobs", "/lineup": "Lineup", "/costs": "Costs", "/logs": "Log", "/export": "Export"}
_ENTRIES, _LONGEST_NOTICE = 50, 1_200
Field = Annotated[str, Form()]


def _logged_in(visitor: Visiting) -> None:
    visitor.pace("admin")
    if not visitor.is_admin:
        raise HTTPException(303, "Log in first.", {"Location": f"{ROOT}/login"})


door = APIRouter(prefix=ROOT)
router = APIRouter(prefix=ROOT, dependencies=[Depends(_logged_in)])


@door.get("/login")
def login_page(request: Request, visitor: Visiting) -> Response:
    return _login(request, visitor, None if visitor.can_log_in else NO_PASSWORD)


@door.post("/login")
def log_in(request: Request, visitor: Visiting, password: Field = "") -> Response:
    try:
        visitor.log_in(password, onward := see(ROOT))
    except HTTPException as refusal:
        return _login(request, visitor, refusal.detail, refusal.status_code)
    return onward


def _login(request: Request, visitor: Visitor, problem: str | None, status: int = 200) -> Response:
    is_open = visitor.can_log_in
    return page(request, "arena_admin/login.html", status, problem=problem, is_open=is_open)


@router.post("/logout")
def log_out() -> Response:
    (onward := see(f"{ROOT}/login")).delete_cookie(COOKIE, httponly=True)
    return onward


@router.get("")
def jobs(request: Request, visitor: Visiting, library: Library) -> Response:
    return _page(request, visitor, "jobs", arena=library.arena.status())


@router.get("/lineup")
def lineup(request: Request, visitor: Visiting) -> Response:
    benchmark = visitor.admin.lineup()
    default = next((each for each in benchmark.lineups if each.is_default), None)
    changes = visitor.admin.rollover(default.lineup_id).changes if default else []
    return _page(request, visitor, "lineup", benchmark=benchmark, changes=changes)


@router.get("/costs")
def costs(request: Request, visitor: Visiting) -> Response:
    return _page(request, visitor, "costs", costs=visitor.admin.costs())


@router.get("/logs")
def logs(
    request: Request,
    visitor: Visiting,
    level: Level | Literal[""] = "",
    kind: Kind | Literal[""] = "",
    before: EntryId = None,
) -> Response:
    log = visitor.admin.logs(
        level=level or None, kind=kind or None, limit=_ENTRIES + 1, before=before
    )
    entries = log.entries[:_ENTRIES]
    older = entries[-1].id if len(log.entries) > _ENTRIES else None
    return _page(request, visitor, "logs", entries=entries, older=older, level=level, kind=kind)


@router.get("/export")
def export_page(request: Request, visitor: Visiting, library: Library) -> Response:
    return _page(request, visitor, "export", cohorts=library.arena.status().cohorts, tables=TABLES)


@router.post("/export")
def export(
    visitor: Visiting,
    cohort_id: Field = "",
    start: Field = "",
    end: Field = "",
    tables: Annotated[tuple[str, ...], Form()] = (),
    prompts: Annotated[bool, Form()] = False,
) -> Response:
    try:
        if not tables:
            raise BadInput("tick at least one table.")
        exported = visitor.admin.export(
            cohort_id, start=start, end=end, tables=tables, include_prompts=prompts
        )
    except OddsmithError as error:
        return _back(visitor, "/export", "bad", str(error))
    return FileResponse(exported.path, filename=exported.name)


@router.post("/action")
def action(visitor: Visiting, library: Library, asked: Annotated[Action, Form()]) -> Response:
    def work() -> str:
        if asked.action not in JOBS:
            return act(library, asked).message
        ran = library.arena.run_job(asked.action, force=asked.force, execute=asked.execute)
        return _worded(asked.action, ran)

    return _after(visitor, "/lineup" if asked.action == "check-model-lineup" else "", work)


async def _choices(request: Request) -> dict[str, str]:
    return {family: str(model) for family, model in (await request.form()).items()}


@router.post("/lineup/{review_id}/approve")
def approve(
    review_id: str, visitor: Visiting, choices: Annotated[dict[str, str], Depends(_choices)]
) -> Response:
    def work() -> str:
        visitor.admin.approve(review_id, choices)
        return "Approved. Cohorts that have started keep their own lineup."

    return _after(visitor, "/lineup", work)


@router.post("/lineup/{review_id}/dismiss")
def dismiss(review_id: str, visitor: Visiting) -> Response:
    return _after(visitor, "/lineup", lambda: f"Review {visitor.admin.dismiss(review_id).status}.")


@router.post("/lineup/{lineup_id}/default")
def make_default(lineup_id: str, visitor: Visiting) -> Response:
    def work() -> str:
        return f"Future cohorts get {visitor.admin.make_default(lineup_id).name}."

    return _after(visitor, "/lineup", work)


def _worded(job: str, ran: Ran) -> str:
    said = f"{job}: {ran.summary.rstrip('.')}."
    if isinstance(ran, Decided) and ran.status == "planned":
        who = ", ".join(dict.fromkeys(due.family for due in ran.due)) or "nobody"
        said = f"{counted(len(ran.due), 'decision')} due, from {who}. Nothing was spent."
    if not ran.success:
        raise OddsmithError(said)
    return " ".join([said, *ran.notes[:3]])


def _after(visitor: Visitor, section: str, work: Callable[[], str]) -> Response:
    try:
        return _back(visitor, section, "good", work())
    except OddsmithError as error:
        return _back(visitor, section, "bad", str(error))


def _back(visitor: Visitor, section: str, tone: str, message: str) -> Response:
    """The notice is signed, so that a link cannot put words on the page."""
    said = visitor.signed(f"{tone} {message[:_LONGEST_NOTICE]}", "notice")
    return see(f"{ROOT}{section}?{urlencode({'said': said})}")


def _page(request: Request, visitor: Visitor, name: str, **context: Any) -> Response:
    said = visitor.unsigned(request.query_params.get("said", ""), "notice") or ""
    tone, _, notice = said.partition(" ")
    frame: dict[str, Any] = {"root": ROOT, "sections": SECTIONS, "tone": tone, "notice": notice}
    shown = page(request, f"arena_admin/{name}.html", **frame, **context)
    shown.headers["Cache-Control"] = "no-store"
    return shown
