"""OpenRouter's chat completions, which pass a request on to the model's maker.

It ignores parameters that it or the model does not know, and maps an effort to the nearest.
"""

from strict_apis import anthropic, caching, gemini, openai, xai
from strict_apis.api import SUMMARY, family, need, sign
from strict_apis.openai import Chat

_MAKERS = {"anthropic": anthropic, "openai": openai, "google": gemini, "x-ai": xai}
_FORMATS = {
    "anthropic": "anthropic-claude-v1",
    "openai": "openai-responses-v1",
    "google": "google-gemini-v1",
    "x-ai": "xai-responses-v1",
}
#: Our own, for every model: dollars for a million tokens, and for a search.
PRICES = {"input": 2, "cache_read": 0.2, "cache_write": 2.5, "output": 10, "search": 0.007}


class OpenRouter(Chat):
    def __init__(self, request):
        super().__init__(request)
        self.maker, _, name = self.model.partition(":")[0].partition("/")
        self.name = name.replace(".", "-") if self.maker == "anthropic" else name
        self.served = self.maker in _MAKERS and family(self.name, _MAKERS[self.maker].MODELS)
        self.claude = self.served if self.maker == "anthropic" else None
        self.gpt = self.served if self.maker == "openai" and self.served else self.gpt
        self.most_tokens = getattr(self.served, "most_tokens", None) or self.most_tokens
        self.reasoning = self.body.get("reasoning") or {}
        self.effort = self.reasoning.get("effort") or self.effort
        self.budget = self.reasoning.get("max_tokens")
        self.switched_off = self.effort == "none" or self.reasoning.get("enabled") is False
        self.searches = (
            self.searches
            or self.model.endswith(":online")
            or any(plugin["id"] == "web" for plugin in self.body.get("plugins") or ())
            or any(tool["type"] == "openrouter:web_search" for tool in self.offered)
        )

    @property
    def _habits(self):
        """Whether it reasons by default, and whether it must: pydantic-ai's OpenRouterProvider."""
        match self.served and self.maker:
            case "anthropic":
                return self.claude.thinking[0] == "adaptive", "disabled" not in self.claude.thinking
            case "openai" if self.gpt.efforts:
                return self.gpt.efforts[0] != "none", "none" not in self.gpt.efforts
            case "google":
                return self.served.thinks, self.name != "gemini-3.1-flash-lite"
            case "x-ai":
                return True, "none" not in self.served
        return False, False

    @property
    def thinks(self):
        asked = self.effort or self.budget or self.reasoning.get("enabled")
        skipped = self.switched_off or (self.claude and self.forced)
        return bool(asked or self._habits[0]) and not skipped

    def check(self, memory):
        # OpenRouter's guides to errors, to reasoning and to Claude 5.5.
        need(self.bearer == self.key, "User not found.", 401)
        need(self.name, f"{self.model} is not a valid model ID")
        need(self.served or self.maker not in _MAKERS, f"No endpoints found for {self.model}.", 404)
        need(
            not (self.reasoning.get("effort") and self.budget), "Set effort or max_tokens, not both"
        )
        mandatory = "Reasoning is mandatory for this endpoint and cannot be disabled."
        need(not (self.switched_off and self._habits[1]), mandatory)
        self.check_messages()
        self.check_tools(r"[a-zA-Z0-9_-]{1,64}")
        for block in self.of("reasoning"):  # it is not bound to the prompt here, even Claude's
            thought = memory.thoughts.get(block.id)
            need(thought, "Invalid signature in reasoning_details")
            need(block.text == thought.api.shown, "reasoning_details cannot be modified")
        if self.claude:
            self._check_claude()
        elif self.maker == "openai":
            self.check_schemas()
        elif self.maker == "google":
            signed = {block.at for block in self.of("reasoning")}
            present = {call.at for call in self.of("call") if call.at > self.last_asked}
            need(present <= signed, "Function call is missing a thought_signature")

    def _check_claude(self):
        routed = self.claude.takes_forcing or not self.forced
        need(routed, "No endpoints found that support the provided 'tool_choice' value.", 404)
        prefilled = self.blocks[-1].role == "assistant"
        need(self.claude.takes_prefill or not prefilled, "This model does not support prefill")
        if self.budget and "adaptive" not in self.claude.thinking:  # later models are sent none
            need(max(self.budget, 1024) < self.limit, "max_tokens must exceed the reasoning budget")
        anthropic.check_marks(self.blocks, self.body.get("cache_control"))
        if "schema" in self.shape:
            anthropic.check_schemas([self.shape["schema"]], self.name)

    def cache(self, prompt, cached):
        """Its guide to caching: `cache_control` goes on to Claude, and to GPT as a breakpoint."""
        if self.claude:
            return caching.claude(
                prompt,
                cached,
                self.model,
                self.claude.cache_minimum,
                automatic=self.body.get("cache_control"),
                system=self.shape,
                messages=(self.choice, self.thinks, self.effort),
            )
        if self.maker == "google":
            return caching.automatic(prompt, cached, self.model, gemini.CACHE_MINIMUM)
        return super().cache(prompt, cached)

    @property
    def shown(self):
        return SUMMARY if self.claude else ""

    def generate(self, said):
        reply = super().generate(said)
        if self.maker == "google" and reply.calls:
            reply.signature = sign(reply.serial)
        return anthropic.hide_note(self, reply) if self.claude else reply

    def error(self, refused):
        return {"error": {"code": refused.status, "message": refused.message}}

    def render(self, reply, usage):
        """As in OpenRouter's recorded replies."""
        body = super().render(reply, usage) | {"id": f"gen-{reply.serial}", "provider": self.maker}
        [choice] = body["choices"]
        choice["native_finish_reason"] = choice["finish_reason"]
        if reply.signature:
            detail = {"type": "reasoning.encrypted", "data": reply.signature}
            if self.claude:
                detail = {"type": "reasoning.text", "text": SUMMARY, "signature": reply.signature}
            detail |= {"format": _FORMATS.get(self.maker, "unknown"), "index": 0}
            choice["message"] |= {"reasoning": self.shown or None, "reasoning_details": [detail]}
        billed = usage._replace(input=usage.input - usage.cache_read - usage.cache_write)
        inference = sum(PRICES[kind] * count for kind, count in billed._asdict().items()) / 10**6
        body["usage"] |= {
            "cost": inference + PRICES["search"] * bool(reply.found),
            "is_byok": False,
            "cost_details": {"upstream_inference_cost": inference},
        }
        if reply.found:
            body["usage"]["server_tool_use_details"] = {"web_search_requests": 1}
        return body
