"""Rounds, and runs on them."""

import typer

app = typer.Typer()
