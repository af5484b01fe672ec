"""A bot for Metaculus tournaments."""
