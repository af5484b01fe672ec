"""A board for a terminal."""

from rich.console import Console
from rich.text import Text

from oddsmith.bench.standings import Board
from oddsmith.cli.bench.run_views import index
from oddsmith.cli.tables import print_columns, print_notes


def show_board(console: Console, board: Board) -> None:
    console.print(Text(board.adjustment))
    if standings := board.forecasters:
        columns = {"Index": [index(own.index_overall) for own in standings.values()]}
        print_columns(console, [Text(name) for name in standings], columns)
    print_notes(console, board.notes)
