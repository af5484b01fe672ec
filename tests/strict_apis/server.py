"""The server, and which API a request speaks."""

from dataclasses import replace

from model_server import ModelServer, Raw

from strict_apis.anthropic import Messages
from strict_apis.api import Memory, Refused, Usage, need
from strict_apis.gemini import Gemini
from strict_apis.openai import Chat, Responses
from strict_apis.openrouter import OpenRouter
from strict_apis.xai import Xai

ENDINGS = {
    "/v1/messages": Messages,
    ":rawPredict": Messages,
    ":generateContent": Gemini,
    "/v1/responses": Responses,
    "/v1/chat/completions": Chat,
}


def api_of(request):
    api = next((api for ending, api in ENDINGS.items() if request.path.endswith(ending)), Chat)
    if api is Chat:
        api = {"openrouter": OpenRouter, "xai": Xai}.get(request.provider, Chat)
    return api(request)


class StrictServer(ModelServer):
    """`respond` sees only the requests that pass. The good keys are those of `environment()`."""

    def __init__(self, respond=None, latency=0.0):
        super().__init__(respond, latency)
        #: The message of every 400.
        self.refusals = []
        #: A sentence for each time that reasoning was missing and the API went on without it.
        self.lost_reasoning = []
        self._memory = Memory()

    @property
    def usage(self):
        """One for each of `requests`; zeros where it was refused or given a `Raw` or `HANG_UP`."""
        return [request.api.usage for request in self.requests]

    def _answer(self, request):
        api = request.api
        with self._lock:
            try:
                need(request.path.endswith(tuple(ENDINGS)), f"No {request.path} is served", 404)
                need(not request.body.get("stream"), "Streams are not simulated", 501)
                api.check(self._memory)
            except Refused as refused:
                self.requests.append(request)
                if refused.status == 400:
                    self.refusals.append(refused.message)
                return Raw(refused.status, api.error(refused))
            self.lost_reasoning += api.lost(self._memory)
            api.caching = api.cache(api.prompt(self._memory), self._memory.cached)
        return super()._answer(request)

    def _render(self, request, said):
        api = request.api
        reply = api.generate(said if api.searches else replace(said, found=())).within(api)
        total, read, written, keys = api.caching
        api.usage = Usage(total, read, written, reply.tokens)
        with self._lock:
            self._memory.cached.update(keys)
            api.remember(reply, self._memory)
        return Raw(200, api.render(reply, api.usage))
