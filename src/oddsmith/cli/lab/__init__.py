"""`oddsmith lab`."""

import typer

from oddsmith.cli.lab import attention, batches, benchmarks, calibration

app = typer.Typer(
    name="lab",
    help="Find out what goes wrong, and promote only what is proven.",
    no_args_is_help=True,
)
for commands in (attention, calibration, benchmarks, batches):
    app.add_typer(commands.app)
