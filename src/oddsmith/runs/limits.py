"""What a call must wait for: its provider's pace, and room under the run's cap."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from time import monotonic

from oddsmith.ledger import Ledger


class Gate:
    """One service's limits, shared by every run in this process."""

    def __init__(self, concurrency: int | None, calls_per_minute: float | None) -> None:
        self.seat = asyncio.Semaphore(concurrency) if concurrency else nullcontext()
        self._interval = 60 / calls_per_minute if calls_per_minute else 0.0
        self._line = asyncio.Lock()
        self._opens_at = 0.0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Callers pass singly. What else one needs it takes inside, so waits cannot bunch calls."""
        async with self._line:
            await self._until_open()
            yield
            await self._until_open()  # it may have been paused meanwhile
            self._opens_at = monotonic() + self._interval

    def pause(self, seconds: float) -> None:
        self._opens_at = max(self._opens_at, monotonic() + seconds)

    async def _until_open(self) -> None:
        while (wait := self._opens_at - monotonic()) > 0:
            await asyncio.sleep(wait)


class Budget:
    """A hard cap. Each call sets aside the most it could cost, in the ledger, before it starts.

    So parallel calls cannot overrun the cap, and a call lost in a crash stays counted.
    """

    def __init__(self, ledger: Ledger, run_id: str, cap: float) -> None:
        self.cap = cap
        self._runs, self._run_id = ledger.runs, run_id
        self._unsettled = 0
        self._changed = asyncio.Condition()

    async def reserve(self, ceiling: float) -> bool:
        """False if there is no room, even once the calls in flight have settled."""
        async with self._changed:
            while not await asyncio.to_thread(self._runs.reserve, self._run_id, ceiling):
                if not self._unsettled:
                    return False
                await self._changed.wait()
            self._unsettled += 1
            return True

    async def settle(self, ceiling: float, cost: float | None) -> None:
        """A call whose cost is unknown keeps all that it reserved."""
        async with self._changed:
            self._unsettled -= 1
            self._changed.notify_all()
            if cost is not None:
                await asyncio.to_thread(self._runs.release, self._run_id, ceiling - cost)
