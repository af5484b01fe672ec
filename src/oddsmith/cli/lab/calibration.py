"""The lab: calibration."""

import typer

app = typer.Typer()
