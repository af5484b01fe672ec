"""The two kinds of forecaster, and the desk at which the slow kind works."""

from abc import ABC, abstractmethod
from typing import Protocol

from oddsmith.core.brief import Brief, Judgement
from oddsmith.core.calls import ModelChoice, Prompt, Reply
from oddsmith.core.records import Identity


class Desk(Protocol):
    """Paid and slow work goes through here, so that it is limited, recorded and never redone."""

    async def call(self, model: ModelChoice, prompt: Prompt) -> Reply:
        """Ask a model. Transient faults have been retried by the time this returns."""


class Forecaster(ABC):
    """Answers at once and for nothing, so it runs in bulk."""

    identity: Identity
    #: Whether its briefs need `history`, which costs a query for each as-of time.
    uses_history = False

    @abstractmethod
    def judge(self, brief: Brief) -> Judgement: ...


class DurableForecaster(ABC):
    """Calls models. After a crash `judge` runs again and its finished calls are replayed, so
    given the same replies it must make the same calls in the same order."""

    identity: Identity
    uses_history = False

    @abstractmethod
    async def judge(self, brief: Brief, desk: Desk) -> Judgement: ...

    @abstractmethod
    def expected_calls(self, brief: Brief) -> list[tuple[ModelChoice, Prompt]]:
        """Calls like those that `judge` will make, to check keys and estimate the cost."""


Panelist = Forecaster | DurableForecaster
