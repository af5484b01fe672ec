"""Valid replies of outside services, all of our own making."""

import json
from datetime import UTC, datetime

import metaculus_server as metaculus
from model_server import ANSWER, anthropic_message, chat_completion, gemini_content

PAST = datetime(2025, 6, 1, 12, tzinfo=UTC)
SECOND, DAY = int(PAST.timestamp()), 86_400
PAGE = "https://news.test/ferry"

# Models


def _with_usage(body, **usage):
    return body | {"usage": body["usage"] | usage}


COMPLAINT = {"error": {"code": 400, "type": "invalid_request_error", "message": "Too long."}}
CHAT = _with_usage(chat_completion(ANSWER), prompt_tokens_details={"cached_tokens": 60})
ROUTED = _with_usage(chat_completion(ANSWER), cost=0.002)
ROUTED["choices"][0]["message"] |= {
    "reasoning": "It is calm.",
    "annotations": [{"type": "url_citation", "url_citation": {"url": PAGE}}],
}
BROKEN_OFF = {
    "choices": [{"error": {"code": 502, "metadata": {"raw": "Gone away."}}}],
    "usage": {"cost": 0.001},
}
MESSAGE = _with_usage(
    anthropic_message(ANSWER), cache_read_input_tokens=60, cache_creation_input_tokens=10
)
CONTENT = gemini_content(ANSWER)
CONTENT["usageMetadata"] |= {"thoughtsTokenCount": 5, "cachedContentTokenCount": 60}
CATALOG = {
    "data": [
        {
            "id": "openai/gpt-9",
            "name": "GPT 9",
            "created": SECOND,
            "pricing": {"prompt": "0.000002", "completion": "0.00001"},
            "supported_parameters": ["temperature", "reasoning"],
            "reasoning": {"default_enabled": True},
        }
    ]
}

_USED = {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 20}
_TEXT = {"type": "text", "text": ANSWER}
_SEARCH = {"type": "web_search", "query": "ferry", "action": {"url": PAGE}}
_FOUND = {"type": "tool_result", "content": json.dumps({"url": PAGE})}
_PI_USED = {"input": 40, "cacheRead": 60, "cacheWrite": 0, "output": 20, "cost": {"total": 0.25}}
_PI = {"role": "assistant", "content": [_TEXT], "model": "m", "usage": _PI_USED}
#: By agent, the events of an answer and of a failure.
EVENTS = {
    "codex": [
        [
            {"type": "item.completed", "item": _SEARCH},
            {"type": "item.completed", "item": {"type": "agent_message", "text": ANSWER}},
            {"type": "turn.completed", "usage": _USED},
        ],
        [{"type": "turn.failed", "error": {"message": "Overloaded."}}],
    ],
    "claude": [
        [
            {"type": "user", "message": {"content": [_FOUND]}},
            {"type": "assistant", "message": {"model": "m", "content": [_TEXT]}},
            {"type": "result", "subtype": "success", "result": ANSWER, "usage": _USED}
            | {"total_cost_usd": 0.25},
        ],
        [{"type": "result", "is_error": True, "result": "Overloaded.", "api_error_status": 529}],
    ],
    "kimi": [[{"role": "assistant", "content": ANSWER}, {"role": "meta", "content": "Bye."}]],
    "pi": [
        [{"type": "message_end", "message": _PI | {"stopReason": "stop"}}],
        [{"type": "message_end", "message": _PI | {"stopReason": "error", "errorMessage": "No."}}],
    ],
}

# Markets

GAMMA = {
    "id": "501",
    "slug": "ferry",
    "question": "Will the ferry sail?",
    "description": "By the harbour's log.",
    "createdAt": "2025-01-01T00:00:00Z",
    "endDate": "2090-03-01T12:00:00Z",
    "outcomes": '["Yes", "No"]',
    "outcomePrices": '["0.3", "0.7"]',
    "clobTokenIds": '["11", "12"]',
    "volumeNum": 1_000,
    "closed": False,
    "feesEnabled": True,
    "feeSchedule": {"rate": 0.07, "exponent": 1},
    "events": [{"id": "901", "slug": "boats", "tags": [{"label": "Travel"}]}],
}
_PAID = {"closed": True, "closedTime": "2025-07-01 10:00:00+00", "umaResolutionStatus": "resolved"}
GAMMA_PAID = GAMMA | _PAID | {"outcomePrices": '["1", "0"]'}
GAMMA_NAMED = GAMMA | {"outcomes": '["Ada", "Bo"]'}


def _event(*changes):
    own = {key: GAMMA[key] for key in ("outcomes", "outcomePrices", "clobTokenIds", "createdAt")}
    markets = [
        own | {"id": key, "slug": name, "question": f"Will {name} win?", "groupItemTitle": name}
        for key, name in (("502", "Ada"), ("503", "Bo"))
    ]
    event = {"id": "902", "slug": "race", "title": "Who wins?", "negRisk": True, "volume": 2_000}
    return event | {"markets": list(map(dict.__or__, markets, changes))}


EVENT = _event({}, {})
EVENT_PAID = _event(_PAID | {"outcomePrices": "[1, 0]"}, _PAID | {"outcomePrices": "[0, 1]"})
BOOK = {
    "bids": [{"price": "0.28", "size": "900"}, {"price": "0.29", "size": "50"}],
    "asks": [{"price": "0.32", "size": "900"}, {"price": "0.31", "size": "50"}],
}
HISTORY = {
    "data": [{"timestamp": SECOND - DAY, "price": 0.3, "resolution_seconds": 3_600}],
    "pagination": {"has_more": False, "next_cursor": None},
}
MANIFOLD = {
    "id": "m1",
    "question": "Will the ferry sail?",
    "textDescription": "By the harbour's log.",
    "url": "https://manifold.markets/ada/ferry",
    "outcomeType": "BINARY",
    "probability": 0.61,
    "closeTime": 4_102_444_800_000,
    "isResolved": False,
}
_RESOLVED = {"isResolved": True, "resolutionTime": (SECOND + DAY) * 1_000}
MANIFOLD_PAID = [
    MANIFOLD | _RESOLVED | {"resolution": "YES"},
    MANIFOLD | _RESOLVED | {"resolution": "MKT", "resolutionProbability": 0.4},
]
KALSHI = {
    "ticker": "KXSAIL-90-A",
    "event_ticker": "KXSAIL-90",
    "title": "Which ferry sails?",
    "yes_sub_title": "The first",
    "rules_primary": "By the harbour's log.",
    "expected_expiration_time": "2090-03-01T15:00:00Z",
    "close_time": "2025-07-01T15:00:00Z",
    "status": "active",
    "result": "",
    "yes_bid_dollars": "0.2800",
    "yes_ask_dollars": "0.3000",
    "last_price_dollars": "0.1000",
}
KALSHI_PAID = [
    KALSHI | {"status": "finalized", "result": "yes"},
    KALSHI | {"status": "finalized", "result": "scalar", "settlement_value_dollars": "0.4"},
]

FOUND_EVENTS = {
    "events": [EVENT | {"title": "Will the ferry sail?", "markets": [GAMMA, GAMMA_NAMED]}]
}
_FOUND_SERIES = {"event_ticker": "KXSAIL-90", "event_title": "Which ferry sails?"}
FOUND_SERIES = {"current_page": [_FOUND_SERIES | {"markets": [{"yes_subtitle": "The first"}]}]}
MANIFOLD_ANSWERS = MANIFOLD | {
    "outcomeType": "MULTIPLE_CHOICE",
    "uniqueBettorCount": 12,
    "answers": [{"text": "Monday", "probability": 0.7, "volume": 90}],
}

_CROWD = {"latest": {"start_time": SECOND, "forecast_values": [0.4, 0.6], "centers": [0.6]}}
_BINARY = metaculus.binary(11, aggregations={"recency_weighted": _CROWD})
_ENDED = {"status": "resolved", "resolution": "yes", "actual_resolve_time": "2025-07-01T00:00:00Z"}
POSTS = [
    metaculus.post(1, question)
    for question in (
        _BINARY,
        metaculus.choice(11, ["Ada", "Bo"]),
        metaculus.ranged(11, 1, 500, zero=0),
        metaculus.ranged(11, -0.5, 9.5, type="discrete", inbound_outcome_count=10),
        metaculus.ranged(11, 3_800_000_000, 3_900_000_000, type="date"),
    )
]
POST_PAID = metaculus.post(1, _BINARY | _ENDED)
COMPOUND_POSTS = [
    metaculus.group(1, "Which sails?", [metaculus.binary(11, label="First")]),
    metaculus.conditional(1, metaculus.binary(9), metaculus.binary(10), 11, 12),
]
ACCOUNT = {"id": 77, "username": "ferry-bot"}
COMMENTS = {"results": [{"id": 1, "text": "A note."}]}

# Search and pages

_WHEN, _SAID = "2025-05-30T08:00:00Z", "The ferry sails on Monday."
_HIT = {"url": PAGE, "title": "Ferry"}
SEARCHES = {
    "gdelt": {"articles": [_HIT | {"seendate": "20250530T080000Z"}]},
    "searxng": {"results": [_HIT | {"content": _SAID, "publishedDate": _WHEN}]},
    "exa": {"results": [_HIT | {"text": _SAID, "publishedDate": _WHEN, "snapshotAt": _WHEN}]},
    "tavily": {
        "results": [_HIT | {"content": _SAID, "published_date": "Fri, 30 May 2025 08:00:00 GMT"}]
    },
    "brave": {
        "query": {"more_results_available": True},
        "web": {"results": [_HIT | {"extra_snippets": [_SAID], "page_age": _WHEN}]},
    },
    "asknews": {
        "as_dicts": [{"article_url": PAGE, "key_points": [_SAID], "pub_date": _WHEN}],
        "offset": 1,
    },
}
_WIKITEXT = "{{Infobox|length=40}}The '''Ferry''' is a [[boat|ship]].<ref>Log</ref>\n== Route =="
_REVISION = {"revid": 70, "timestamp": _WHEN, "slots": {"main": {"content": _WIKITEXT}}}
ARTICLE = {"query": {"pages": [{"pageid": 7, "title": "Ferry", "revisions": [_REVISION]}]}}
_EDITED = {
    "pageid": 8,
    "index": 2,
    "revisions": [_REVISION | {"timestamp": "2025-07-01T00:00:00Z"}],
}
HITS = {"query": {"pages": [_EDITED, ARTICLE["query"]["pages"][0] | {"index": 1}]}}
CAPTURES = f"test,news)/ferry 20250530080000 {PAGE} text/html 200 ABC 512\n"
MOVED = f"https://archive.test/web/20250529080000id_/{PAGE}"
CAPTURED = "Fri, 30 May 2025 08:00:00 GMT"

# Series

_DAYS = [f"2025-05-{day:02}" for day in range(1, 31)]
_CLOSES = [80 + day * 3 % 7 / 2 for day in range(29)]
FRED = "observation_date,OIL_20250531\n" + "".join(f"{day},8{day[-1]}.5\n" for day in _DAYS)
_SPLIT = {"date": SECOND - 3 * DAY, "numerator": 4, "denominator": 1}
_CHART = {
    "meta": {"exchangeTimezoneName": "America/New_York"},
    "timestamp": [SECOND + days * DAY for days in range(-31, -1)],
    "events": {"splits": {"1": _SPLIT}},
    "indicators": {"quote": [{"close": [None, *_CLOSES]}]},
}
YAHOO = {"chart": {"result": [_CHART]}}
_VALUES = {"period_start_day": _DAYS, "value": ["NA", *_CLOSES]}
DBNOMICS = {"series": {"docs": [{"series_code": "OIL", "@frequency": "daily", **_VALUES}]}}
