"""One request to a model, and what came of it."""

from typing import Any, Literal
from uuid import uuid4

from pydantic import Field

from oddsmith.core.base import Frozen
from oddsmith.core.times import Instant


class ModelChoice(Frozen):
    """A model and the settings that shape its answers. Where it is served is not one of them."""

    provider: str
    name: str
    max_tokens: int = Field(default=4096, gt=0)
    effort: str | None = None
    temperature: float | None = None
    #: How much of `max_tokens` may go to reasoning. For OpenRouter, and only without `effort`.
    reasoning_tokens: int | None = Field(default=None, gt=0)
    #: Which login of a command-line agent to use.
    profile: str | None = None
    #: Whether it may use its provider's own web search.
    web: bool = False

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"


class Message(Frozen):
    role: Literal["system", "user", "assistant"]
    text: str


class Prompt(Frozen):
    messages: tuple[Message, ...]
    #: A JSON schema that the reply is held to, where the server can do that.
    reply_schema: dict[str, Any] | None = None


class Reply(Frozen):
    text: str = ""
    #: Why there is no whole reply, with the cure.
    error: str | None = None
    #: `transient` is worth repeating as it was; `unusable` came back empty, cut off or refused.
    fault: Literal["transient", "permanent", "unusable"] | None = None
    #: The server did not take our key.
    is_unauthorised: bool = False
    #: Seconds that the server asked us to wait.
    retry_after: float | None = None
    served_by: str | None = None
    #: Addresses that the provider's own search says it read. Our code never saw those pages.
    reported_sources: tuple[str, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    #: In US dollars; None if unknown, which is not the same as free.
    cost: float | None = None
    seconds: float = 0.0


class Call(Reply):
    """An attempt as the ledger keeps it."""

    id: str = Field(default_factory=lambda: uuid4().hex[:16])
    run_id: str
    question_id: str
    forecast_id: str
    model: str
    #: Which part of a research run made it.
    step: str = ""
    messages: tuple[Message, ...]
    started_at: Instant
