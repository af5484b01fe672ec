"""Ask a running Oddsmith, wait, and print the report. Needs only the standard library.

python examples/client.py examples/binary.json [http://127.0.0.1:8765]
For a server with a password, set SERVER_TOKEN to one from `oddsmith token create`.
"""

import json
import os
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def call(url, body=None):
    """A POST if there is a body, else a GET."""
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("SERVER_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    try:
        with urlopen(Request(url, body, headers)) as reply:
            return json.load(reply)
    except HTTPError as refusal:
        sys.exit(json.load(refusal)["error"])


def main(request_file, server="http://127.0.0.1:8765"):
    links = call(f"{server}/api/runs", Path(request_file).read_bytes())["links"]
    while (status := call(server + links["status"])["status"])["isPending"]:
        time.sleep(1)
    if status["isFailed"]:
        sys.exit(status["error"])
    print(call(server + links["reportArtifact"], b"{}")["reportArtifact"]["report"]["markdown"])
    print(f"Task {status['taskId']}: {server}{links['reportPage']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
