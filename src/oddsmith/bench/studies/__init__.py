"""Looking into runs, with raw scores."""
