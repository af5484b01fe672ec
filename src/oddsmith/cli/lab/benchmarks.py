"""The lab: benchmarks and the gate."""

import typer

app = typer.Typer()
