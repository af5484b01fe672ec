"""The arena: replays and results."""

import typer

app = typer.Typer()
