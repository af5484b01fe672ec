"""Workers as processes of their own, and the commands that a user gives beside them."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from support import wait_until

COMMAND = [sys.executable, "-m", "oddsmith"]


def item(request):
    """The number in a question that `Fleet.queue` wrote."""
    return int(re.search(r"item (\d+)", request.text)[1])


def own_answer(number):
    """Differs among neighbours, so that a reply recorded for another question shows."""
    return (number % 97 + 1) / 100


def reply_to(request):
    return json.dumps({"probability": own_answer(item(request)), "reason": "Because."})


class Fleet:
    """Its processes have no settings but `variables` and the `oddsmith.toml` in `folder`."""

    def __init__(self, folder, variables):
        self.folder, self.workers = Path(folder), []
        inherited = {n: os.environ[n] for n in ("PATH", "HOME", "PYTHONPATH") if n in os.environ}
        self.variables = inherited | {"ODDSMITH_HOME": str(self.folder / "home")} | variables

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for worker in self.workers:
            worker.kill()
            worker.wait()

    @property
    def living(self):
        return [worker for worker in self.workers if worker.poll() is None]

    def hire(self, count=1):
        for _ in range(count):
            with (self.folder / f"worker-{len(self.workers)}.log").open("w") as log:
                command = [*COMMAND, "worker"]
                self.workers.append(
                    subprocess.Popen(command, env=self.variables, cwd=self.folder, stderr=log)
                )
        return self.workers[-count:]

    def events(self, worker, name):
        lines = (self.folder / f"worker-{self.workers.index(worker)}.log").read_text().splitlines()
        found = []
        for line in lines:
            with suppress(ValueError):  # one that is still being written
                found.append(json.loads(line))
        return [event for event in found if event["event"] == name]

    def wait_for(self, name, workers):
        wait_until(lambda: all(self.events(worker, name) for worker in workers))

    def run(self, *arguments):
        command = [*COMMAND, *map(str, arguments), "--json"]
        ran = subprocess.run(command, env=self.variables, cwd=self.folder, capture_output=True)
        return json.loads(ran.stdout)

    def queue(self, numbers, *flags):
        path = self.folder / "questions.jsonl"
        path.write_text("\n".join(json.dumps({"prompt": f"Will item {n} ship?"}) for n in numbers))
        queued = self.run("ask", "--queue", "--file", path, *flags)
        assert "id" in queued, queued
        return queued["id"]
