"""Google's generateContent, on the Gemini API or on Vertex AI."""

from typing import Any, cast

import httpx2
from google.auth.exceptions import GoogleAuthError, TransportError
from pydantic_ai.exceptions import ModelConnectionError, UserError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import BaseGoogleProvider, GoogleProvider
from pydantic_ai.providers.google_cloud import GoogleCloudProvider

from oddsmith.core.calls import ModelChoice
from oddsmith.models.apis import NO_KEY, common_settings
from oddsmith.models.endpoints import Provider


class Gemini:
    def __init__(self, provider: Provider, http: httpx2.AsyncClient) -> None:
        self._provider = _signed_in(provider, http)

    def model(self, choice: ModelChoice) -> Model:
        settings = common_settings(choice)
        if choice.effort:  # becomes a level or a token budget, whichever the model takes
            settings["thinking"] = False if choice.effort == "none" else cast(Any, choice.effort)
        return _Model(choice.name, provider=self._provider, settings=settings)


def _signed_in(provider: Provider, http: httpx2.AsyncClient) -> BaseGoogleProvider:
    key = provider.key or NO_KEY
    if provider.name == "google":
        address = provider.address.removesuffix("/v1beta")  # the SDK adds it
        return GoogleProvider(api_key=key, base_url=address, http_client=http)
    custom = None if provider.at_default_url else provider.address  # the default varies by region
    if provider.key or not provider.project:
        return GoogleCloudProvider(api_key=key, base_url=custom, http_client=http)
    location = provider.location or "global"
    return GoogleCloudProvider(
        project=provider.project, location=location, base_url=custom, http_client=http
    )


class _Model(GoogleModel):
    """Default credentials are found during a request, and fail with errors of their own."""

    async def request(self, *args: Any, **kwargs: Any) -> ModelResponse:
        try:
            return await super().request(*args, **kwargs)
        except TransportError as error:
            raise ModelConnectionError(self.model_name, str(error), phase="connect") from error
        except GoogleAuthError as error:
            raise UserError(
                "Google's default credentials are missing or stale: "
                "run `gcloud auth application-default login`, or set VERTEX_API_KEY"
            ) from error
