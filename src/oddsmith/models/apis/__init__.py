"""One module for each API, so that only the SDK in use is imported."""

from typing import Protocol

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from oddsmith.core.calls import ModelChoice
from oddsmith.models.endpoints import Provider

#: Sent where no key is needed. Given none, an SDK finds one by itself, maybe another provider's.
NO_KEY = "none"


class Api(Protocol):
    def model(self, choice: ModelChoice) -> Model:
        """A model that carries the choice's settings and makes one attempt per request."""


def connect(provider: Provider, http: httpx2.AsyncClient) -> Api:
    if provider.name == "anthropic":
        from oddsmith.models.apis.messages import Messages

        return Messages(provider, http)
    if provider.name in ("google", "vertex"):
        from oddsmith.models.apis.gemini import Gemini

        return Gemini(provider, http)
    from oddsmith.models.apis.chat import ChatCompletions

    return ChatCompletions(provider, http)


def common_settings(choice: ModelChoice) -> ModelSettings:
    settings = ModelSettings(max_tokens=choice.max_tokens)
    if choice.temperature is not None:
        settings["temperature"] = choice.temperature
    return settings
