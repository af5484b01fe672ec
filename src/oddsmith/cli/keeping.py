"""Backing up, restoring and moving a home."""

import typer

app = typer.Typer()
