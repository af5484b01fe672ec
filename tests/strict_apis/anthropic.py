"""Anthropic's Messages API, also on Vertex AI. "The profile" is pydantic-ai's."""

import json
from dataclasses import dataclass, replace
from functools import cached_property

from strict_apis import caching
from strict_apis.api import (
    QUERY,
    SUMMARY,
    Api,
    Block,
    ToolSpec,
    as_text,
    family,
    is_object,
    need,
    parsed,
    parts,
    sign,
    subschemas,
    text_of,
    tokens,
    without,
)


@dataclass(frozen=True)
class Claude:
    #: The types of `thinking` that it takes; the first is its default.
    thinking: tuple
    cache_minimum: int = 512
    efforts: tuple = ("low", "medium", "high", "xhigh", "max")
    most_tokens: int = 128_000
    takes_forcing: bool = True
    takes_prefill: bool = False
    #: Whether a thinking block holds only after the prompt that it followed.
    binds: bool = False
    #: Whether longer text between tool calls comes as thinking.
    hides_notes: bool = False


_OLD, _OPT_IN = ("disabled", "enabled"), ("disabled", "adaptive")
_NO_XHIGH = ("low", "medium", "high", "max")
_NEWEST = Claude(("adaptive",), takes_forcing=False, binds=True, hides_notes=True)
# The profile, and the guide to caching. The profile lacks the 5.6 models: Anthropic's "What's new"
# pages say that they think always and otherwise follow 5.5.
MODELS = {
    "claude-haiku-4-5": Claude(_OLD, 4096, (), 64_000, takes_prefill=True),
    "claude-opus-4-5": Claude(_OLD, 4096, _NO_XHIGH[:3], 64_000, takes_prefill=True),
    "claude-sonnet-4-6": Claude((*_OLD, "adaptive"), 1024, _NO_XHIGH),
    "claude-opus-4-6": Claude((*_OLD, "adaptive"), 4096, _NO_XHIGH),
    "claude-opus-4-7": Claude(_OPT_IN, 2048),
    "claude-opus-4-8": Claude(_OPT_IN, 1024),
    "claude-sonnet-5": Claude(("adaptive", "disabled"), 1024),
    "claude-opus-5": Claude(("adaptive", "disabled")),
    "claude-haiku-5-5": Claude(("adaptive", "disabled"), binds=True),
    "claude-sonnet-5-5": replace(_NEWEST, thinking=("adaptive", "between_tools")),
    "claude-fable-5": Claude(("adaptive",), hides_notes=True),
    **dict.fromkeys(("claude-opus-5-5", "claude-sonnet-5-6", "claude-opus-5-6"), _NEWEST),
    **dict.fromkeys(("claude-fable-5-1", "claude-fable-5-2"), _NEWEST),
}
PARAMETERS = {  # the SDK's types, less some betas
    *("model", "messages", "max_tokens", "system", "tools", "tool_choice", "thinking", "stream"),
    *("output_config", "cache_control", "stop_sequences", "metadata", "service_tier", "speed"),
    *("container", "context_management", "diagnostics", "inference_geo", "mcp_servers"),
}
_UNKNOWN = Claude(_OLD)
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_NOTE = 300  # characters; the guide says "a sentence or two"
_NOT_IN_SCHEMAS = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "maxItems", "uniqueItems", "oneOf"),
}
_ERRORS = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}


class Messages(Api):
    call_prefix = "toolu_"

    def __init__(self, request):
        super().__init__(request)
        self.claude = family(self.model, MODELS) or _UNKNOWN
        self.most_tokens = self.claude.most_tokens
        self.keeps_reasoning = "haiku-4-5" not in self.model  # the guide to thinking
        self.max_tokens = self.body.get("max_tokens")
        self.thinking = self.body.get("thinking") or {"type": self.claude.thinking[0]}
        self.mode = self.thinking.get("type")
        self.output = self.body.get("output_config") or {}
        self.offered = self.body.get("tools") or []
        self.tool_specs = [
            ToolSpec(tool["name"], tool.get("description", ""), tool["input_schema"])
            for tool in self.offered
            if "input_schema" in tool
        ]
        self.searches = any(t.get("type", "").startswith("web_search") for t in self.offered)
        chosen = self.body.get("tool_choice") or {"type": "auto"}
        self.choice = chosen.get("name") or chosen["type"].replace("any", "required")
        #: Thinking blocks that the API took out of the prompt.
        self.dropped = []

    @cached_property
    def blocks(self):
        blocks = [
            Block("tools", "tool", _unmarked(tool), mark=tool.get("cache_control"))
            for tool in self.offered
        ]
        blocks += [_block(part, "system", -1) for part in parts(self.body.get("system"))]
        for at, message in enumerate(self.body.get("messages", ())):
            blocks += [_block(part, message["role"], at) for part in parts(message["content"])]
        return blocks

    @property
    def thinks(self):
        # The guide: a turn that did not start with thinking goes on without, and with no error.
        started = [b.kind for b in self.blocks if b.at > self.last_asked][:1]
        if self.mode == "enabled":
            return started in ([], ["reasoning"])
        return self.mode == "adaptive" and not self.forced  # the profile

    def check(self, memory):
        self._check_request()
        self._check_thinking()
        self._check_messages()
        self._check_tools()
        check_marks(self.blocks, self.body.get("cache_control"))
        self._check_signatures(memory)

    def _check_request(self):
        known = set(PARAMETERS)
        if self.provider == "vertex":  # the SDK's client for Vertex
            need(self.bearer.startswith("dummy"), "Expected an OAuth 2 access token", 401)
            version, known = self.body.get("anthropic_version"), known - {"model"}
            known.add("anthropic_version")
        else:
            need(self.headers.get("x-api-key", self.bearer) == self.key, "invalid x-api-key", 401)
            version = self.headers.get("anthropic-version")
        need(version, "anthropic-version is required")
        need(self.claude is not _UNKNOWN, f"model: {self.model}", 404)
        # Version 2026-10-21, which the SDK sends, has no sampling; nor have models after 4.6.
        if version != "2026-10-21" and "enabled" in self.claude.thinking:
            known |= {"temperature", "top_p", "top_k"}
        for name in self.body:
            need(name in known, f"{name}: Extra inputs are not permitted")
        need(self.max_tokens is not None, "max_tokens: Field required")
        need(
            self.max_tokens <= self.most_tokens,
            f"max_tokens: {self.max_tokens} > {self.most_tokens}, the most for {self.model}",
        )

    def _check_thinking(self):
        """The profile, and the SDK's types of `thinking`."""
        mode, effort = self.mode, self.output.get("effort")
        need(
            mode in self.claude.thinking, f'"thinking.type.{mode}" is not supported for this model'
        )
        need(effort in (None, *self.claude.efforts), f"This model lacks effort level {effort!r}")
        if mode in ("disabled", "between_tools"):
            need(len(self.thinking) == 1, f"thinking.{mode}: Extra inputs are not permitted")
            capped = self.model.startswith(
                ("claude-opus-5", "claude-sonnet-5-5", "claude-haiku-5-5")
            )
            need(not capped or effort not in ("xhigh", "max"), f"Effort {effort} needs thinking")
        else:
            need(self.body.get("temperature", 1) == 1, "temperature must be 1 with thinking")
        if mode == "enabled":
            budget = self.thinking.get("budget_tokens", 0)
            need(budget >= 1024, "thinking.budget_tokens must be at least 1024")
            need(budget < self.max_tokens, "max_tokens must exceed thinking.budget_tokens")
            need(not self.forced, "Thinking may not be enabled when tool_choice forces tool use")
        if "block_binding" in self.thinking:
            betas = self.headers.get("anthropic-beta", "")
            need(_BINDING_BETA in betas, "thinking.block_binding: Extra inputs are not permitted")

    def _check_messages(self):
        """The API's errors, as its users report them."""
        messages = self.body.get("messages")
        need(messages, "messages: at least one message is required")
        for at, message in enumerate(messages):
            need(message["content"] or message["role"] == "system", f"messages.{at} is empty")
        for block in self.of("text"):
            need(block.text.strip(), "text content blocks must contain non-whitespace text")
        prefilled = messages[-1]["role"] == "assistant"
        need(self.claude.takes_prefill or not prefilled, "This model does not support prefill")
        self.check_results()

    def _check_tools(self):
        """Calls and results need no definitions: that rule ended on 2025-02-27 (release notes)."""
        self.check_tools(r"[a-zA-Z0-9_-]{1,128}")
        names = [tool.get("name") for tool in self.offered]
        need(len(set(names)) == len(names), "tools: Tool names must be unique")
        need(self.offered or not self.forced, "tool_choice needs tools")
        need(self.claude.takes_forcing or not self.forced, "This model refuses forced tool use")
        for tool in self.offered:  # pydantic-ai's notes on web search
            if tool.get("type", "").startswith("web_search_2026"):
                filters = self.provider != "vertex" and "adaptive" in self.claude.thinking
                need(filters, f"{tool['type']} is not supported here: use web_search_20250305")
        strict = [
            t["input_schema"] for t in self.offered if t.get("strict") and "input_schema" in t
        ]
        need(len(strict) <= 20, "Too many strict tools")
        if shape := self.output.get("format"):
            strict.append(shape["schema"])
        check_schemas(strict, self.model)

    def _check_signatures(self, memory):
        """The guide to preserved thinking, for an account made after August 2026."""
        lenient = self.thinking.get("block_binding", {}).get("prefix_mismatch_behavior")
        previous = None
        for n, block in enumerate(self.blocks):
            if block.kind != "reasoning":
                continue
            thought = memory.thoughts.get(block.id)
            invalid = f"messages.{block.at}: Invalid `signature` in `thinking` block"
            need(thought and isinstance(thought.api, Messages), invalid)
            need(block.text == thought.api.shown, "`thinking` blocks cannot be modified")
            if self.claude.binds and thought.api.model == self.model:
                earlier = thought.api.kept()[-1:]  # the oldest may go, but none from the middle
                same = _bound(self.blocks[:n]) == _bound(thought.api.blocks)
                if not same or (previous and [previous] != earlier):
                    stale = f"{invalid}. The block is bound to a different conversation."
                    need(lenient == "drop_block", stale)
                    self.dropped.append(block)
                    continue
            previous = block.id

    def kept(self):
        return [block.id for block in self.of("reasoning") if block not in self.dropped]

    def lost(self, memory):
        dropped = [f"{self.model}: the thinking in message {b.at} is stale" for b in self.dropped]
        return super().lost(memory) + dropped

    def cache(self, prompt, cached):
        dropped = {block.id for block in self.dropped}
        prompt = [b for b in prompt if b.kind != "reasoning" or b.id not in dropped]
        # The guides to caching and to structured outputs say what each change spoils.
        settings = (self.choice, self.mode, self.thinking.get("budget_tokens"))
        return caching.claude(
            prompt,
            cached,
            self.model,
            self.claude.cache_minimum,
            automatic=self.body.get("cache_control"),
            system=self.output.get("format"),
            messages=(*settings, self.output.get("effort")),
        )

    @property
    def shown(self):
        """The text of this request's thinking. Models after 4.6 omit it unless asked."""
        default = "omitted" if "enabled" not in self.claude.thinking else "summarized"
        omitted = (
            self.mode != "between_tools" and self.thinking.get("display", default) == "omitted"
        )
        return "" if omitted else SUMMARY

    def generate(self, said):
        return hide_note(self, super().generate(said))

    def error(self, refused):
        kind = _ERRORS.get(refused.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": refused.message}}

    def render(self, reply, usage):
        content = []
        if reply.signature:
            thinking = {"thinking": self.shown, "signature": reply.signature}
            content.append({"type": "thinking", **thinking})
        if reply.found:
            content += _search(reply)
        if reply.text:
            citations = [
                {"type": "web_search_result_location", "url": url, "title": title}
                | {"cited_text": title, "encrypted_index": sign(url)}
                for url, title in reply.found
            ]
            content.append({"type": "text", "text": reply.text, "citations": citations or None})
        for call in reply.calls:  # the API carries only objects
            arguments = parsed(call.arguments, {})
            content.append(
                {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}
            )
        stop = "max_tokens" if reply.cut else "tool_use" if reply.calls else "end_turn"
        return {
            "id": f"msg_{reply.serial}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": stop,
            "stop_sequence": None,
            "input_transformations": [
                {"type": "thinking_dropped", "reason": "prefix_binding_mismatch"}
                | {"path": f"messages.{block.at}.content.0"}
                for block in self.dropped
            ],
            "usage": {
                "input_tokens": usage.input - usage.cache_read - usage.cache_write,
                "cache_read_input_tokens": usage.cache_read,
                "cache_creation_input_tokens": usage.cache_write,
                "output_tokens": usage.output,
                "output_tokens_details": {"thinking_tokens": reply.thinking},
                "server_tool_use": {
                    "web_search_requests": int(bool(reply.found)),
                    "web_fetch_requests": 0,
                },
            },
        }


def check_marks(blocks, automatic):
    """The guide to prompt caching."""
    marked = [block for block in blocks if block.mark]
    for block in marked:
        need(block.kind != "reasoning", "cache_control cannot be set on a thinking block")
        need(block.kind != "text" or block.text, "cache_control cannot be set on empty text")
    lives = [block.mark.get("ttl", "5m") for block in marked]
    if automatic and blocks[-1].mark:
        need(automatic.get("ttl", "5m") == lives[-1], "The last block's cache_control ttl differs")
    elif automatic:
        lives.append(automatic.get("ttl", "5m"))
    need(len(lives) <= 4, f"A maximum of 4 blocks with cache_control is allowed, not {len(lives)}")
    need(lives == sorted(lives), "A cache_control ttl of 1h must not come after one of 5m")


def check_schemas(schemas, model):
    """The guide to structured outputs, and what the SDK's `transform_schema` takes out."""
    refused = _NOT_IN_SCHEMAS | ({"nullable"} if model.endswith("5-6") else set())
    optional = unions = 0
    for node in (node for schema in schemas for node in subschemas(schema)):
        need(not refused & set(node), f"Schema: {sorted(refused & set(node))} is not supported")
        need(node.get("minItems", 0) <= 1, "Schema: minItems above 1 is not supported")
        if is_object(node):
            need(node.get("additionalProperties") is False, "additionalProperties must be false")
        for name, each in node.get("properties", {}).items():
            optional += name not in node.get("required", ())
            unions += "anyOf" in each or isinstance(each.get("type"), list)
    need(optional <= 24, f"Schemas contain too many optional parameters ({optional})")
    need(unions <= 16, f"Schemas contain too many parameters with union types ({unions})")


def hide_note(api, reply):
    """The migration guide of Sonnet 5.5: longer text between tool calls comes as thinking."""
    if api.claude.hides_notes and api.of("result") and reply.calls and len(reply.text) > _NOTE:
        thinking = reply.thinking + tokens(reply.text)
        return replace(reply, text="", thinking=thinking, signature=sign(reply.serial))
    return reply


def _block(part, role, at):
    where = {"mark": part.get("cache_control"), "at": at}
    match part["type"]:
        case "text":
            return Block(role, "text", part["text"], **where)
        case "tool_use":
            return Block(role, "call", as_text(part["input"]), part["id"], part["name"], **where)
        case "tool_result":
            inner = [each.get("cache_control") for each in parts(part.get("content"))]
            where["mark"] = next(filter(None, [where["mark"], *inner]), None)
            return Block(
                "tool", "result", text_of(part.get("content")), part["tool_use_id"], **where
            )
        case "thinking":
            return Block(role, "reasoning", part.get("thinking"), part.get("signature"), **where)
    told = {name: value for name, value in part.items() if value is not None}
    return Block(role, "other", _unmarked(told), **where)


def _unmarked(node):
    return as_text(without(node, "cache_control"))


def _bound(blocks):
    """What binds thinking: not the order of tools or keys, cache marks, or spaces around text."""

    def plain(block):
        if block.kind in ("text", "result"):
            return block.text.strip()
        return json.dumps(json.loads(block.text), sort_keys=True)

    told = [(b.role, b.id, b.name, plain(b)) for b in blocks if b.kind != "reasoning"]
    return sorted(t for t in told if t[0] == "tools"), [t for t in told if t[0] != "tools"]


def _search(reply):
    use = f"srvtoolu_{reply.serial}"
    results = [
        {"type": "web_search_result", "url": url, "title": title}
        | {"encrypted_content": sign(url), "page_age": None}
        for url, title in reply.found
    ]
    return [
        {"type": "server_tool_use", "id": use, "name": "web_search", "input": {"query": QUERY}},
        {"type": "web_search_tool_result", "tool_use_id": use, "content": results},
    ]
