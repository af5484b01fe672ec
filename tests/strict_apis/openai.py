"""OpenAI's chat completions and Responses. "The profile" is pydantic-ai's."""

from dataclasses import dataclass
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
    parts,
    subschemas,
    text_of,
    tokens,
)


@dataclass(frozen=True)
class Gpt:
    #: The first is its default. One that has none does not reason.
    efforts: tuple = ()
    most_tokens: int = 128_000
    #: From GPT-5.6 on, caches are written at breakpoints.
    breakpoints: bool = False
    #: Whether chat completions take function tools while it reasons.
    chat_tools: bool = False


_EFFORTS = ("medium", "low", "high", "xhigh")
_ALWAYS = Gpt((*_EFFORTS, "max"), breakpoints=True)
_OPTIONAL = Gpt((*_EFFORTS, "max", "none"), breakpoints=True)
# The profile, less what pydantic-ai lists as retired; limits from OpenRouter's catalog.
MODELS = {
    **dict.fromkeys(("gpt-4o", "gpt-4o-mini"), Gpt(most_tokens=16_384)),
    **dict.fromkeys(("gpt-4.1", "gpt-4.1-mini"), Gpt(most_tokens=32_768)),
    "gpt-5.2": Gpt(("none", *_EFFORTS), chat_tools=True),
    **dict.fromkeys(("gpt-5.4", "gpt-5.4-mini", "gpt-5.4-nano"), Gpt(("none", *_EFFORTS))),
    "gpt-5.5": Gpt((*_EFFORTS, "none"), chat_tools=True),
    **dict.fromkeys(("gpt-5.6", "gpt-5.6-sol", "gpt-5.6-terra", "gpt-5.6-luna"), _OPTIONAL),
    **dict.fromkeys(("gpt-6-sol", "gpt-6-luna", "gpt-6.1-terra"), _OPTIONAL),
    **dict.fromkeys(("gpt-6-astra", "gpt-6.1-sol", "gpt-6.2-sol", "gpt-6.2-astra"), _ALWAYS),
    "gpt-6.3-astra": _ALWAYS,
}
_PARAMETERS = {  # the SDK's types, less a few that have no bearing on text
    *("model", "tools", "tool_choice", "parallel_tool_calls", "temperature", "top_p", "stream"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "top_logprobs"),
    *("metadata", "safety_identifier", "service_tier", "store", "stream_options", "user"),
}
CHAT_PARAMETERS = _PARAMETERS | {
    *("messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "response_format"),
    *("frequency_penalty", "presence_penalty", "logit_bias", "logprobs", "n", "seed", "stop"),
    *("verbosity", "web_search_options"),
}
RESPONSES_PARAMETERS = _PARAMETERS | {
    *("input", "instructions", "max_output_tokens", "max_tool_calls", "reasoning", "text"),
    *("include", "truncation", "context_management", "background", "previous_response_id"),
}
_UNKNOWN = Gpt()
_MARK = "prompt_cache_breakpoint"
_NOT_IN_SCHEMAS = {"oneOf", "allOf", "not", "if", "uniqueItems", "contains", "propertyNames"}


class _OpenAI(Api):
    """What the two have in common. Each reads `offered`, `effort` and `shape` in its own way."""

    def __init__(self, request):
        super().__init__(request)
        self.gpt = family(self.model, MODELS) or _UNKNOWN
        self.most_tokens = self.gpt.most_tokens
        self.offered = self.body.get("tools") or []
        self.functions = [t.get("function", t) for t in self.offered if t["type"] == "function"]
        self.tool_specs = [
            ToolSpec(tool["name"], tool.get("description") or "", tool.get("parameters"))
            for tool in self.functions
        ]
        self.options = self.body.get("prompt_cache_options") or {}

    @property
    def choice(self):
        chosen = self.body.get("tool_choice") or "auto"
        if isinstance(chosen, str):
            return chosen
        inner = chosen.get(chosen["type"], chosen)
        return inner.get("name") or inner.get("mode", "required")

    @property
    def thinks(self):
        return (self.effort or (*self.gpt.efforts, "none")[0]) != "none"

    @property
    def definitions(self):
        return [
            Block("tools", "tool", as_text(t), mark=t.get("cache_control")) for t in self.offered
        ]

    def check_shared(self, parameters):
        need(self.bearer == self.key, "Incorrect API key provided", 401, "invalid_api_key")
        missing = f"The model `{self.model}` does not exist or you do not have access to it."
        need(self.gpt is not _UNKNOWN, missing, 404, "model_not_found")
        for name in self.body:
            need(name in parameters, f"Unknown parameter: '{name}'.", code="unknown_parameter")
        # The profile.
        need(self.effort in (None, *self.gpt.efforts), f"Unsupported effort: '{self.effort}'")
        if self.thinks:
            plain = self.body.get("temperature") in (None, 1) and self.body.get("top_p") in (
                None,
                1,
            )
            need(plain, "Unsupported parameter: 'temperature' or 'top_p' with reasoning")
        # The guide to prompt caching.
        marks = [block.mark for block in self.blocks if block.mark]
        need(all("mode" in mark for mark in marks), "Unknown parameter: 'cache_control'.")
        need(self.gpt.breakpoints or not (marks or self.options), f"This model takes no {_MARK}")
        self.check_tools(r"[a-zA-Z0-9_-]{1,64}")  # the SDK's FunctionDefinition
        self.check_schemas()

    def check_schemas(self):
        """The guide to structured outputs, and the profile's schema transformer."""
        if self.shape.get("type") == "json_object":
            asked = any("json" in block.text.lower() for block in self.of("text"))
            need(asked, "The input must contain the word 'json' to use json_object")
        strict = [tool["parameters"] for tool in self.functions if tool.get("strict")]
        for schema in strict + ([self.shape["schema"]] if self.shape.get("strict") else []):
            need(is_object(schema) and "anyOf" not in schema, "Invalid schema: root is no object")
            for node in subschemas(schema):
                odd = sorted(_NOT_IN_SCHEMAS & set(node))
                need(not odd, f"Invalid schema: {odd} is not permitted")
                need("$ref" not in node or len(node) == 1, "Invalid schema: $ref has siblings")
                need(node.get("type") != "array" or node.get("items"), "Invalid schema: no items")
                if is_object(node):
                    closed = node.get("additionalProperties") is False
                    need(closed, "Invalid schema: additionalProperties must be false")
                    every = set(node.get("required", ())) == set(node.get("properties", ()))
                    need(every, "Invalid schema: 'required' must list every property")

    def cache(self, prompt, cached):
        # The guide's table of what changes the prefix, in which tool choice is not.
        named = ("prompt_cache_key", "parallel_tool_calls", "verbosity")
        settings = (self.model, self.effort, self.shape, *map(self.body.get, named))
        if self.gpt.breakpoints:
            return caching.gpt(prompt, cached, settings, self.options.get("mode") != "explicit")
        return caching.automatic(
            prompt, cached, settings, 1024, 2048 if "5.5" in self.model else 128
        )

    def error(self, refused):
        error = {"message": refused.message, "type": "invalid_request_error", "param": None}
        return {"error": error | {"code": refused.code}}


class Chat(_OpenAI):
    def __init__(self, request):
        super().__init__(request)
        self.max_tokens = self.body.get("max_completion_tokens") or self.body.get("max_tokens")
        self.effort = self.body.get("reasoning_effort")
        shape = self.body.get("response_format") or {}
        self.shape = shape | shape.get("json_schema", {})
        self.searches = "web_search_options" in self.body

    @cached_property
    def blocks(self):
        blocks = self.definitions
        for at, message in enumerate(self.body.get("messages", ())):
            role, content = message["role"].replace("developer", "system"), message.get("content")
            for detail in message.get("reasoning_details") or ():
                if opaque := detail.get("signature") or detail.get("data"):
                    blocks.append(Block(role, "reasoning", detail.get("text", ""), opaque, at=at))
            if role == "tool":
                blocks.append(_result(content, message.get("tool_call_id"), at))
            else:
                blocks += _texts(content, role, at)
            for call in message.get("tool_calls") or ():
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                blocks.append(Block(role, "call", arguments, call["id"], name, at=at))
        return blocks

    def check(self, memory):
        self.check_shared(CHAT_PARAMETERS)
        self.check_messages()
        # The profile and pydantic-ai's notes on its model.
        need(self.effort != "max", "Unsupported effort: 'max'")
        need(
            self.gpt.chat_tools or not (self.thinks and self.functions),
            f"Function tools with reasoning are not supported for {self.model} in chat completions."
            " Use /v1/responses, or set reasoning_effort to 'none'.",
        )
        need(self.options.get("ttl") != "12h", "prompt_cache_options.ttl must be '30m'")
        need(not self.searches, "Web search options are not supported with this model")
        # The SDK's types, and the API's errors as its users report them.
        need(self.functions == [t.get("function") for t in self.offered], "Invalid type of tool")
        need(self.offered or "tool_choice" not in self.body, "'tool_choice' needs 'tools'")
        old = self.gpt.efforts and "max_tokens" in self.body
        need(not old, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        need((self.max_tokens or 0) <= self.most_tokens, "max_tokens is too large for this model")

    def check_messages(self):
        need(self.body.get("messages"), "'messages' must not be empty")
        for message in self.body["messages"]:
            said = message.get("content") is not None or message.get("tool_calls")
            need(said, "Invalid value for 'content': expected a string, got null")
        self.check_results()

    def render(self, reply, usage):
        message = {"role": "assistant", "content": reply.text or None, "refusal": None}
        if reply.cut and not reply.calls:
            message["content"] = reply.text
        message["annotations"] = [
            {"type": "url_citation", "url_citation": _citation(*page)} for page in reply.found
        ]
        if reply.calls:
            message["tool_calls"] = [
                {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
                for id, name, arguments in reply.calls
            ]
        stop = "length" if reply.cut else "tool_calls" if reply.calls else "stop"
        return {
            "id": f"chatcmpl-{reply.serial}",
            "object": "chat.completion",
            "created": 1_800_000_000,
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": stop}],
            "usage": {
                "prompt_tokens": usage.input,
                "completion_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
                "prompt_tokens_details": _cached(usage),
                "completion_tokens_details": {"reasoning_tokens": reply.thinking},
            },
        }


class Responses(_OpenAI):
    def __init__(self, request):
        super().__init__(request)
        self.max_tokens = self.body.get("max_output_tokens")
        self.reasoning = self.body.get("reasoning") or {}
        self.effort = self.reasoning.get("effort")
        self.shape = (self.body.get("text") or {}).get("format") or {}
        self.searches = any(tool["type"].startswith("web_search") for tool in self.offered)
        given = self.body.get("input", [])
        self.items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        self.stores = self.body.get("store") is not False
        context = self.reasoning.get("context") or "auto"  # the SDK's Reasoning
        self.keeps_reasoning = self.gpt.breakpoints if context == "auto" else context == "all_turns"

    @cached_property
    def blocks(self):
        blocks = self.definitions + _texts(self.body.get("instructions") or None, "system", -1)
        for at, item in enumerate(self.items):
            match item.get("type", "message"):
                case "message":
                    blocks += _texts(
                        item["content"], item["role"].replace("developer", "system"), at
                    )
                case "function_call":
                    call = (item["arguments"], item["call_id"], item["name"])
                    blocks.append(Block("assistant", "call", *call, at=at))
                case "function_call_output":
                    blocks.append(_result(item["output"], item["call_id"], at))
                case "reasoning":
                    opaque = item.get("encrypted_content") or ""
                    blocks.append(Block("assistant", "reasoning", id=opaque, at=at))
                case _:
                    blocks.append(Block("assistant", "other", as_text(item), at=at))
        return blocks

    def check(self, memory):
        stored = {"previous_response_id", "conversation", "background"}
        need(not any(map(self.body.get, stored)), "Stored conversations are not simulated", 501)
        self.check_shared(RESPONSES_PARAMETERS)
        need(self.items, "'input' must not be empty")
        need(not any("function" in tool for tool in self.offered), "Missing 'tools[].name'")
        need((self.max_tokens or 16) >= 16, "'max_output_tokens' must be at least 16")
        marked = any(block.mark and block.role == "assistant" for block in self.blocks)
        need(not marked, f"Assistant output takes no {_MARK}")  # the SDK's types
        # The API's errors, as its users report them. Here a result may come later than next.
        calls, results = ({block.id for block in self.of(kind)} for kind in ("call", "result"))
        need(calls <= results, f"No tool output found for function call {calls - results}")
        need(results <= calls, f"No tool call found for function call output {results - calls}")
        self._check_reasoning(memory)

    def _check_reasoning(self, memory):
        """Reasoning comes back encrypted, or by id if it was stored. A stored item that comes back
        with its id needs its reasoning; without its id, the reasoning is merely lost."""
        issued = {
            str(thought.reply.serial): thought
            for thought in memory.thoughts.values()
            if isinstance(thought.api, Responses)
        }
        sent = set()
        for block in self.of("reasoning"):
            item = self.items[block.at]
            need("summary" in item, "Missing required parameter: 'summary'")
            thought = issued.get(item.get("id", "").removeprefix("rs_"))
            if block.id:
                sound = block.id in memory.thoughts and thought in (None, memory.thoughts[block.id])
                changed = "The encrypted content could not be verified"
                need(sound, changed, code="invalid_encrypted_content")
            else:
                need(thought and thought.api.stores, f"Item '{item.get('id')}' not found", 404)
                block.id = thought.reply.signature
            sent.add(block.id)
        for item in self.items:
            thought = issued.get([*(item.get("id") or "").split("_"), ""][1])
            if thought and thought.api.stores and self.stores:
                alone = f"Item '{item['id']}' was provided without its required 'reasoning' item"
                need(thought.reply.signature in sent, alone)

    def cache(self, prompt, cached):
        """The profile: from GPT-6.2, `instructions` come after the input, and are not cached."""
        if not self.model.startswith(("gpt-6.2", "gpt-6.3")):
            return super().cache(prompt, cached)
        found = super().cache([b for b in prompt if (b.role, b.at) != ("system", -1)], cached)
        return found._replace(total=found.total + tokens(self.body.get("instructions") or ""))

    def render(self, reply, usage):
        serial, output = reply.serial, []
        status = "incomplete" if reply.cut else "completed"
        if reply.signature:
            asked = self.reasoning.get("summary")
            summary = [{"type": "summary_text", "text": SUMMARY}] if asked else []
            reasoning = {"summary": summary, "encrypted_content": reply.signature}
            output.append({"type": "reasoning", "id": f"rs_{serial}", **reasoning})
        if reply.found:
            action = {"type": "search", "query": QUERY, "queries": [QUERY]}
            if "web_search_call.action.sources" in (self.body.get("include") or ()):
                action["sources"] = [{"type": "url", "url": url} for url, _ in reply.found]
            search = {"id": f"ws_{serial}", "status": "completed", "action": action}
            output.append({"type": "web_search_call", **search})
        if reply.text:
            # Only what the text cites is annotated.
            cited = [_citation(url, title) for url, title in reply.found if url in reply.text]
            annotations = [{"type": "url_citation", **each} for each in cited]
            content = [{"type": "output_text", "text": reply.text, "annotations": annotations}]
            message = {"id": f"msg_{serial}", "role": "assistant", "status": status}
            phase = "commentary" if reply.calls else "final_answer"
            output.append({"type": "message", **message, "content": content, "phase": phase})
        for n, (id, name, arguments) in enumerate(reply.calls):
            call = {"call_id": id, "name": name, "arguments": arguments, "status": status}
            output.append({"type": "function_call", "id": f"fc_{serial}_{n}", **call})
        return {
            "id": f"resp_{serial}",
            "object": "response",
            "created_at": 1_800_000_000,
            "model": self.model,
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if reply.cut else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": self.body.get("tool_choice", "auto"),
            "tools": self.offered,
            "usage": {
                "input_tokens": usage.input,
                "output_tokens": usage.output,
                "total_tokens": usage.input + usage.output,
                "input_tokens_details": _cached(usage),
                "output_tokens_details": {"reasoning_tokens": reply.thinking},
            },
        }


def _mark(part):
    return part.get(_MARK) or part.get("cache_control")


def _texts(content, role, at):
    told = [part for part in parts(content) if "text" in part]
    return [Block(role, "text", part["text"], mark=_mark(part), at=at) for part in told]


def _result(content, call, at):
    mark = next(filter(None, map(_mark, parts(content))), None)
    return Block("tool", "result", text_of(content), call, mark=mark, at=at)


def _citation(url, title):
    return {"url": url, "title": title, "start_index": 0, "end_index": 0}


def _cached(usage):
    return {"cached_tokens": usage.cache_read, "cache_write_tokens": usage.cache_write}
