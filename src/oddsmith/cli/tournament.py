"""`oddsmith tournament`."""

import typer

app = typer.Typer()
