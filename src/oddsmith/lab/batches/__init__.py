"""Named batches. The ledger holds their steps, and their files are drawn from it."""
