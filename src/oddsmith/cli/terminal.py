"""Where output goes. With `--json`, standard output holds one object and nothing else."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from oddsmith.core.errors import inert

if TYPE_CHECKING:
    from pydantic import BaseModel
    from rich.console import Console

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
MaxCost = Annotated[
    float | None,
    typer.Option(metavar="USD", help="A hard cap on this work, with what it has already spent."),
]
Concurrency = Annotated[int | None, typer.Option(metavar="N", help="Calls at once.")]
Execute = Annotated[bool, typer.Option("--execute", help="Do it. Without this, only plan.")]
Forecasters = Annotated[
    list[str] | None,
    typer.Option("--forecaster", "-f", metavar="NAME", help="Any forecaster. Repeat it."),
]
Note = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")]
Reviewer = Annotated[str | None, typer.Option(metavar="NAME", help="Who decides.")]
Result = TypeVar("Result", bound="BaseModel")


def console(*, stderr: bool = False) -> "Console":
    """Markup is off: brackets in a user's question are only brackets."""
    from oddsmith.cli.inert import InertConsole

    return InertConsole(stderr=stderr, markup=False, emoji=False, highlight=False)


def report(result: Result, as_json: bool, show: Callable[["Console", Result], Any]) -> None:
    if as_json:
        print_json(result.model_dump(mode="json"))
        show_notes(console(stderr=True), getattr(result, "notes", ()))
    else:
        show(console(), result)


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result))


def show_notes(out: "Console", notes: Iterable[str]) -> None:
    for note in notes:
        out.print(note, style="yellow")


def fail(message: str, code: int, as_json: bool, details: Mapping[str, object] = {}) -> int:
    print(f"oddsmith: {inert(message)}", file=sys.stderr)
    if as_json:
        print_json({"error": message, **details})
    return code
