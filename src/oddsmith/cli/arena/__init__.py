"""`oddsmith arena`."""

import typer

from oddsmith.cli.arena import results, running

app = typer.Typer(
    name="arena",
    help="Trade paper money on prediction markets, live or on recorded history.",
    no_args_is_help=True,
)
for commands in (results, running):
    app.add_typer(commands.app)
