"""`oddsmith serve` as a process."""

import json
import socket
import time
from contextlib import contextmanager

import httpx2
import pytest
from support import start

pytestmark = pytest.mark.slow

ORDER = {"questions": [{"text": "Will it?"}], "forecasters": ["m"]}


@contextmanager
def served(*options):
    with start("serve", "--port", 0, "--json", *options) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield process, client
        finally:
            process.kill()


def test_without_a_worker_runs_wait_and_sigterm_ends_streams_but_not_requests(server, library):
    with served("--no-worker") as (process, client):
        run_id = client.post("/api/v1/runs", json=ORDER).json()["id"]
        body = json.dumps({"question": {"text": "Will it be late?"}, "answer": 0.5}).encode()
        head = "POST /api/v1/forecasts HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        with (
            socket.create_connection(("127.0.0.1", client.base_url.port), 60) as slow,
            client.stream("GET", f"/api/runs/{run_id}/events") as stream,
        ):
            slow.sendall(head.encode())
            assert b"100 Continue" in slow.recv(1_000)
            process.terminate()
            assert b"event: status" in stream.read()  # which raises if the stream is cut
            time.sleep(1.5)
            slow.sendall(body)
            assert slow.recv(1_000).startswith(b"HTTP/1.1 20")
        assert (process.wait(60), "Traceback" in process.stderr.read()) == (0, False)
    assert (library.run(run_id).status, server.requests) == ("queued", [])
    assert library.questions("late").total == 1
