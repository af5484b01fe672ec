"""The arena: running it."""

import typer

app = typer.Typer()
