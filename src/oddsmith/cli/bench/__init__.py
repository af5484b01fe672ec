"""`oddsmith bench`."""

import typer

from oddsmith.cli.bench import analysis, board, files, running

app = typer.Typer(
    name="bench",
    help="ForecastBench: backtest any forecaster, score it as the official board does, and submit.",
    no_args_is_help=True,
)
for commands in (files, running, board, analysis):
    app.add_typer(commands.app)
