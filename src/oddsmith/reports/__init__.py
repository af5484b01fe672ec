"""Queries over the ledger: scoreboards, comparisons and slices. Nothing here is stored."""
