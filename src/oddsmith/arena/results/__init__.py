"""What the arena has to show: accounts, rankings, curves and markets, read from the ledger."""
