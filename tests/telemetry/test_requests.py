from unittest.mock import ANY

import pytest
from fastapi.testclient import TestClient
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from otlp_receiver import attributes

from oddsmith import Oddsmith
from oddsmith.web.app import create_app


@pytest.fixture
def client(oddsmith):
    app = create_app(oddsmith())
    return TestClient(app, base_url="http://127.0.0.1", raise_server_exceptions=False)


def test_each_request_has_a_line_and_a_span_without_the_callers_words(
    client, observing, receiver, lines
):
    own = {"Cookie": "a=Zq81", "X-Request-Id": "Zq81"}
    with observing("serve"):
        replies = [
            client.get("/api/v1/runs/Zq81?q=Zq81", headers=own),
            client.get("/static/Zq81.css"),
            client.request("Zq81", "/Zq81"),
            client.get("/Zq81", headers={"Host": "Zq81.test"}),
        ]
    logged = lines()
    assert [(line["method"], line.get("route"), line["status"]) for line in logged] == [
        ("GET", "/api/v1/runs/{run_id}", 404),
        ("GET", "/static/{path}", 404),
        ("_OTHER", None, 404),
        ("GET", None, 400),
    ]
    ids = [reply.headers["X-Request-Id"] for reply in replies]
    assert ([line["request_id"] for line in logged], len(set(ids))) == (ids, 4)
    first, *_ = spans = receiver.spans
    assert (len(spans), first.kind) == (4, Span.SPAN_KIND_SERVER)
    assert first.name == "GET /api/v1/runs/{run_id}"
    assert attributes(first) == {
        "request_id": ids[0],
        "caller": "local",
        "http.request.method": "GET",
        "http.route": "/api/v1/runs/{run_id}",
        "http.response.status_code": 404,
    }
    assert "zq8" not in f"{logged}{spans}".lower()


@pytest.mark.slow
def test_a_500_is_logged_with_its_traceback_which_the_caller_does_not_get(
    client, observing, receiver, lines, monkeypatch
):
    monkeypatch.setattr(Oddsmith, "doctor", lambda self: 1 / 0)
    with observing("serve"):
        reply = client.get("/api/diagnostics")
    assert (reply.status_code, "operations.py" in reply.text) == (500, False)
    *_, failed, request = lines()
    assert (failed["level"], failed["request_id"]) == ("error", reply.headers["X-Request-Id"])
    assert "operations.py" in failed["traceback"]
    assert (request["status"], request["seconds"], request["error"]) == (500, ANY, failed["error"])
    [traced] = receiver.spans
    assert traced.status.code == Status.STATUS_CODE_ERROR
    assert attributes(traced.events[0])["exception.stacktrace"] == failed["traceback"]


@pytest.mark.slow
def test_a_request_that_the_gate_refuses_still_has_its_route(oddsmith, observing, lines):
    client = TestClient(create_app(oddsmith(password="a-long-enough-password")))
    with observing("serve"):
        client.post("/api/v1/runs/r1/cancel")
    [line] = lines()
    assert (line["route"], line["status"]) == ("/api/v1/runs/{run_id}/cancel", 401)
    assert line["caller"] == "visitor"
