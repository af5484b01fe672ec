"""The board, by the official rules."""
