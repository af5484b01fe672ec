"""A run's cost cap."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from oddsmith.core.errors import Unavailable
from oddsmith.core.notation import counted
from oddsmith.ledger import Ledger

#: A task is given this many times its estimate, for a second round and its last call's ceiling.
_HEADROOM = 2


class Budget:
    """A hard cap. Each call sets aside the most it could cost, in the ledger, before it starts.

    So parallel calls cannot overrun the cap, and a call lost in a crash stays counted.
    """

    def __init__(self, ledger: Ledger, run_id: str, cap: float) -> None:
        self.cap = cap
        self._runs, self._run_id = ledger.runs, run_id
        self._unsettled = 0
        self._changed = asyncio.Condition()
        self._begun: list[float] = []
        self._task_ended = asyncio.Condition()

    @asynccontextmanager
    async def begun(self, estimate: float) -> AsyncIterator[None]:
        """A task waits until the cap can see it through beside the others, or they have ended.
        Otherwise a batch could spend it all on the first half of every forecast."""
        async with self._task_ended:
            while self._begun and _HEADROOM * (sum(self._begun) + estimate) > await self._left():
                await self._task_ended.wait()
            self._begun.append(estimate)
        try:
            yield
        finally:
            async with self._task_ended:
                self._begun.remove(estimate)
                self._task_ended.notify_all()

    async def why_not(self, ceiling: float | None) -> str:
        could_cost = "an unknown amount" if ceiling is None else f"up to ${ceiling:.4f}"
        why = f"a call could cost {could_cost}, more than was left of the ${self.cap:g} cost cap."
        if lost := (await asyncio.to_thread(self._runs.spending, self._run_id)).unpriced_calls:
            why += f" It counts {counted(lost, 'lost call')} at the most that each could have cost."
        return (
            f"not asked: {why} Ask again with a higher cap, or a lower max_tokens; finished calls "
            "are not repeated."
        )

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

    async def _left(self) -> float:
        return self.cap - (await asyncio.to_thread(self._runs.get, self._run_id)).committed
