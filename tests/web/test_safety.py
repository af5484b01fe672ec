import json

import httpx2
import pytest
from support import start

DRAFT = {"prompt": "Will it?"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8765"}, 200),
        ({"Host": "[::1]:8765", "Origin": "http://[::1]:8765"}, 200),
        ({"Host": "rebound.example"}, 400),
        ({"Host": "127.0.0.1.rebound.example"}, 400),
        ({"Host": "rebound.example@127.0.0.1"}, 400),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 403),
    ],
)
def test_no_other_website_can_make_it_act(client, headers, status):
    reply = client.post("/ask", data=DRAFT, headers=headers)
    assert reply.status_code == status
    assert "default-src 'self'" in reply.headers["content-security-policy"]


def test_another_website_may_link_to_a_page(client):
    linked = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert client.get("/", headers=linked).status_code == 200


def test_an_oversize_body_is_refused_with_or_without_a_length(client):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for body in (b"x" * 1_000_001, iter([b"prompt=" + b"x" * 600_000, b"&tags=" + b"x" * 600_000])):
        reply = client.post("/ask", content=body, headers=form)
        assert (reply.status_code, "1,000,000 bytes" in reply.text) == (413, True)


@pytest.mark.slow
def test_an_unknown_address_is_a_page_or_json(client):
    assert "Not found" in client.get("/runs/nothing").text
    for path in ("/api", "/api/v1", "/api/nothing"):
        assert "openapi.json" in client.get(path).json()["error"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "example.org"])
def test_binding_beyond_loopback_is_refused(cli, host):
    ran = cli("serve", "--host", host)
    assert (ran.code, "no login" in ran.text) == (2, True)


@pytest.mark.slow
def test_serve_answers_and_stops_cleanly():
    with start("serve", "--port", 0, "--json") as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert httpx2.get(url, trust_env=False, timeout=60).status_code == 200
        finally:
            process.terminate()
        assert (process.wait(60), "Traceback" in process.stderr.read()) == (0, False)
