"""xAI's chat completions."""

from strict_apis import caching
from strict_apis.api import need
from strict_apis.openai import Chat

_EFFORTS = ("low", "medium", "high")
# The efforts of each: pydantic-ai's profile, and OpenRouter's catalog.
MODELS = {
    "grok-4.5": _EFFORTS,
    **dict.fromkeys(("grok-4.6", "grok-4.7"), (*_EFFORTS, "xhigh")),
    **dict.fromkeys(("grok-4.3", "grok-latest"), (*_EFFORTS, "none")),
    # Retired, and answered by Grok 4.3.
    **dict.fromkeys(("grok-3", "grok-4-0709", "grok-4-fast-reasoning"), (*_EFFORTS, "none")),
}


class Xai(Chat):
    limit_holds_thinking = False  # xAI's reference, on max_completion_tokens

    @property
    def thinks(self):
        return self.model in MODELS and self.effort != "none"

    def check(self, memory):
        # The API's errors, as its users report them.
        need(self.bearer == self.key, "Incorrect API key provided")
        need(self.model in MODELS, f"The model {self.model} does not exist", 404)
        searches = self.searches or "search_parameters" in self.body
        need(not searches, "Live search is deprecated. Switch to the Agent Tools API.", 410)
        need(len(self.functions) == len(self.offered), "Only function tools are served here")
        need(self.offered or "tool_choice" not in self.body, "tool_choice is set, but no tools")
        # The profile.
        need(self.effort in (None, *MODELS[self.model]), f"Unsupported effort: {self.effort}")
        need(not self.body.get("stop"), "This model does not support the parameter stop")
        self.check_messages()

    def cache(self, prompt, cached):
        return caching.automatic(prompt, cached, self.model, minimum=0)

    def error(self, refused):
        return {"code": "invalid-argument", "error": refused.message}

    def render(self, reply, usage):
        """Reasoning is billed, but is in the total and not in `completion_tokens`."""
        body = super().render(reply, usage)
        body["usage"]["completion_tokens"] = max(usage.output - reply.thinking, 0)
        del body["usage"]["prompt_tokens_details"]["cache_write_tokens"]
        return body
