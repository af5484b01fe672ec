"""Looking into runs."""

import typer

app = typer.Typer()
