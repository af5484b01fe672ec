"""OpenAI's chat completions, which xAI, OpenRouter and local servers also speak."""

import re
from decimal import Decimal
from typing import Any, cast

import httpx2
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.usage import RequestUsage

from oddsmith.core.calls import ModelChoice
from oddsmith.models.apis import NO_KEY, common_settings
from oddsmith.models.endpoints import Provider

_OPENAI_MODEL = re.compile(r"(ft:)?(gpt-\d|o\d|chatgpt)")


class ChatCompletions:
    def __init__(self, provider: Provider, http: httpx2.AsyncClient) -> None:
        self._provider = provider
        sdk = AsyncOpenAI(
            base_url=provider.address,
            api_key=provider.key or NO_KEY,
            http_client=http,
            timeout=http.timeout,
            max_retries=0,
        )
        if provider.name != "openai":  # the SDK filled these from OPENAI_* variables
            sdk.organization = sdk.project = sdk.admin_api_key = None
            sdk._custom_headers = {}
        _ = sdk.chat.completions  # imported on first touch
        # Only OpenAI's dialect of JSON Schema keeps `maxLength`, which llama.cpp needs.
        self._dialect = (
            OpenAICompatibleProvider(provider.name, openai_client=sdk)
            if provider.name in ("xai", "openrouter")
            else OpenAIProvider(openai_client=sdk)
        )

    def model(self, choice: ModelChoice) -> Model:
        settings = cast(OpenAIChatModelSettings, common_settings(choice))
        if self._provider.name == "openrouter":
            extra: dict[str, Any] = {"usage": {"include": True}}
            if choice.effort:
                extra["reasoning"] = {"effort": choice.effort}
            elif choice.reasoning_tokens:  # it takes one or the other
                extra["reasoning"] = {"max_tokens": choice.reasoning_tokens}
            settings["extra_body"] = extra
        elif choice.effort:
            settings["openai_reasoning_effort"] = cast(Any, choice.effort)
        profile = OpenAIModelProfile(
            supports_json_schema_output=True,
            native_output_requires_schema_in_instructions=False,
            openai_chat_supports_max_completion_tokens=self._takes_newer_limit(choice),
        )
        return _Lenient(choice.name, provider=self._dialect, profile=profile, settings=settings)

    def _takes_newer_limit(self, choice: ModelChoice) -> bool:
        """OpenAI's reasoning models refuse `max_tokens`; Ollama ignores `max_completion_tokens`."""
        if self._provider.name == "openai" and self._provider.at_default_url:
            return True
        return self._provider.name == "xai" or _OPENAI_MODEL.match(choice.name) is not None


class _Lenient(OpenAIChatModel):
    """Needs no more of a reply than its message: compatible servers leave out all sorts."""

    def _process_response(self, response: Any, **options: Any) -> ModelResponse:
        message = response.choices[0].message
        sources = [
            a.url_citation.url for a in message.annotations or () if a.type == "url_citation"
        ]
        message.annotations = None  # their other fields differ between servers
        processed = super()._process_response(response, **options)
        processed.metadata = {"sources": sources}
        return processed

    def validate_completion(self, response: ChatCompletion) -> Any:
        choice = response.choices[0]
        choice.index, choice.message.role = 0, "assistant"
        essentials = ChatCompletion.construct(
            id="", object="chat.completion", created=0, model=response.model or ""
        )
        essentials.choices = [choice]
        validated = super().validate_completion(essentials)
        validated.usage = response.usage
        return validated

    def _map_usage(self, response: ChatCompletion) -> RequestUsage:
        reported = response.usage
        prompt, completion, total, cost = (
            _amount(reported, name)
            for name in ("prompt_tokens", "completion_tokens", "total_tokens", "cost")
        )
        usage = RequestUsage(cost=None if cost is None else Decimal(str(cost)))
        if prompt is not None and completion is not None:
            details = getattr(reported, "prompt_tokens_details", None)
            usage.input_tokens = int(prompt)
            # xAI and Gemini bill for reasoning but count it in the total only.
            usage.output_tokens = int(max(completion, (total or 0) - prompt))
            usage.cache_read_tokens = int(_amount(details, "cached_tokens") or 0)
            usage.cache_write_tokens = int(_amount(details, "cache_write_tokens") or 0)
        return usage


def _amount(reported: object, name: str) -> float | None:
    value = getattr(reported, name, None)
    return value if isinstance(value, int | float) and 0 <= value < 2**31 else None
