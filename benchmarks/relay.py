"""Lets any capable model take the provider's side of a research run, through files.

    python benchmarks/relay.py WORLD OUT [--prompted]

WORLD is a folder as `tests/small_web.py` describes. Each request appears in OUT as `N.request.md`,
and waits for `N.reply.md`: the model's text, with a line `CALL name {"key": "value"}` for each tool
call. The run leaves `report.md`, and `replies.json` for a replay. It shows whether the prompts suit
such a model, and says nothing of accuracy.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections import defaultdict
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted_team import as_said, part
from small_web import SmallWeb
from strict_apis import StrictServer

from oddsmith import Oddsmith

MODEL = "claude-sonnet-5-5"
OWN_PART = ("## Further", "## The team's", "## Doubts", "## The researchers", "## Your")


class Relay:
    def __init__(self, out):
        self._out, self._numbers, self._lock = out, count(1), threading.Lock()
        self._openings, self._last = {}, {}
        self.replies = defaultdict(list)

    def __call__(self, request):
        with self._lock:
            number = next(self._numbers)
            text = self._written(request, number)
            (self._out / f"{number:02}.request.md").write_text(text)
        reply = self._out / f"{number:02}.reply.md"
        while not reply.exists():
            time.sleep(1)
        time.sleep(1)  # for it to be written whole
        self.replies[part(request)].append(reply.read_text())
        return as_said(reply.read_text())

    def _written(self, request, number):
        """Text that an earlier request had is referred to, and not repeated."""
        system, first, *later = request.turns
        before, self._last[part(request)] = self._last.get(part(request)), number
        if later:
            news = "\n\n".join(later[-1].results) or later[-1].text
            forbidden = "\n\n(Tools are forbidden now.)" * (bool(request.tools) > request.may_call)
            return f"(It goes on from your reply to request {before}.)\n\n{news}{forbidden}\n"
        own = min(first.text.find(f"\n{h}") % (len(first.text) + 1) for h in OWN_PART)
        tools = "".join(f"{json.dumps(spec._asdict())}\n" for spec in request.tool_specs)
        opening = f"# TOOLS\n{tools}\n# SYSTEM\n{system.text}\n\n# USER\n{first.text[:own]}"
        if (same := self._openings.setdefault(opening, number)) != number:
            opening = f"(A new conversation. Its tools, system and sources are request {same}'s.)\n"
        return f"{opening}{first.text[own:]}\n"


def main(world, out, *flags):
    out = Path(out)
    out.mkdir(parents=True)
    relay = Relay(out)
    own = {MODEL: {"model": MODEL, "native_tools": "--prompted" not in flags}}
    with SmallWeb(Path(world)) as web, StrictServer(relay) as server:
        os.environ.update(web.environment() | server.environment())
        patient = {"anthropic": {"timeout": 14_400}}
        home = tempfile.mkdtemp()
        with Oddsmith(home, providers=patient, forecasters=own, **web.settings()) as library:
            asked = library.ask(web.request, f"research:{MODEL}")
            (out / "replies.json").write_text(json.dumps(relay.replies, indent=1))
            (out / "report.md").write_text(library.markdown(asked.questions[0].id))
    print(f"{asked.calls} calls, ${asked.cost:.2f}; refused: {server.refusals}; ledger in {home}")


if __name__ == "__main__":
    main(*sys.argv[1:])
