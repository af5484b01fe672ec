"""Google's generateContent, on the Gemini API and Vertex AI. "The notes" are pydantic-ai's."""

import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from model_server import redirect_to

from strict_apis import caching
from strict_apis.api import (
    QUERY,
    SUMMARY,
    Api,
    Block,
    ToolSpec,
    as_text,
    need,
    parsed,
    sign,
    subschemas,
    without,
)


@dataclass(frozen=True)
class Model:
    levels: tuple = ("LOW", "MEDIUM", "HIGH")
    thinks: bool = True
    #: None where we have no source.
    most_tokens: int | None = 65_536
    takes_prefill: bool = False


_LITE = Model(("MINIMAL", "LOW", "MEDIUM", "HIGH"), thinks=False, takes_prefill=True)
# pydantic-ai's profile and names; limits from OpenRouter's catalog.
MODELS = {
    "gemini-3.1-pro-preview": Model(takes_prefill=True),
    **dict.fromkeys(("gemini-3.1-flash-lite", "gemini-3.5-flash-lite"), _LITE),
    "gemini-3.8-flash": Model(),
    **dict.fromkeys(("gemini-4-argon", "gemini-4-carbon"), Model(most_tokens=None)),
    **dict.fromkeys(
        ("gemini-4-hydrogen", "gemini-4-neon"),
        Model(("LOW", "MEDIUM", "HIGH", "XHIGH"), most_tokens=None),
    ),
}
CACHE_MINIMUM = 4096  # Google's guide to context caching
# pydantic-ai's deprecations: Vertex has dropped these, and the Gemini API answers with another.
_REROUTED = {"gemini-2.5-pro": "gemini-3.8-flash", "gemini-2.5-flash": "gemini-3.5-flash-lite"}
_UNKNOWN = Model(thinks=False)
#: Google's guide to thought signatures allows it where the true one is not to be had.
_SKIP = b64encode(b"skip_thought_signature_validator").decode()
_PARAMETERS = {  # what the SDK sends
    *("contents", "systemInstruction", "tools", "toolConfig", "generationConfig", "model"),
    *("safetySettings", "cachedContent", "labels", "serviceTier", "modelArmorConfig"),
}
_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND"}


class Gemini(Api):
    def __init__(self, request):
        super().__init__(request)
        self.body = _camel(self.body)
        self.vertex = self.provider == "vertex"
        self.model = self.model if self.vertex else _REROUTED.get(self.model, self.model)
        self.gemini = MODELS.get(self.model, _UNKNOWN)
        self.most_tokens = self.gemini.most_tokens or 1_000_000
        self.config = _camel(self.body.get("generationConfig"))
        self.max_tokens = self.config.get("maxOutputTokens")
        self.thinking = _camel(self.config.get("thinkingConfig"))
        self.level = self.thinking.get("thinkingLevel", "").upper()
        self.offered = [_camel(tool) for tool in self.body.get("tools") or ()]
        self.functions = [
            _camel(f) for t in self.offered for f in t.get("functionDeclarations", ())
        ]
        self.tool_specs = [
            ToolSpec(f["name"], f.get("description", ""), _schema(f)) for f in self.functions
        ]
        self.searches = any("googleSearch" in tool for tool in self.offered)
        self.tool_config = _camel(self.body.get("toolConfig"))
        mode = _camel(self.tool_config.get("functionCallingConfig")).get("mode", "").upper()
        self.choice = {"NONE": "none", "ANY": "required"}.get(mode, "auto")
        self.contents = self.body.get("contents") or []

    @cached_property
    def blocks(self):
        system = (self.body.get("systemInstruction") or {}).get("parts", ())
        blocks = [Block("system", "text", part.get("text", "")) for part in system]
        blocks += [Block("tools", "tool", as_text(tool)) for tool in self.offered]
        for at, content in enumerate(self.contents):
            role = "assistant" if content.get("role") == "model" else "user"
            for part in content.get("parts") or ():
                blocks += _blocks(_camel(part), role, at)
        return blocks

    @property
    def thinks(self):
        if self.level:
            return self.level != "MINIMAL"
        return bool(self.thinking.get("thinkingBudget", self.gemini.thinks))

    def check(self, memory):
        key = self.headers.get("x-goog-api-key")
        if self.vertex:
            need(key == self.key or self.bearer.startswith("dummy"), "Invalid credentials", 401)
        else:
            bad = "API key not valid. Please pass a valid API key."
            need(key == self.key, bad, code="API_KEY_INVALID")
        need(self.gemini is not _UNKNOWN, f"models/{self.model} is not found", 404)
        for name in self.body:
            need(name in _PARAMETERS, f'Invalid JSON payload received. Unknown name "{name}"')
        self._check_config()
        self._check_tools()
        self._check_contents()
        self._check_signatures(memory)

    def _check_config(self):
        """The notes, and Google's guide to thinking."""
        level, budget = self.level, self.thinking.get("thinkingBudget")
        need(level in ("", *self.gemini.levels), f"Thinking level {level} is not supported")
        need(not level or budget is None, "Set only one of thinking budget and thinking level")
        always = "pro" in self.model and not self.vertex
        need(budget != 0 or not always, "Budget 0 is invalid: this model only works thinking")
        penalty = self.config.get("presencePenalty") or self.config.get("frequencyPenalty")
        need(self.vertex or not penalty, "Penalty is not enabled for this model")
        fits = (self.max_tokens or 0) <= self.most_tokens
        need(fits or not self.vertex, "maxOutputTokens is out of the supported range")

    def _check_tools(self):
        self.check_tools(r"[a-zA-Z_][\w.:-]{0,127}")  # the SDK's FunctionDeclaration
        # The notes.
        configured = "functionCallingConfig" in self.tool_config
        need(
            self.functions or not configured, "Function calling config needs function_declarations"
        )
        if self.searches and self.functions and not self.vertex:
            need(self._shows_searches, "Built-in tools need include_server_side_tool_invocations")
        # The SDK's Schema, a subset of OpenAPI. The fields that end in JsonSchema take the rest.
        subsets = [
            self.config.get("responseSchema"),
            *(f.get("parameters") for f in self.functions),
        ]
        for node in (node for schema in subsets for node in subschemas(schema)):
            odd = sorted({"$ref", "$defs", "const", "exclusiveMinimum"} & set(node))
            need(not odd, f"Invalid JSON payload received. Unknown names {odd}")

    def _check_contents(self):
        """The notes, the guide to function calling, and errors that the API's users report."""
        need(self.contents, "contents is not specified")
        need(all(content.get("parts") for content in self.contents), "parts must not be empty")
        self.check_results()
        names = {call.id: call.name for call in self.of("call")}
        for result in self.of("result"):
            need(result.name == names[result.id], "A function response must name its function")
        for call in self.of("call"):
            before = self.contents[call.at - 1].get("role") if call.at else "model"
            need(before != "model", "A function call turn must follow a user or response turn")
            answered = {r.at for r in self.of("result") if r.id == call.id}
            need(call.at + 1 in answered, "All function responses must be in the next turn")
        if not self.gemini.takes_prefill:
            last = {block.role for block in self.blocks if block.at == len(self.contents) - 1}
            mixed = self.vertex and last == {"tool", "user"}  # text beside the responses
            ends = "Requests ending with a model turn are not supported."
            need("assistant" not in last and not mixed, ends)

    def _check_signatures(self, memory):
        """The guide to thought signatures: each step of the present turn signs its first call."""
        for block in self.of("reasoning"):
            thought = memory.thoughts.get(block.id)
            sound = block.id == _SKIP or (thought and thought.api.provider == self.provider)
            need(sound, "Corrupted thought signature.")
        for content in self.contents[self.last_asked + 1 :]:
            calls = [part for part in map(_camel, content["parts"]) if "functionCall" in part]
            signed = not calls or calls[0].get("thoughtSignature")
            need(signed, "Function call is missing a thought_signature in functionCall parts.")

    @property
    def _shows_searches(self):
        return self.tool_config.get("includeServerSideToolInvocations")

    def cache(self, prompt, cached):
        return caching.automatic(prompt, cached, self.model, CACHE_MINIMUM)

    def generate(self, said):
        """Gemini 3 signs its calls even at the minimal level (the guide to thought signatures)."""
        reply = super().generate(said)
        if reply.calls and not reply.signature:
            reply.signature = sign(reply.serial)
        return reply

    def error(self, refused):
        status = _STATUSES.get(refused.status, "UNIMPLEMENTED")
        error = {"code": refused.status, "message": refused.message, "status": status}
        info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": refused.code}
        return {"error": error | ({"details": [info]} if refused.code else {})}

    def render(self, reply, usage):
        calls = [
            {"functionCall": {"id": id, "name": name, "args": parsed(arguments)}}
            for id, name, arguments in reply.calls
        ]
        stop = "MAX_TOKENS" if reply.cut else "STOP"
        if any(call["functionCall"]["args"] is None for call in calls):
            calls, stop = [], stop.replace("STOP", "MALFORMED_FUNCTION_CALL")
        text = [{"text": reply.text}] if reply.text else []
        if reply.signature and (calls or text):
            (calls or text)[0]["thoughtSignature"] = reply.signature
        shown = self.thinks and self.thinking.get("includeThoughts")
        parts = [{"text": SUMMARY, "thought": True}] if shown else []
        if reply.found and self._shows_searches:
            search = {"id": f"search_{reply.serial}", "toolType": "GOOGLE_SEARCH_WEB"}
            parts.append({"toolCall": search | {"args": {"queries": [QUERY]}}})
            parts.append({"toolResponse": search | {"response": {"search_suggestions": ""}}})
        parts += text + calls
        content = {"role": "model", "parts": parts} if parts else {"role": "model"}
        candidate = {"index": 0, "content": content, "finishReason": stop}
        if reply.found and not calls:  # the notes: a reply that goes on to call has no sources
            candidate["groundingMetadata"] = self._grounding(reply)
        counts = {
            "promptTokenCount": usage.input,
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": max(usage.output - reply.thinking, 0),
            "thoughtsTokenCount": reply.thinking,
            "totalTokenCount": usage.input + usage.output,
        }
        return {
            "responseId": f"response-{reply.serial}",
            "modelVersion": self.model,
            "candidates": [candidate],
            "usageMetadata": {name: count for name, count in counts.items() if count},
        }

    def _grounding(self, reply):
        """Google gives an address of its own that redirects to the page, and the site as title."""
        pages = [
            {"uri": redirect_to(url, self.headers["host"]), "title": urlsplit(url).hostname}
            for url, _ in reply.found
        ]
        segment = {"endIndex": len(reply.text.encode()), "text": reply.text}
        return {
            "webSearchQueries": [QUERY],
            "groundingChunks": [{"web": page} for page in pages],
            "groundingSupports": [
                {"segment": segment, "groundingChunkIndices": list(range(len(pages)))}
            ],
        }


def _camel(node):
    """Google reads both spellings of a name, and its SDK sends both."""
    return {
        re.sub(r"_(\w)", lambda match: match[1].upper(), name): value
        for name, value in (node or {}).items()
    }


def _schema(function):
    return function.get("parametersJsonSchema") or function.get("parameters")


def _blocks(part, role, at):
    if signature := part.get("thoughtSignature"):  # bytes, in either alphabet of base64
        signature = signature.replace("-", "+").replace("_", "/")
        yield Block(role, "reasoning", id=signature, at=at)
    if call := part.get("functionCall"):
        arguments = as_text(call.get("args") or {})
        yield Block(role, "call", arguments, call.get("id", call["name"]), call["name"], at=at)
    elif result := part.get("functionResponse"):
        name = result.get("name", "")
        values = list((response := result.get("response") or {}).values())
        text = as_text(values[0] if len(values) == 1 else response)
        yield Block("tool", "result", text, result.get("id", name), name, at=at)
    elif "text" not in part:
        yield Block(role, "other", as_text(without(part, "thoughtSignature")), at=at)
    elif not part.get("thought"):
        yield Block(role, "text", part["text"], at=at)
