"""Google's generateContent, on the Gemini API or on Vertex AI."""

from typing import Any, cast

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import BaseGoogleProvider, GoogleProvider
from pydantic_ai.providers.google_cloud import GoogleCloudProvider

from oddsmith.core.calls import ModelChoice
from oddsmith.models.apis import NO_KEY, Api, common_settings
from oddsmith.models.endpoints import Provider


class Gemini(Api):
    def __init__(self, provider: Provider, http: httpx2.AsyncClient) -> None:
        self._provider = _signed_in(provider, http)

    def model(self, choice: ModelChoice) -> Model:
        settings = common_settings(choice)
        if choice.effort not in (None, "none"):  # a level or a budget, whichever the model takes
            settings["thinking"] = cast(Any, choice.effort)
        return GoogleModel(choice.name, provider=self._provider, settings=settings)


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
