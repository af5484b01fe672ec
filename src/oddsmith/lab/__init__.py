"""Finding out what goes wrong, and promoting only what is proven."""
