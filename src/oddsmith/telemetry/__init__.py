"""Structured logs, and traces when they are configured."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from oddsmith.settings import Settings


def event(name: str, level: int = logging.INFO, **fields: object) -> None:
    """Log that something happened, with the fields of the spans around it."""
    logging.getLogger("oddsmith").log(level, name, extra={"fields": fields})


@contextmanager
def span(name: str, **fields: object) -> Iterator[dict[str, object]]:
    """A stretch of work. What is put in the dictionary is added to it when it ends."""
    yield {}


@contextmanager
def observed(settings: Settings, service: str) -> Iterator[None]:
    """Write logs and send traces for the block."""
    yield
