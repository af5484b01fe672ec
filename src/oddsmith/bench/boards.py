"""The board of a file, and that of a ledger."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from oddsmith.bench.board import board_of
from oddsmith.bench.entries import read_panel
from oddsmith.bench.official import official_board
from oddsmith.bench.panel_file import read_panel_file
from oddsmith.bench.rounds import known_rounds
from oddsmith.bench.rules import Rules
from oddsmith.bench.selection import Selection
from oddsmith.bench.standings import Board
from oddsmith.ledger import Ledger


def board_of_file(path: Path, rules: Rules, selection: Selection) -> Board:
    panel, notes = read_panel_file(path)
    if selection != Selection():
        rules = replace(rules, rounds=selection.among(np.unique(panel.rows["round"]).tolist()))
    board = board_of(panel, rules)
    return board.model_copy(update={"notes": [*board.notes, *notes]})


def board_of_ledger(ledger: Ledger, rules: Rules, selection: Selection) -> Board:
    if selection != Selection():
        rules = replace(rules, rounds=selection.among(known_rounds(ledger)))
    board = board_of(read_panel(ledger), replace(rules, has_own_pool=True))
    official = official_board(ledger, rules.board, board.forecasters)
    return board.model_copy(update={"official": official})
