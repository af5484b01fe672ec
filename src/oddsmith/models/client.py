"""One provider's connection pool, and the translation between our types and pydantic-ai's."""

import asyncio
import logging
import warnings
from collections.abc import Callable

import httpx2
from pydantic_ai import messages
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.usage import RequestUsage

from oddsmith.core.calls import Message, ModelChoice, Prompt, Reply
from oddsmith.core.errors import BadInput
from oddsmith.models import faults
from oddsmith.models.apis import connect
from oddsmith.models.endpoints import Provider
from oddsmith.models.names import searches_the_web
from oddsmith.models.pool import Pool
from oddsmith.models.prices import Tariff

_LIBRARIES = ("pydantic_ai", "genai_prices", "openai", "anthropic", "google", "google_genai")


class Client:
    def __init__(self, provider: Provider, timeout: float, clean: Callable[[str], str]) -> None:
        _quieten_libraries()
        self._provider = provider
        self._timeout = timeout
        self._clean = clean
        try:
            self._http = Pool(timeout)
            self._api = connect(provider, self._http)
        except (httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
            raise BadInput(
                f"No client for {provider.name} could be made ({clean(str(error))}). "
                f"Check {provider.url_setting}, and any proxy or certificate variables."
            ) from None
        self._models: dict[ModelChoice, Model] = {}
        self._refuses_schemas: set[str] = set()

    def prepare(self, choice: ModelChoice) -> None:
        if choice not in self._models:
            self._models[choice] = self._api.model(choice)

    async def send(self, choice: ModelChoice, prompt: Prompt, tariff: Tariff | None) -> Reply:
        try:
            # The pool's own timeout restarts with every byte, so a trickle would never trip it.
            async with asyncio.timeout(self._timeout):
                response = await self._request(choice, prompt)
            return self._reply(response, choice, tariff)
        except Exception as error:  # the SDKs trip over a malformed body in any number of ways
            return faults.failed(error, self._provider, self._timeout, self._clean)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _request(self, choice: ModelChoice, prompt: Prompt) -> messages.ModelResponse:
        model = self._models[choice]
        history = [_translated(message) for message in prompt.messages]
        able = model.profile.get("supports_json_schema_output", False)
        if prompt.reply_schema and able and choice.name not in self._refuses_schemas:
            shape = OutputObjectDefinition(prompt.reply_schema, name="answer", strict=True)
            constrained = ModelRequestParameters(output_mode="native", output_object=shape)
            try:
                return await model.request(history, None, constrained)
            except Exception as error:
                if not faults.refuses_schema(error):
                    raise
                self._refuses_schemas.add(choice.name)
        return await model.request(history, None, ModelRequestParameters())

    def _reply(
        self, response: messages.ModelResponse, choice: ModelChoice, tariff: Tariff | None
    ) -> Reply:
        text = "".join(p.content for p in response.parts if isinstance(p, messages.TextPart))
        flaw = faults.flaw(response, text, choice, self._clean)
        usage = _believed(response.usage)
        reply = Reply(
            text=text,
            fault="unusable" if flaw else None,
            error=flaw,
            served_by=response.model_name or None,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost=_cost(usage, tariff),
            reported_sources=(response.metadata or {}).get("sources", ()),
        )
        if reply.reported_sources and not searches_the_web(choice):  # a backtest let it through
            error = (
                f"{choice} searched the web unasked, so its answer was discarded. Turn search off "
                "at the provider, or ask for it by name, as in vendor/model:online."
            )
            unasked = {"text": "", "fault": "permanent", "error": error, "reported_sources": ()}
            return reply.model_copy(update=unasked)
        return reply


def _believed(usage: RequestUsage) -> RequestUsage:
    """Counts that no call could have are as good as unreported."""
    cached = usage.cache_read_tokens, usage.cache_write_tokens
    is_sound = all(0 <= n < 2**31 for n in (usage.input_tokens, usage.output_tokens, *cached))
    return usage if is_sound else RequestUsage()


def _cost(usage: RequestUsage, tariff: Tariff | None) -> float | None:
    if usage.cost is not None:
        return float(usage.cost)
    if tariff is None or not usage.input_tokens:  # no prompt is empty, so usage went unreported
        return None
    return tariff.cost(
        usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
    )


def _translated(message: Message) -> messages.ModelMessage:
    if message.role == "assistant":
        return messages.ModelResponse([messages.TextPart(message.text)])
    if message.role == "system":
        return messages.ModelRequest([messages.SystemPromptPart(message.text)])
    return messages.ModelRequest([messages.UserPromptPart(message.text)])


def _quieten_libraries() -> None:
    """Their advice is for programmers, and would tear through a progress bar."""
    warnings.filterwarnings("ignore", module=rf"({'|'.join(_LIBRARIES)}|oddsmith\.models)\b")
    for library in _LIBRARIES:
        if not (logger := logging.getLogger(library)).handlers:
            logger.addHandler(logging.NullHandler())
