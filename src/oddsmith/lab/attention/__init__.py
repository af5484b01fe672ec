"""What goes wrong: the attention queue, and the dimensions that explain it."""
