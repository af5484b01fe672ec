"""Files in and out."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import oddsmith
from oddsmith.cli.terminal import AsJson, report

app = typer.Typer()


@app.command()
def fetch(
    folder: Annotated[
        Path | None,
        Option("--from", metavar="DIR", help="Read question_sets/ and resolution_sets/ here."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Let an older copy replace a newer.")] = False,
    as_json: AsJson = False,
) -> None:
    """Download question sets, resolution sets and leaderboards, or read them from a folder."""
    from oddsmith.cli.bench.file_views import show_fetched

    with oddsmith.Oddsmith() as library:
        report(library.bench.fetch(folder, force=force), as_json, show_fetched)


@app.command("import")
def import_files(
    files: Annotated[list[Path], Argument(metavar="FILE...")], as_json: AsJson = False
) -> None:
    """Record submissions and processed forecast sets, each under its model's name."""
    from oddsmith.cli.bench.file_views import show_imported

    with oddsmith.Oddsmith() as library:
        report(library.bench.import_files(files), as_json, show_imported)
