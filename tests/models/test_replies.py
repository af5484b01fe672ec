"""What comes back. Replies that are not from a recording are of our making."""

import json
import socket
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from model_server import HANG_UP, Raw, anthropic_message, chat_completion, gemini_content

APIS = ["openai:m", "anthropic:m", "google:m"]
PRICED = '[prices."m"]\ninput = 1000\noutput = 1000\n'


@pytest.fixture
def given(server, send):
    """The reply that the gateway makes of this response."""

    def reply(name, body, status=200, headers=None, **options):
        server.respond = lambda _: Raw(status, body, headers or {})
        return send(name, **options)

    return reply


def chat(text="0.3", **message):
    body = chat_completion(text)
    body["choices"][0]["message"] |= message
    return body


def error(status, message="Sorry", **fields):
    return {"error": {"code": status, "message": message, **fields}}


BLOCKED = {
    "promptFeedback": {"blockReason": "SAFETY"},
    "usageMetadata": gemini_content("")["usageMetadata"],
}


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("openai:m", chat_completion("0.3", stop="length"), "cut off"),
        ("openai:m", chat_completion(None, stop="length"), "cut off"),
        ("openai:m", chat_completion("0.3", stop="content_filter"), "refused"),
        ("openai:m", chat(None, refusal="I will not"), "(I will not)"),
        ("openai:m", chat(None), "empty"),
        ("openai:m", chat(" \n"), "empty"),
        ("openai:m", chat("<think>0.3</think>"), "empty"),
        ("anthropic:m", anthropic_message("0.3", stop="max_tokens"), "cut off"),
        ("anthropic:m", anthropic_message("0.3", stop="model_context_window_exceeded"), "cut off"),
        ("anthropic:m", anthropic_message("", stop="refusal") | {"content": []}, "refused"),
        ("anthropic:m", anthropic_message("") | {"content": []}, "empty"),
        ("google:m", gemini_content("0.3", stop="MAX_TOKENS"), "cut off"),
        ("google:m", gemini_content("", stop="SAFETY"), "refused"),
        ("google:m", BLOCKED, "refused"),
        ("google:m", gemini_content(""), "empty"),
    ],
)
def test_a_flawed_reply_is_unusable_and_still_paid_for(given, name, body, words):
    reply = given(name, body, toml=PRICED)
    assert reply.fault == "unusable" and words in reply.error
    assert reply.cost == pytest.approx(0.12)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("google:m", gemini_content("0.3", stop="OTHER")),
        ("google:m", gemini_content("0.3", stop="MALFORMED_FUNCTION_CALL")),
        ("anthropic:m", anthropic_message("0.3", stop="pause_turn")),
        ("openai:m", chat_completion("0.3", stop="abort")),
    ],
)
def test_a_reply_that_broke_off_is_no_answer(given, name, body):
    reply = given(name, body)
    assert reply.fault == "unusable" and "broke off" in reply.error


def test_thinking_is_not_part_of_the_text(given):
    body = anthropic_message("0.3")
    body["content"].insert(0, {"type": "thinking", "thinking": "0.9?", "signature": "s"})
    assert given("anthropic:m", body).text == "0.3"
    assert given("openai:m", chat(reasoning_content="0.9?")).text == "0.3"


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("openai:m", {"choices": [{"message": {"content": "0.3"}}]}),
        ("openai:m", chat_completion("0.3", stop="eos") | {"usage": {"prompt_tokens": "many"}}),
        ("anthropic:m", anthropic_message("0.3") | {"usage": None}),
        ("google:m", {"candidates": gemini_content("0.3")["candidates"]}),
    ],
)
def test_a_sparse_reply_is_read_and_its_cost_is_unknown(given, name, body):
    reply = given(name, body, toml=PRICED)
    assert (reply.text, reply.fault, reply.cost) == ("0.3", None, None)


@pytest.mark.parametrize("name", APIS)
@pytest.mark.parametrize(
    ("status", "fault", "cure"),
    [
        (400, "permanent", "name and settings"),
        (401, "permanent", "_API_KEY"),
        (402, "permanent", "Add credit"),
        (404, "permanent", "_BASE_URL"),
        (408, "transient", "Try again"),
        (429, "transient", "Lower concurrency"),
        (500, "transient", "Try again"),
        (529, "transient", "Try again"),
    ],
)
def test_an_error_is_one_attempt_and_names_its_cure(given, server, name, status, fault, cure):
    reply = given(name, error(status), status)
    assert (reply.fault, reply.cost, len(server.requests)) == (fault, 0, 1)
    assert f"{status} (Sorry)" in reply.error and cure in reply.error


def test_a_spent_quota_is_not_a_rate_limit(given):
    reply = given("openai:m", error("insufficient_quota", type="insufficient_quota"), 429)
    assert reply.fault == "permanent" and "Add credit" in reply.error


@pytest.mark.parametrize("name", APIS)
def test_a_gateways_error_page_is_worth_a_retry(given, name):
    reply = given(name, "<h1>Bad Gateway</h1>" * 99, 502, {"content-type": "text/html"})
    assert reply.fault == "transient" and "Bad Gateway" in reply.error and len(reply.error) < 300


@pytest.mark.parametrize(
    ("name", "body", "fault"),
    [
        ("a/b", error(502), "transient"),
        ("a/b", error(402), "permanent"),
        ("a/b", chat() | {"error": "Sorry"}, "transient"),
        ("a/b", {"choices": [chat()["choices"][0] | error(429)]}, "transient"),
        ("a/b", chat_completion("0.3", stop="error"), "transient"),
        ("anthropic:m", error(None, type="overloaded_error"), "transient"),
        ("anthropic:m", error(None, type="authentication_error"), "permanent"),
        ("google:m", error(503), "transient"),
    ],
)
def test_an_error_inside_a_200_is_an_error_that_may_have_been_billed(given, name, body, fault):
    reply = given(name, body)
    assert (reply.fault, reply.text, reply.cost) == (fault, "", None)


def test_an_error_inside_a_200_costs_what_the_server_says(given):
    assert given("a/b", error(502) | {"usage": {"cost": 0.25}}).cost == 0.25


@pytest.mark.parametrize("name", APIS)
@pytest.mark.parametrize(
    "body", ["", "<html>Sign in</html>", b"\xff\xfe", [], {"choices": []}, {"choices": [7]}]
)
def test_something_that_is_no_reply_is_a_fault(given, name, body):
    reply = given(name, body)
    assert reply.fault in ("transient", "unusable") and (reply.text, reply.cost) == ("", None)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "-3"}, None),
        ({"retry-after": "inf"}, None),
        ({}, None),
    ],
)
def test_retry_after(given, headers, seconds):
    assert given("openai:m", error(429), 429, headers).retry_after == seconds


@pytest.mark.parametrize("name", APIS)
def test_retry_after_as_a_date(given, name):
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3500 < given(name, error(503), 503, {"retry-after": later}).retry_after <= 3600


def test_the_server_may_say_not_to_retry(given):
    assert given("anthropic:m", error(500), 500, {"x-should-retry": "false"}).fault == "permanent"


@pytest.mark.parametrize("name", APIS)
def test_a_call_that_times_out_may_have_been_billed(server, send, name):
    over = threading.Event()
    server.respond = lambda _: over.wait(20) and HANG_UP
    reply = send(name, toml=f"[providers.{name[:-2]}]\ntimeout = 0.05")
    over.set()
    assert (reply.fault, reply.cost) == ("transient", None) and "Raise timeout" in reply.error


@pytest.mark.parametrize("name", APIS)
def test_a_dropped_connection_may_have_been_billed(server, send, name):
    server.respond = lambda _: HANG_UP
    reply = send(name)
    assert (reply.fault, reply.cost, len(server.requests)) == ("transient", None, 1)
    assert "broke" in reply.error


@pytest.mark.parametrize("name", APIS)
def test_a_server_that_is_down_costs_nothing_and_its_password_is_not_shown(send, name):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://me:pass@127.0.0.1:{deaf.getsockname()[1]}"
        reply = send(name, **{f"{name[:-2].upper()}_BASE_URL": address})
    assert (reply.fault, reply.cost) == ("transient", 0)
    assert "Could not connect" in reply.error and "pass" not in reply.error


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (401, error(401, "Bad key dummy-openai-key")),
        (401, error(401, "x" * 188 + "dummy-openai-key")),
        (200, "Echo: dummy-openai-key"),
        (200, chat_completion("dummy-openai\x00-key \x1b[2J", model="dummy-xai-key")),
    ],
)
def test_echoed_keys_and_control_characters_are_blanked(given, status, body):
    kept = given("openai:m", body, status).model_dump_json()
    assert "[redacted" in kept and "dummy" not in kept and "\\u00" not in kept


def test_cited_pages_are_reported_if_search_was_asked_for_and_else_void_the_answer(given):
    cited = {"type": "url_citation", "url_citation": {"url": "https://a.example/1"}}
    body = chat(annotations=[cited, cited, {"type": "file"}]) | {"usage": {"cost": 0.25}}
    asked = given("a/b:online", body)
    assert (asked.text, asked.reported_sources) == ("0.3", ("https://a.example/1",))
    unasked = given("a/b", body)
    assert (unasked.fault, unasked.text, unasked.cost) == ("permanent", "", 0.25)


@pytest.mark.parametrize(
    ("name", "file", "served_by", "tokens", "cost"),
    [
        ("o3-mini", "openai/chat-reasoning", "o3-mini-2025-01-31", (13, 238), 0.0010615),
        ("claude-3-opus-latest", "anthropic/message", "claude-3-opus-20240229", (20, 10), 0.00105),
        ("a/b", "openrouter/chat-with-cost", "openai/gpt-5-mini", (17, 2177), 0.00435825),
    ],
)
def test_recorded_replies(given, recording, name, file, served_by, tokens, cost):
    reply = given(name, recording(f"{file}.json"))
    assert reply.fault is None and reply.text and "Exploring Mars" not in reply.text
    assert (reply.served_by, (reply.input_tokens, reply.output_tokens)) == (served_by, tokens)
    assert reply.cost == pytest.approx(cost)


def test_recorded_search(given, recording):
    reply = given("deepseek/deepseek-chat:online", recording("openrouter/chat-web-search.json"))
    assert reply.reported_sources[0] == reply.text and len(reply.reported_sources) >= 3
    assert reply.cost == 0.007637029


def test_recorded_errors(given, recording, server, schema):
    effort = given("claude-opus-4-6", recording("anthropic/error-400.json"), 400, schema=schema)
    assert effort.fault == "permanent" and "Supported levels" in effort.error
    assert len(server.requests) == 1
    limited = given("a/b", recording("openrouter/error-429.json"), 429)
    assert limited.fault == "transient" and "rate-limited upstream" in limited.error
    lines = recording("openrouter/stream-error-in-200.sse").splitlines()
    chunk = next(line for line in lines if '"error"' in line).removeprefix("data: ")
    broken = given("a/b", json.loads(chunk))
    assert (broken.fault, broken.cost) == ("permanent", 0) and "Token limit" in broken.error


@pytest.mark.parametrize(("is_byok", "cost"), [(True, 0.0126), (False, 0.0006)])
def test_a_call_on_ones_own_key_costs_the_fee_and_what_the_vendor_bills(given, is_byok, cost):
    usage = {"cost": 0.0006, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.012}}
    assert given("a/b", chat() | {"usage": usage}).cost == pytest.approx(cost)


def test_a_fee_alone_is_not_taken_for_the_cost(given):
    body = chat()
    body["usage"] |= {"cost": 0, "is_byok": True}
    assert given("a/m", body, toml=PRICED.replace('"m"', '"a/m"')).cost == pytest.approx(0.12)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        (
            "google:m",
            error(400, details=[{"@type": "google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]),
        ),
        ("google:m", error(400, "API key not valid. Please pass a valid API key.")),
        ("xai:m", {"error": "Incorrect API key provided"}),
    ],
)
def test_a_bad_key_that_comes_as_a_bad_request_is_blamed_on_the_key(given, name, body):
    reply = given(name, body, 400)
    assert reply.is_unauthorised and "_API_KEY" in reply.error


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("claude-sonnet-4-5", "was retired on 2026-11-30. Use claude-sonnet-5-5 instead"),
        ("gpt-5", "was retired on 2026-12-11. Use gpt-6.1-sol instead"),
        ("vertex:gemini-2.5-pro", "Use gemini-3.8-flash instead"),
    ],
)
def test_a_retired_model_is_named_with_its_replacement(given, name, words):
    assert words in given(name, error(404), 404).error
