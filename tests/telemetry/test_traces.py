import sys
import threading
from pathlib import Path

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status
from otlp_receiver import Receiver, attributes

from oddsmith.telemetry import event, span, traces


def test_spans_reach_the_collector_as_a_tree_that_the_log_points_to(observing, receiver, lines):
    with observing(), span("run", run_id="r1"), span("call", model="m") as ended:
        event("retrying", attempt=2)
        ended.update(cost=0.25, tokens=120, error="no reply")
    call, run = receiver.spans
    assert (call.trace_id, call.parent_span_id) == (run.trace_id, run.span_id)
    assert (run.name, run.parent_span_id, run.status.code) == ("run", b"", Status.STATUS_CODE_UNSET)
    assert (call.status.code, call.status.message) == (Status.STATUS_CODE_ERROR, "no reply")
    assert attributes(call) == {"run_id": "r1", "model": "m"} | ended
    assert [(noted.name, attributes(noted)) for noted in call.events] == [
        ("retrying", {"attempt": 2})
    ]
    assert attributes(receiver.batches[0].resource)["service.name"] == "oddsmith-worker"
    pointers = [(line["trace_id"], line["span_id"]) for line in lines()]
    assert pointers == [(each.trace_id.hex(), each.span_id.hex()) for each in (call, call, run)]


@pytest.mark.parametrize(
    ("variable", "given", "path"),
    [("ENDPOINT", "/otlp/", "/otlp/v1/traces"), ("TRACES_ENDPOINT", "/in", "/in")],
)
def test_the_standard_variables_work_from_dotenv(observing, variable, given, path):
    with Receiver() as receiver:
        Path(".env").write_text(
            f"OTEL_EXPORTER_OTLP_{variable}={receiver.url}{given}\nOTEL_SERVICE_NAME=odds\n"
            "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20abc"
        )
        with observing(), span("run", forecaster="half a pair: \ud800"):
            pass
    [(reached, headers, _)] = receiver.requests
    assert (reached, headers["Authorization"]) == (path, "Basic abc")
    assert attributes(receiver.batches[0].resource)["service.name"] == "odds"
    assert attributes(receiver.spans[0]) == {"forecaster": "half a pair: ?"}


@pytest.mark.parametrize("off", ["OTEL_SDK_DISABLED=TRUE", "OTEL_TRACES_EXPORTER=none"])
def test_tracing_can_be_turned_off(observing, receiver, lines, off):
    Path(".env").write_text(off)
    with observing(), span("run"):
        pass
    assert (receiver.requests, "trace_id" in lines()[0]) == ([], False)


def test_a_collector_that_hangs_holds_up_neither_work_nor_exit(
    observing, receiver, lines, monkeypatch
):
    monkeypatch.setattr(traces, "FLUSH_SECONDS", 0.01)
    monkeypatch.setenv("OTEL_BSP_MAX_QUEUE_SIZE", "4")
    monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "2")
    receiver.answering.clear()
    before = set(threading.enumerate())
    with observing():
        for _ in range(20):
            with span("call"):
                pass
    events = [line["event"] for line in lines()]
    assert (events.count("call"), events[-1]) == (20, "traces_lost")
    assert all(thread.daemon for thread in set(threading.enumerate()) - before)


@pytest.mark.parametrize(
    ("variable", "value", "cure"),
    [
        ("ENDPOINT", "localhost:4318", "http://localhost:4318"),
        ("PROTOCOL", "grpc", "http/protobuf"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(cli, receiver, monkeypatch, variable, value, cure):
    monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{variable}", value)
    assert cure in cli.json("verify", code=2)["error"]


def test_without_the_extra_the_error_names_it(cli, receiver, monkeypatch):
    monkeypatch.delitem(sys.modules, traces.__name__)
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    assert "oddsmith[otel]" in cli.json("verify", code=1)["error"]
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    assert cli("verify").code == 0
