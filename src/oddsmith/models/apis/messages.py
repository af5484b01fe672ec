"""Anthropic's Messages API."""

from typing import Any, cast

import httpx2
from anthropic import AsyncAnthropic
from anthropic.types.beta import BetaMessage, BetaUsage
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider

from oddsmith.core.calls import ModelChoice
from oddsmith.models.apis import NO_KEY, common_settings
from oddsmith.models.endpoints import Provider


class Messages:
    def __init__(self, provider: Provider, http: httpx2.AsyncClient) -> None:
        key = provider.key or NO_KEY
        sdk = AsyncAnthropic(
            base_url=provider.address.removesuffix("/v1"),  # the SDK adds it
            api_key=key,
            # The SDK sends a bearer token; compatible servers may know only the older header.
            default_headers=None if provider.at_default_url else {"x-api-key": key},
            http_client=http,
            timeout=http.timeout,
            max_retries=0,
        )
        _ = sdk.beta.messages  # imported on first touch
        self._provider = AnthropicProvider(anthropic_client=sdk)

    def model(self, choice: ModelChoice) -> Model:
        settings = cast(AnthropicModelSettings, common_settings(choice))
        if choice.effort == "none":
            settings["thinking"] = False
        elif choice.effort:
            # Sent as written: a level that the model lacks is refused, not quietly changed.
            settings["anthropic_effort"] = cast(Any, choice.effort)
            profile = self._provider.model_profile(choice.name) or {}
            if profile.get("anthropic_supports_adaptive_thinking"):
                settings["anthropic_thinking"] = {"type": "adaptive"}
        return _Lenient(choice.name, provider=self._provider, settings=settings)


class _Lenient(AnthropicModel):
    """Compatible servers may leave out usage."""

    def _process_response(self, response: BetaMessage, *args: Any, **kwargs: Any) -> ModelResponse:
        response.usage = response.usage or BetaUsage(input_tokens=0, output_tokens=0)
        return super()._process_response(response, *args, **kwargs)
