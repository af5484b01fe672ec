"""Anything that turns a brief into an answer. No SQL, and no way to the world but the brief."""
