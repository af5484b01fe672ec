"""The lab: batches and exports."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import oddsmith
from oddsmith.cli.terminal import (
    AsJson,
    Execute,
    Forecasters,
    MaxCost,
    report,
)

app = typer.Typer()
batch = typer.Typer(
    name="batch",
    help="Forecast, resolve and report on a named file of cases.",
    no_args_is_help=True,
)
app.add_typer(batch)

BatchId = Annotated[str, Option(metavar="NAME", help="The name that links its phases.")]
Cases = Annotated[
    list[str] | None, Option("--case", metavar="ID", help="Only this case. Repeat it.")
]
OutDir = Annotated[
    Path | None, Option(metavar="DIR", help="For its files. Default: under batches/ in the home.")
]


@batch.command()
def run(
    input: Annotated[Path, Option(metavar="FILE", help="Lines of {id, body}, or CSV of requests.")],
    forecasters: Forecasters = None,
    batch_id: Annotated[str | None, Option(metavar="NAME", help="Default: the file's.")] = None,
    cases: Cases = None,
    out_dir: OutDir = None,
    execute: Execute = False,
    max_cost: MaxCost = None,
    as_json: AsJson = False,
) -> None:
    """Plan a batch's forecasts, or make them. No answer is paid for twice."""
    from oddsmith.cli.lab.batch_views import show_manifest
    from oddsmith.cli.progress import watching

    with oddsmith.Oddsmith() as library, watching() as watch:
        manifest = library.lab.batch_run(
            input,
            forecasters or (),
            batch_id=batch_id,
            cases=cases or (),
            out_dir=out_dir,
            execute=execute,
            max_cost=max_cost,
            watch=watch,
        )
    report(manifest, as_json, show_manifest)
    raise typer.Exit(int(execute and any(case.status == "failed" for case in manifest.cases)))


@batch.command()
def resolve(
    input: Annotated[Path, Option(metavar="FILE", help="Lines of {id, resolvedValue}, or CSV.")],
    batch_id: BatchId,
    cases: Cases = None,
    out_dir: OutDir = None,
    execute: Execute = False,
    as_json: AsJson = False,
) -> None:
    """Check a batch's outcomes, or record them: all, or none."""
    from oddsmith.cli.lab.batch_views import show_outcomes

    with oddsmith.Oddsmith() as library:
        resolved = library.lab.batch_resolve(
            batch_id, input, cases=cases or (), out_dir=out_dir, execute=execute
        )
    report(resolved, as_json, show_outcomes)


@batch.command("report")
def write_report(batch_id: BatchId, out_dir: OutDir = None, as_json: AsJson = False) -> None:
    """Write a batch's scores, backlog and health as JSON and Markdown."""
    from oddsmith.cli.lab.batch_views import show_report

    with oddsmith.Oddsmith() as library:
        report(library.lab.batch_report(batch_id, out_dir=out_dir), as_json, show_report)


@batch.command()
def index(as_json: AsJson = False) -> None:
    """List the batches, each with its health."""
    from oddsmith.cli.lab.batch_views import show_index

    with oddsmith.Oddsmith() as library:
        report(library.lab.batches(), as_json, show_index)


@batch.command()
def health(batch_id: BatchId, as_json: AsJson = False) -> None:
    """Say whether a batch is healthy, is to be watched or needs attention, and why."""
    from oddsmith.cli.lab.batch_views import show_health

    with oddsmith.Oddsmith() as library:
        report(library.lab.batch_health(batch_id), as_json, show_health)


@app.command()
def export(
    path: Annotated[Path, Argument(help="A .duckdb file, a .zip archive, or a folder.")],
    format: Annotated[
        str | None, Option(metavar="NAME", help="For a folder: csv, parquet or traces.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Write over an earlier export.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write tables for analysis, trace bundles, or an archive of everything."""
    from oddsmith.cli.lab.batch_views import show_exported

    with oddsmith.Oddsmith() as library:
        report(library.lab.export(path, format, force=force), as_json, show_exported)
