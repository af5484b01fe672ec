"""Replies written here are of our own making; those named `recording` are real."""

import json
from datetime import UTC, date, datetime

import pytest
from web_server import Raw

from oddsmith.core.errors import SourceFailed
from oddsmith.core.evidence import Page
from oddsmith.core.times import end_of

CUTOFF = datetime(2024, 6, 1, 12, tzinfo=UTC)
LATE = datetime(2024, 7, 1, 8, tzinfo=UTC)
EMPTY = {
    "wikipedia": {"batchcomplete": True},
    "gdelt": {},
    "searxng": {"results": [], "unresponsive_engines": []},
    "exa": {"results": []},
    "tavily": {"results": []},
    "brave": {"type": "search", "query": {"more_results_available": False}},
    "asknews": {"as_dicts": None, "offset": None},
}


@pytest.fixture
def search(web, site):
    def search(source, reply, before=CUTOFF, query="harbour vote", limit=5):
        site.routes["*"] = reply
        return web(lambda w: w.search(source, query, before, limit))

    return search


def address(number):
    return f"https://news.test/{number}"


def test_an_update_in_a_hits_text_beats_the_services_date(search):
    hit = {"url": address(1), "content": "Updated: 1 July 2024", "published_date": "2024-05-01"}
    [page] = search("tavily", {"results": [hit]})
    assert page.dated == end_of(LATE.date())


@pytest.mark.parametrize("source", EMPTY)
def test_no_match_is_no_pages(search, source):
    assert search(source, EMPTY[source]) == []


@pytest.mark.parametrize("source", EMPTY)
@pytest.mark.parametrize(
    "reply",
    [
        "<html>Sign in",
        [1],
        Raw(400, "Bad query"),
        dict.fromkeys(["query", "articles", "results", "web", "as_dicts"], (7,)),
    ],
)
def test_a_bad_reply_is_a_failure_that_names_the_source(search, source, reply):
    with pytest.raises(SourceFailed, match=f"^{source}: "):
        search(source, reply)


@pytest.mark.parametrize("source", EMPTY)
def test_a_query_holds_no_operators(search, site, source):
    query = '!news (harbour OR "vote") -dredge after:2030 &enddatetime=2031'
    search(source, EMPTY[source], query=query)
    sent = site.requests[0].body or site.requests[0].query
    words = sent.get("query") or sent.get("q") or sent["gsrsearch"]
    assert words.replace(" or ", " ") == "news harbour vote dredge after 2030 enddatetime 2031"


@pytest.mark.parametrize(
    ("source", "query", "cause"),
    [("exa", "?!", "no words"), ("gdelt", "is it", "too short"), ("bravo", "a", "mean brave")],
)
def test_what_cannot_be_searched_is_not_sent(search, site, source, query, cause):
    with pytest.raises(SourceFailed, match=cause):
        search(source, {}, query=query)
    assert site.requests == []


def test_gdelt_gives_titles_with_the_time_it_saw_them(search, site):
    hit = {"url": address(1), "title": "A\tvote", "seendate": "20240701T080000Z"}
    reply = json.dumps({"articles": [hit]}).replace("\\t", "\t")
    [page] = search("gdelt", reply, query="Will the US end COVID-19 aid?")
    assert (page.text, page.published_at, page.archived_at) == ("A\tvote", LATE, None)
    asked = site.requests[0].query
    assert (asked["query"], asked["enddatetime"]) == ('end "COVID-19" aid', "20240601120000")
    with pytest.raises(SourceFailed, match="phrase is too short"):
        search("gdelt", "The specified phrase is too short.")


def test_the_recorded_gdelt_list(search, recording):
    pages = search("gdelt", recording("gdelt/artlist.json"), None)
    assert len(pages) == 3
    assert pages[0].published_at == datetime(2026, 10, 17, 12, 15, tzinfo=UTC)


def test_the_recorded_tavily_search(search, recording):
    text = recording("tavily/search.json")
    pages = search("tavily", text, None)
    assert [page.url for page in pages] == [hit["url"] for hit in json.loads(text)["results"]]
    assert all(page.text and page.dated is None for page in pages)


def test_tavily_is_asked_for_dated_news_in_a_backtest(search, site):
    hit = {"url": address(1), "title": "T", "content": "Short", "raw_content": "Whole"}
    [page] = search(
        "tavily", {"results": [hit | {"published_date": f"{LATE:%a, %d %b %Y %T} GMT"}]}
    )
    assert (page.text, page.published_at) == ("Whole", LATE)
    [request] = site.requests
    assert (request.body["topic"], request.body["end_date"]) == ("news", "2024-06-01")
    assert request.headers["authorization"] == "Bearer dummy-tavily-key"


def test_exa_pages_are_archived_only_where_the_reply_says_so(search, site):
    hits = [
        {"url": address(1), "title": None, "text": "A", "snapshotAt": "2024-07-01T08:00:00.000Z"},
        {"url": address(2), "text": "B", "publishedDate": "2024-06-01T00:00:00.000Z"},
        {"url": address(3), "text": "C", "publishedDate": "last week"},
        {"url": "javascript:void(0)", "text": "D"},
    ]
    assert [(page.published_at, page.archived_at) for page in search("exa", {"results": hits})] == [
        (None, LATE),
        (end_of(date(2024, 6, 1)), None),
        (None, None),
    ]
    [request] = site.requests
    assert datetime.fromisoformat(request.body["contents"]["snapshotAsOf"]) == CUTOFF
    assert datetime.fromisoformat(request.body["endPublishedDate"]) == CUTOFF
    assert (request.path, request.headers["x-api-key"]) == ("/exa/search", "dummy-exa-key")


@pytest.mark.parametrize("status", [400, 402, 403])
def test_exa_falls_back_to_its_date_filter_and_says_so(web, site, status):
    def answer(request):
        if "snapshotAsOf" in request.body["contents"]:
            return Raw(status, {"error": "Outside the window."})
        return {"results": [{"url": address(1), "text": "A", "publishedDate": "2024-05-01"}]}

    async def twice(web):
        assert web.notes == []
        return [await web.search("exa", "harbour", CUTOFF) for _ in range(2)], web.notes

    site.routes["*"] = answer
    ([page], _), [note] = web(twice)
    assert (page.dated, page.archived_at) == (end_of(date(2024, 5, 1)), None)
    assert "chosen by date" in note
    assert datetime.fromisoformat(site.requests[1].body["endPublishedDate"]) == CUTOFF


def test_exa_without_credit_is_a_failure_and_no_fallback(search):
    with pytest.raises(SourceFailed, match="EXA_API_KEY and its plan's credit"):
        search("exa", Raw(402))


@pytest.mark.parametrize(
    ("source", "listed", "whole"),
    [
        ("exa", "results", "text"),
        ("tavily", "results", "raw_content"),
        ("asknews", "as_dicts", "full_text"),
        ("searxng", "results", None),
        ("gdelt", "articles", None),
    ],
)
def test_a_hit_without_its_whole_text_is_marked_as_a_snippet(search, source, listed, whole):
    def hit(number):
        return {"title": "T", "content": "C"} | dict.fromkeys(
            ("url", "article_url"), address(number)
        )

    pages = search(source, {listed: [hit(1), hit(2) | {whole or "other": "All of it"}]})
    assert [page.is_snippet for page in pages] == [True, not whole]
    assert Page(**pages[0].model_dump(exclude={"is_snippet"})).id == pages[0].id


def test_searxng_is_paged_until_nothing_is_new(search, site):
    def results(request):
        first = min(int(request.query["pageno"]), 2)
        return {"results": [{"url": address(n), "content": "Text"} for n in (first, first + 1)]}

    assert [page.url for page in search("searxng", results, None)] == [*map(address, (1, 2, 3))]
    assert len(site.requests) == 3


@pytest.mark.parametrize(
    ("reply", "cure"),
    [
        (Raw(403), "search.formats"),
        ({"results": [], "unresponsive_engines": [["an engine", "timeout"]]}, "did not answer"),
    ],
)
def test_searxng_faults_name_their_cure(search, reply, cure):
    with pytest.raises(SourceFailed, match=cure):
        search("searxng", reply, None)


def test_brave_is_paged_by_page_number(search, site):
    def results(request):
        offset, count = int(request.query["offset"]), int(request.query["count"])
        hit = {
            "description": "A &amp; B",
            "extra_snippets": ["C"],
            "page_age": "2024-05-01T03:00:00",
        }
        hits = [hit | {"url": address(offset * count + n)} for n in range(count)]
        return {"query": {"more_results_available": offset < 1}, "web": {"results": hits}}

    pages = search("brave", results, limit=50)
    assert [page.url for page in pages] == [*map(address, range(40))]
    assert (pages[0].text, pages[0].published_at) == ("A & B\nC", end_of(date(2024, 5, 1)))
    assert site.requests[0].query["freshness"].endswith("to2024-06-01")
    assert site.requests[0].headers["x-subscription-token"] == "dummy-brave-key"


def test_asknews_is_paged_by_its_offset_and_dated_by_its_crawl(search, site):
    def results(request):
        start = int(request.query.get("offset", 0))
        end = start + int(request.query["n_articles"])
        hit = {"summary": "S", "key_points": ["K"], "pub_date": "2024-05-01T00:00:00Z"}
        hit["crawl_date"] = LATE.isoformat()
        hits = [hit | {"article_url": address(n)} for n in range(start, end)]
        return {"as_dicts": hits, "offset": end}

    pages = search("asknews", results, limit=12)
    assert [page.url for page in pages] == [*map(address, range(12))]
    assert (pages[0].text, pages[0].published_at) == ("S\nK", LATE)
    asked = site.requests[1].query
    assert (asked["end_timestamp"], asked["historical"]) == ("1717243200", "true")
