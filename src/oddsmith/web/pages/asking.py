"""Ask: from a draft to a contract, and from its launch to its answers."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, get_args
from uuid import uuid4

from fastapi import APIRouter, Depends, Form, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel

from oddsmith.backstage import Backstage
from oddsmith.core.base import digest
from oddsmith.core.errors import BadInput, Refused, SourceFailed, located
from oddsmith.core.kinds import KINDS
from oddsmith.core.links import Link
from oddsmith.core.request import Depth
from oddsmith.core.request import Request as Asking
from oddsmith.core.times import now
from oddsmith.library import Oddsmith
from oddsmith.runs.drafts import Draft
from oddsmith.runs.people import example
from oddsmith.web.context import Library
from oddsmith.web.deadlines import deadline_in
from oddsmith.web.forms import cost_cap
from oddsmith.web.rendering import page, see

router = APIRouter()

_MOST_EVENTS = 500
_POLL_SECONDS = 0.25
_STARTERS = (
    "Will the central bank cut its rate at its next meeting?",
    "How many electric cars will be sold in Norway in 2028?",
    "When will the new airport line open?",
    "Who wins the contract: Acme, Borealis or Cirrus?",
)


class Order(BaseModel):
    """The contract's form. Lists are one item to a line."""

    prompt: str = ""
    type: str = ""
    criteria: str = ""
    resolution_date: str = ""
    background: str = ""
    unit: str = ""
    categories: str = ""
    thresholds: str = ""
    condition: str = ""
    tags: str = ""
    as_of: str = ""
    depth: str = ""
    track: str = ""
    evidence: str = ""
    forecasters: list[str] = []
    other_models: str = ""
    max_cost: str = ""
    own_forecast: str = ""
    #: Made with the contract, so that pressing Launch twice starts one run.
    key: str = ""
    #: The estimate that was on the page. Launching needs it to be the present one.
    confirmed: str = ""
    launch: bool = False

    def body(self) -> dict[str, object]:
        """Fields that belong to another type are left out, so that the type can be changed."""
        terms = {"prompt", "type", "criteria", "resolution_date", "background", "tags", "as_of"}
        body: dict[str, object] = self.model_dump(include=terms | {"depth", "track", "evidence"})
        own: dict[str, dict[str, object]] = {
            "numeric": {"unit": self.unit},
            "categorical": {"categories": _lines(self.categories)},
            "thresholded": {"unit": self.unit, "thresholds": _lines(self.thresholds)},
            "conditional": {"condition": self.condition},
        }
        return body | own.get(self.type, {})

    def panel(self) -> list[str]:
        return self.forecasters + _lines(self.other_models.replace(",", "\n"))


@router.get("/")
def home(request: Request, library: Library, prompt: str = "") -> Response:
    return page(
        request,
        "ask.html",
        prompt=prompt,
        starters=_STARTERS,
        runs=library.runs(limit=5).runs,
        counts=library.questions(sort="newest", limit=1).counts,
    )


@router.post("/ask")
def contract(request: Request, library: Library, order: Annotated[Order, Form()]) -> Response:
    """Show the contract, or launch it. A mistake comes back with everything that was typed."""
    offered, draft, error = library.forecasters(), None, None
    suggested, is_market = None, bool(Link.of(order.prompt))
    if is_new := not order.key:
        order.key, order.forecasters = uuid4().hex, library.default_panel()
        is_dated = order.resolution_date or is_market
        if not is_dated and (suggested := deadline_in(order.prompt, now().date())):
            order.resolution_date = suggested.isoformat()
    try:
        if is_new:  # it depends on the type, which is known only if the draft can be read
            order.forecasters = library.default_panel(Backstage(library).confined(order.body()))
        if not order.panel():
            raise BadInput("Choose at least one forecaster.")
        draft = library.prepare(Backstage(library).confined(order.body()), order.panel())
        is_as_shown = not draft.estimate.calls or order.confirmed == _ticket(draft)
        if order.launch and is_as_shown:
            return see(f"/runs/{_launch(library, order, draft)}")
        if order.launch:
            error = "Your changes altered the likely cost. Check it, then launch."
        _fill_in(order, draft)
    except (BadInput, SourceFailed) as refusal:
        error = str(refusal)
    files = library.home / "files"
    return page(
        request,
        "market_contract.html" if draft and is_market else "contract.html",
        400 if error else 200,
        order=order,
        draft=draft,
        error=error,
        suggested=suggested,
        ticket=_ticket(draft) if draft else "",
        example=_example(draft) if draft else "",
        types=KINDS,
        depths=get_args(Depth),
        offered=offered,
        folders=sorted(path.name for path in files.glob("*") if path.is_dir()),
    )


@router.get("/runs/{run_id}")
def run(request: Request, library: Library, run_id: str) -> Response:
    found = library.run(run_id)
    if found.status == "finished" and len(found.question_ids) == 1 and found.result.answered:
        return see(f"/forecasts/{found.question_ids[0]}")
    events = [event.model_dump(mode="json") for event in library.events(run_id)[-_MOST_EVENTS:]]
    return page(request, "run.html", run=found, events=events)


def _known_run(library: Library, run_id: str) -> str:
    """Checked before the stream starts, while a 404 can still be sent."""
    return library.run(run_id).id


@router.get("/runs/{run_id}/events", response_class=EventSourceResponse)
async def progress(
    library: Library,
    known: Annotated[str, Depends(_known_run)],
    after: int = 0,
    last_event_id: Annotated[int, Header()] = 0,
) -> AsyncIterator[ServerSentEvent]:
    after = max(after, last_event_id)
    while True:
        found = await run_in_threadpool(library.run, known)
        for event in await run_in_threadpool(library.events, known, after):
            yield ServerSentEvent(data=event, event="step", id=str(after := event.seq))
        if found.is_over:
            yield ServerSentEvent(data=found.status, event="done")
            return
        await asyncio.sleep(_POLL_SECONDS)


@router.post("/runs/{run_id}/cancel")
def cancel(library: Library, run_id: str) -> Response:
    library.cancel(run_id)
    return see(f"/runs/{run_id}")


def _launch(library: Oddsmith, order: Order, draft: Draft) -> str:
    """The person's own forecast goes on record first, before any other could sway it."""
    request, cap = Backstage(library).confined(order.body()), cost_cap(order.max_cost)
    # Going back and changing the contract makes another order, not a clash with the first.
    key = f"{order.key}:{digest(order.model_dump(exclude={'confirmed'}))}"
    if not order.own_forecast.strip():
        return library.submit(request, order.panel(), max_cost=cap, key=key).id
    _record(library, Asking(question=draft.question) if Link.of(order.prompt) else request, order)
    order.own_forecast = ""  # if the form comes back, there is no second one to make
    with located("Your own forecast is on record, but nothing was launched"):
        return library.submit(request, order.panel(), max_cost=cap, key=key).id


def _record(library: Oddsmith, request: Asking, order: Order) -> None:
    if order.as_of:
        raise BadInput("Your own forecast is made today. Clear it, or the backtest's date.")
    try:
        with located("Your forecast"):
            library.record(request, order.own_forecast)
    except Refused:
        raise Refused(
            "This question has a forecast of yours already, or is settled. Clear yours here to "
            "launch; an open question takes updates on its own page."
        ) from None


def _ticket(draft: Draft) -> str:
    """Who is asked, and how often. A longer wording moves the cost too little to ask again."""
    return digest(draft.forecasters, draft.estimate.calls)


def _example(draft: Draft) -> str:
    shown = "70%" if draft.question.type == "binary" else example(draft.question).strip('"')
    return f"Write it like this: {shown}"


def _fill_in(order: Order, draft: Draft) -> None:
    """Show what was read from the wording, to be corrected."""
    terms = draft.question.model_dump()
    order.type = draft.question.type
    if Link.of(order.prompt):
        order.criteria, order.unit = terms["criteria"], terms["unit"] or ""
        order.resolution_date = str(terms["resolution_date"] or "")
    order.condition = order.condition or terms.get("condition", "")
    order.categories = order.categories or "\n".join(terms.get("categories", ()))
    labels = (level["label"] for level in terms.get("thresholds", ()))
    order.thresholds = order.thresholds or "\n".join(labels)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
