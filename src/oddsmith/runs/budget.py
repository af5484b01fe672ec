"""A run's cost cap."""

import asyncio
from contextlib import suppress

from oddsmith.core.errors import Unavailable
from oddsmith.ledger import Ledger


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
                with suppress(Unavailable):  # which errs on the side of the cap
                    await asyncio.to_thread(self._runs.release, self._run_id, ceiling - cost)
