"""The only SQL: an append-only, hash-chained record on SQLite or Postgres."""

from oddsmith.ledger.ledger import Ledger, listing

__all__ = ["Ledger", "listing"]
