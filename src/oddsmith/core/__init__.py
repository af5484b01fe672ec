"""The concepts as types, and the errors. No I/O."""
