"""The three ways in which a prompt's prefix is cached. `cached` holds the keys written so far."""

from hashlib import sha256
from typing import NamedTuple

from strict_apis.api import CHARACTERS, tokens


class Caching(NamedTuple):
    total: int
    read: int
    written: int
    #: What becomes readable once the request is answered.
    keys: list


def claude(prompt, cached, model, minimum, automatic, system, messages):
    """Anthropic's guide to prompt caching. Entries are written at breakpoints only, and each
    breakpoint looks for one in 20 positions; a run of calls, or of results, is one position.
    A change of `system` spoils all but the tools, and one of `messages` the messages."""
    tiers = {"tools": model, "system": (model, system)}
    ends = _ends(prompt, lambda block: tiers.get(block.role, (model, system, messages)))
    marks = [n for n, block in enumerate(prompt) if block.mark]
    if automatic:
        marks += [n for n, block in enumerate(prompt) if block.kind != "reasoning"][-1:]
    positions, position = [], 0
    for n, block in enumerate(prompt):
        in_run = n and block.kind in ("call", "result") and prompt[n - 1].kind == block.kind
        position += not in_run
        positions.append(position)
    sought = [n for m in marks for n in range(m + 1) if positions[m] - positions[n] < 20]
    return _at_breakpoints(ends, sought, marks, minimum, cached)


def gpt(prompt, cached, settings, implicit):
    """OpenAI's guide, from GPT-5.6 on. An entry is written at the last user message or tool result
    and at marks, four in all. A shared prefix that ends anywhere else is not cached."""
    marks = [n for n, block in enumerate(prompt) if block.mark]
    sought, endings = marks[:2] + marks[-50:], []
    if implicit:
        after = [*prompt[1:], None]
        for n, (block, following) in enumerate(zip(prompt, after, strict=True)):
            goes_on = following and following.role == block.role
            if goes_on and (block.role != "user" or following.at == block.at):
                continue
            if block.role in ("user", "tool"):
                endings.append(n)
            elif block.role == "system" and not endings:
                sought.append(n)
    written = marks[-3:] + endings[-1:] if implicit else marks[-4:]
    ends = _ends(prompt, lambda block: settings)
    return _at_breakpoints(ends, sought + endings[-21:], written, 1024, cached)


def automatic(prompt, cached, settings, minimum, step=128):
    """Any prefix seen before, in whole steps, at no charge for writing. This is the best case:
    no provider promises such a hit."""
    text = "".join(block.name + block.text for block in prompt)
    running, ends, size = sha256(repr(settings).encode()), [], step * CHARACTERS
    for end in range(size, len(text) + 1, size):
        running.update(text[end - size : end].encode(errors="replace"))
        ends.append((end // CHARACTERS, running.digest()))
    every = range(len(ends))
    found = _at_breakpoints(ends, every, every, minimum, cached)
    return found._replace(total=tokens(text), written=0)


def _ends(prompt, settings_of):
    """The tokens and the key of the prefix that ends with each block."""
    running, length, ends = sha256(), 0, []
    for block in prompt:
        whole = (settings_of(block), block.role, block.kind, block.id, block.name, block.text)
        running.update(repr(whole).encode())
        length += len(block.name) + len(block.text)
        ends.append((-(-length // CHARACTERS), running.digest()))
    return ends


def _at_breakpoints(ends, sought, written, minimum, cached):
    read = max((ends[n][0] for n in sought if ends[n][1] in cached), default=0)
    entries = [ends[n] for n in written if ends[n][0] >= minimum]
    furthest = max((length for length, _ in entries), default=0)
    total = ends[-1][0] if ends else 0
    return Caching(total, read, max(furthest - read, 0), [key for _, key in entries])
