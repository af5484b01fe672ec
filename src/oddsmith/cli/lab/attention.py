"""The lab: what needs attention."""

import typer

app = typer.Typer()
