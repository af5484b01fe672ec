"""Its files: fetched, imported, written and checked."""
