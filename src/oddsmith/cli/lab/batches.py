"""The lab: batches and exports."""

import typer

app = typer.Typer()
