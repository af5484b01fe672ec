"""What the APIs share: a request read as blocks, and a reply before it is given its shape."""

import json
import re
from base64 import b64encode
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import count, groupby
from typing import NamedTuple

CHARACTERS = 4  # in a token
SUMMARY = "Weighing the evidence."
QUERY = "what the question asks"
_serials = count(1)


@dataclass
class Refused(Exception):
    message: str
    status: int = 400
    code: str | None = None


def need(condition, message, status=400, code=None):
    if not condition:
        raise Refused(message, status, code)


class Turn(NamedTuple):
    #: system, user, assistant or tool. Neighbours of one role are one turn.
    role: str
    text: str
    #: Names and arguments.
    calls: list
    results: list


class ToolSpec(NamedTuple):
    name: str
    description: str
    schema: dict


class Usage(NamedTuple):
    #: All of it, cached or not.
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    #: Thinking included.
    output: int = 0


@dataclass
class Block:
    role: str
    #: text, call, result, reasoning, tool (a definition) or other.
    kind: str
    text: str = ""
    #: Of the call, or the opaque part of reasoning.
    id: str = ""
    name: str = ""
    #: A cache breakpoint, as sent.
    mark: dict | None = None
    #: The index of its message.
    at: int = -1


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


@dataclass
class Reply:
    serial: int
    text: str
    calls: list
    found: list
    thinking: int
    #: The opaque reasoning, if there is any.
    signature: str | None
    cut: bool = False

    @property
    def tokens(self):
        return self.thinking + tokens(self.text) + sum(tokens(c.arguments) for c in self.calls)

    def within(self, api):
        """Thinking spends the limit first, then the text, then each call."""
        limit = api.limit + (0 if api.limit_holds_thinking else self.thinking)
        if self.tokens <= limit:
            return self
        thinking = min(self.thinking, limit)
        text = self.text[: (limit - thinking) * CHARACTERS]
        left, calls = limit - thinking - tokens(text), []
        for call in self.calls:
            if left > 0:
                calls.append(call._replace(arguments=call.arguments[: left * CHARACTERS]))
            left -= tokens(call.arguments)
        return replace(self, text=text, calls=calls, thinking=thinking, cut=True)


@dataclass
class Thought:
    reply: Reply
    #: The request that it answered.
    api: "Api"


@dataclass
class Memory:
    #: By signature, and by the id of each call that it led to.
    thoughts: dict = field(default_factory=dict)
    behind: dict = field(default_factory=dict)
    cached: set = field(default_factory=set)


class Api:
    """One request. An API adds `blocks`, `tool_specs`, `choice`, `searches`, `thinks` and
    `max_tokens`, which read it; `check`, `error` and `cache`; and `render`."""

    call_prefix = "call_"
    limit_holds_thinking = True
    #: Whether reasoning from before the user's last words stays in the prompt.
    keeps_reasoning = True
    most_tokens = 128_000
    usage = Usage()

    def __init__(self, request):
        self.body, self.headers = request.body, request.headers
        self.model, self.provider = request.model, request.provider

    @cached_property
    def turns(self):
        told = [block for block in self.blocks if block.kind in ("text", "call", "result")]
        turns = []
        for role, group in groupby(told, lambda block: block.role):
            blocks = list(group)
            text = "\n".join(b.text for b in blocks if b.kind == "text")
            calls = [(b.name, parsed(b.text, b.text)) for b in blocks if b.kind == "call"]
            turns.append(Turn(role, text, calls, [b.text for b in blocks if b.kind == "result"]))
        return turns

    @property
    def limit(self):
        return min(self.max_tokens or self.most_tokens, self.most_tokens)

    @property
    def forced(self):
        """`choice` is auto, none, required or the name of a tool."""
        return self.choice not in ("auto", "none")

    @property
    def bearer(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def key(self):
        return f"dummy-{self.provider}-key"

    @cached_property
    def last_asked(self):
        """The message with the user's last words, where the model's present turn starts."""
        return max((b.at for b in self.of("text") if b.role == "user"), default=-1)

    def of(self, kind):
        return [block for block in self.blocks if block.kind == kind]

    def check_tools(self, pattern):
        names = [spec.name for spec in self.tool_specs]
        for name in names:
            need(re.fullmatch(pattern, name), f"The tool name {name!r} must match {pattern}")
        known = ("auto", "none", "required", *names)
        need(self.choice in known, f"tool_choice names {self.choice!r}, which is not in tools")

    def check_results(self):
        """Each call has one result, before anything else is said; each result has its call."""
        waiting, previous = [], None
        for block in [*self.blocks, Block("user", "text")]:
            if block.kind == "result":
                need(block.id in waiting, f"The tool result {block.id!r} answers no open call")
                waiting.remove(block.id)
            elif block.role != "assistant" or previous != "assistant":
                need(not waiting, f"No tool result comes right after the calls {waiting}")
            if block.kind == "call":
                waiting.append(block.id)
            previous = block.role

    def lost(self, memory):
        sent = {block.id for block in self.of("reasoning")}
        return [
            f"{self.model}: the reasoning behind {call.id} did not come back"
            for call in self.of("call")
            if call.id in memory.behind and memory.behind[call.id].reply.signature not in sent
        ]

    def prompt(self, memory):
        """The blocks that are billed. Reasoning costs what it did when it was written."""
        blocks = []
        for block in self.blocks:
            if block.kind != "reasoning":
                blocks.append(block)
            elif block.id in memory.thoughts:
                thinking = memory.thoughts[block.id].reply.thinking
                if self.keeps_reasoning or block.at > self.last_asked:
                    blocks.append(replace(block, text="." * thinking * CHARACTERS))
        return blocks

    def generate(self, said):
        serial = next(_serials)
        calls = [
            Call(f"{self.call_prefix}{serial}_{n}", name, as_text(arguments))
            for n, (name, arguments) in enumerate(said.calls)
        ]
        thinking, signature = (said.thinking_tokens, sign(serial)) if self.thinks else (0, None)
        return Reply(serial, said.text, calls, list(said.found), thinking, signature)

    def remember(self, reply, memory):
        if reply.signature:
            memory.thoughts[reply.signature] = thought = Thought(reply, self)
            memory.behind |= {call.id: thought for call in reply.calls}


def tokens(text):
    return -(-len(text) // CHARACTERS)


def sign(serial):
    """Base64 with the characters that differ between its two alphabets, as real ones have."""
    return b64encode(b"\xfb\xff\xfe" + sha256(str(serial).encode()).digest()).decode()


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def parsed(arguments, otherwise=None):
    try:
        value = json.loads(arguments)
    except ValueError:
        return otherwise
    return value if isinstance(value, dict) else otherwise


def parts(content):
    """A message's content as a list, which a string is short for."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "\n".join(part["text"] for part in parts(content) if "text" in part)


def without(node, name):
    return {key: value for key, value in node.items() if key != name}


def family(model, table):
    """The row for a name, or for the name of which it is a dated snapshot."""
    return table.get(re.sub(r"[-@]20\d\d-?\d\d-?\d\d$", "", model))


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        named = [schema.get(key) or {} for key in ("properties", "$defs", "definitions")]
        listed = [schema.get(key) or [] for key in ("anyOf", "oneOf", "allOf", "prefixItems")]
        for children in [*(each.values() for each in named), *listed, [schema.get("items")]]:
            for child in children:
                yield from subschemas(child)


def is_object(schema):
    kind = schema.get("type")
    return "object" in (kind if isinstance(kind, list) else [kind])
