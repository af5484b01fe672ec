"""The arena: its jobs, and what its admin does."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import oddsmith
from oddsmith.cli.terminal import AsJson, report
from oddsmith.core.errors import BadInput, quoted

if TYPE_CHECKING:
    from pydantic import BaseModel

app = typer.Typer()

Force = Annotated[bool, Option("--force", help="Start this week's cohort on any day.")]
CohortName = Annotated[str, Argument(metavar="COHORT", help="Its id, or the date of its Sunday.")]
ReviewId = Annotated[str, Argument(metavar="REVIEW")]


def _report(result: "BaseModel", as_json: bool) -> None:
    from oddsmith.cli.arena.running_views import show

    report(result, as_json, show)


def _run(job: str, as_json: bool, *, force: bool = False, execute: bool = False) -> None:
    with oddsmith.Oddsmith() as library:
        ran = library.arena.run_job(job, force=force, execute=execute)
    _report(ran, as_json)
    if not ran.success:
        raise typer.Exit(1)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show the live arena's budget, jobs and cohorts."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.status(), as_json)


@app.command()
def sync_markets(as_json: AsJson = False) -> None:
    """Refresh the top markets, and those that are held, overdue or long unseen."""
    _run("sync-markets", as_json)


@app.command()
def start_cohort(force: Force = False, as_json: AsJson = False) -> None:
    """Start this week's cohort, if it is the first hour of Sunday. It spends nothing."""
    _run("start-cohort", as_json, force=force)


@app.command()
def run_decisions(
    execute: Annotated[bool, Option("--execute", help="Spend, within the budget.")] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Plan this week's decisions, or make them. Starts the cohort if it is due."""
    _run("run-decisions", as_json, force=force, execute=execute)


@app.command()
def check_resolutions(as_json: AsJson = False) -> None:
    """Settle the held markets that have resolved."""
    _run("check-resolutions", as_json)


@app.command()
def take_snapshots(as_json: AsJson = False) -> None:
    """Record the price of all that is held."""
    _run("take-snapshots", as_json)


@app.command()
def check_model_lineup(as_json: AsJson = False) -> None:
    """Look for newer releases in OpenRouter's catalog. It is free."""
    _run("check-model-lineup", as_json)


@app.command()
def backup(as_json: AsJson = False) -> None:
    """Back up the ledger, and remove the oldest backups."""
    _run("backup", as_json)


@app.command()
def lineup(as_json: AsJson = False) -> None:
    """Show who enters the next cohort, and the review that awaits you."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.lineup(), as_json)


@app.command()
def approve(
    review: ReviewId,
    choose: Annotated[
        list[str] | None,
        Option(metavar="FAMILY=MODEL", help="Another candidate. FAMILY= changes nothing there."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give future cohorts the releases that a review proposes."""
    choices = {}
    for choice in choose or ():
        family, equals, model = choice.partition("=")
        if not equals:
            raise BadInput(f"{quoted(choice)} is not a choice. Write FAMILY=MODEL.")
        choices[family.strip()] = model.strip()
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.approve(review, choices), as_json)


@app.command()
def dismiss(review: ReviewId, as_json: AsJson = False) -> None:
    """Close a review and keep the lineup."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.dismiss(review), as_json)


@app.command()
def archive(cohort: CohortName, as_json: AsJson = False) -> None:
    """Take a cohort out of decisions, rankings and charts. It still settles."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.archive(cohort), as_json)


@app.command()
def restore(cohort: CohortName, as_json: AsJson = False) -> None:
    """Bring an archived cohort back."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.restore(cohort), as_json)


@app.command()
def cancel_market(
    market: Annotated[str, Argument(metavar="MARKET", help="Our id, or Polymarket's.")],
    as_json: AsJson = False,
) -> None:
    """Refund what is left of every stake in a market. It cannot be undone."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.cancel_market(market), as_json)


@app.command()
def costs(as_json: AsJson = False) -> None:
    """Show what decisions have cost, by family and by week."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.costs(), as_json)


@app.command()
def logs(limit: Annotated[int, Option(metavar="N")] = 30, as_json: AsJson = False) -> None:
    """Show the latest job results, anomalies and admin actions."""
    with oddsmith.Oddsmith() as library:
        _report(library.arena.admin.logs(limit=limit), as_json)


@app.command()
def export(
    cohort: CohortName,
    start: Annotated[str | None, Option("--from", metavar="TIME")] = None,
    end: Annotated[str | None, Option("--to", metavar="TIME")] = None,
    table: Annotated[list[str] | None, Option(metavar="NAME", help="Default: all.")] = None,
    prompts: Annotated[bool, Option("--prompts", help="With prompts and replies.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a cohort, or up to seven days of it, as a ZIP of CSV files."""
    with oddsmith.Oddsmith() as library:
        exported = library.arena.admin.export(
            cohort, start=start, end=end, tables=table or (), include_prompts=prompts
        )
    _report(exported, as_json)
