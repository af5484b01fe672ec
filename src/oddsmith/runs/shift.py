"""Whether this process is a worker, for the code deep inside a duty that has to know."""

from contextvars import ContextVar
from threading import Event

#: One for each `working` block that is open.
stops: list[Event] = []
#: Set around the scheduler's chores. A run that they start stops with the worker, and is left to
#: the others, as if it had been queued.
chore_stop: ContextVar[Event | None] = ContextVar("chore_stop", default=None)
