"""The fake of Wikipedia, and of the Wayback Machine's playback, are of our own making."""

import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from web_server import Raw, redirect

from oddsmith.core.errors import SourceFailed
from oddsmith.sources.web.wikitext import readable

CUTOFF = datetime(2024, 6, 1, tzinfo=UTC)
EARLY, LATE = "2024-05-01T12:00:00Z", "2024-07-01T12:00:00Z"
#: By page id: today's title, and the revisions as (id, time, wikitext).
ARTICLES = {
    1: ("LATER aftermath", [(10, LATE, "LATER text")]),
    2: (
        "LATER fall of Port Ash",
        [(20, EARLY, "The '''siege of [[Port Ash]]''' goes on."), (21, LATE, "LATER it fell.")],
    ),
    3: ("Mayor", [(30, EARLY, "#REDIRECT [[Ash council#Mayor]]"), (31, LATE, "#REDIRECT [[X]]")]),
    4: ("Ash council", [(40, EARLY, "It has nine seats.")]),
    5: ("Loop", [(50, EARLY, "#REDIRECT [[Loop]]")]),
}


def wikipedia(request):
    asked = request.query
    if asked.get("list") == "search":
        start = int(asked["sroffset"])
        end = start + int(asked["srlimit"])
        hits = [{"pageid": n, "title": ARTICLES[n][0], "snippet": "LATER"} for n in (1, 2, 4)]
        more = {"continue": {"sroffset": end, "continue": "-||"}} if end < len(hits) else {}
        return {"query": {"search": hits[start:end]}} | more
    for number, (title, history) in ARTICLES.items():
        kept = [r for r in history if str(r[0]) == asked.get("revids")]
        if asked.get("pageids") == str(number) or asked.get("titles") in spellings(title):
            kept = [r for r in history if r[1] <= asked.get("rvstart", "9")][-1:]
        elif not kept:
            continue
        revisions = [
            {"revid": revid, "timestamp": at, "slots": {"main": {"content": text}}}
            for revid, at, text in kept
        ]
        entry = {"pageid": number, "title": title} | ({"revisions": revisions} if kept else {})
        return {"query": {"pages": [entry]}}
    return {"query": {"pages": [{"title": asked.get("titles"), "missing": True}]}}


def spellings(title):
    return title, title.replace(" ", "_")


@pytest.fixture(autouse=True)
def archives(site):
    site.routes["/wikipedia/w/api.php"] = site.routes["/w/api.php"] = wikipedia


@pytest.fixture
def read(web):
    return lambda url, before=CUTOFF: web(lambda w: w.read(url, before))


def test_a_backtest_sees_nothing_of_todays_wikipedia(web, read):
    pages = web(lambda w: w.search("wikipedia", "Port Ash", CUTOFF, limit=2))
    assert [(page.title, page.text) for page in pages] == [
        ("siege of Port Ash", "The siege of Port Ash goes on."),
        ("Wikipedia article", "It has nine seats."),
    ]
    assert {page.archived_at for page in pages} == {datetime.fromisoformat(EARLY)}
    assert not any("LATER" in page.model_dump_json() for page in pages)
    assert read(pages[0].url).id == pages[0].id


def test_a_live_search_gives_todays_articles(web, site):
    [page] = web(lambda w: w.search("wikipedia", "Ash", None, limit=1), contact="me@mail.test")
    assert (page.url, page.text) == (f"{site.url}/wikipedia/wiki/LATER_aftermath", "LATER text")
    assert site.requests[0].headers["user-agent"].endswith("(me@mail.test)")


@pytest.mark.parametrize(
    ("address", "revision"),
    [
        ("en.wikipedia.org/wiki/Ash_council#Seats", 40),
        ("en.m.wikipedia.org/wiki/Ash%20council", 40),
        ("en.wikipedia.org/w/index.php?title=Ash_council", 40),
        ("en.wikipedia.org/wiki/Mayor", 40),
        ("en.wikipedia.org/?curid=2", 20),
        ("en.wikipedia.org/w/index.php?oldid=21", 20),
    ],
)
def test_a_wikipedia_address_is_read_as_of_the_cutoff(read, address, revision):
    assert read(f"https://{address}").url.endswith(f"oldid={revision}")


def test_another_language_is_asked_of_its_own_site(read, site, monkeypatch):
    monkeypatch.setenv("WIKIPEDIA_BASE_URL", "https://en.wikipedia.org")
    page = read("https://de.wikipedia.org/wiki/Ash_council")
    assert page.url == "https://de.wikipedia.org/w/index.php?oldid=40"
    assert site.requests[0].headers["host"] == "de.wikipedia.org"


@pytest.mark.parametrize("title", ["LATER_aftermath", "Never_written", "Loop"])
def test_a_later_article_fails_just_as_an_unknown_one_does(read, title):
    with pytest.raises(SourceFailed, match=r"^wikipedia: it had no such article at the cutoff"):
        read(f"https://en.wikipedia.org/wiki/{title}")


def test_wikipedia_sends_errors_with_status_200(web, site):
    site.routes["/wikipedia/w/api.php"] = {"error": {"code": "busy", "info": "Search is busy"}}
    with pytest.raises(SourceFailed, match="Search is busy"):
        web(lambda w: w.search("wikipedia", "Ash", None))


def test_the_recorded_revision(read, site, recording):
    reply = json.loads(recording("wikipedia/revision-as-of.json"))
    reply["query"]["pages"][0]["revisions"][0]["slots"] = {"main": {"content": "Our own text."}}
    site.routes["/wikipedia/w/api.php"] = reply
    cutoff = datetime(2023, 1, 1, 9, tzinfo=timezone(timedelta(hours=9)))
    page = read("https://en.wikipedia.org/?curid=2364730", cutoff)
    assert page.archived_at == datetime(2022, 7, 28, 9, 46, 48, tzinfo=UTC)
    asked = {"rvstart": "2023-01-01T00:00:00Z", "rvdir": "older", "pageids": "2364730"}
    assert asked.items() <= site.requests[0].query.items()


def test_wikitext_keeps_its_facts_and_loses_its_markup():
    wikitext = """{{Short description|Town}}{{Infobox town
| mayor = [[Green Party|Greens]]
| area = {{convert|12|km2|abbr=on}}
| motto =
}}
'''Ash''' is a [[port]]&nbsp;town.<ref>{{cite web|title=Gone}}</ref><!-- gone -->
[[File:Ash.jpg|thumb|Gone]]
== Polls ==
{| class="wikitable"
|-
! Party !! Share
|-
| ''Greens || 41%
|}
See [https://ash.test the site].[[Category:Gone]]"""
    assert readable(wikitext).splitlines() == [
        "mayor: Greens",
        "area: 12 km2",
        "Ash is a port town.",
        "Polls",
        "| Party | Share",
        "| Greens | 41%",
        "See the site.",
    ]


PAGE = "http://news.test/a?id=1"
INDEX = "/wayback/cdx/search/cdx"


def index(*stamps):
    return "".join(f"test,news)/a {stamp} {PAGE} text/html 200 DIGEST 99\n" for stamp in stamps)


def playback(stamp):
    return f"/wayback/web/{stamp}id_/http://news.test/a"


def test_the_latest_capture_before_the_cutoff_is_read(read, site, network):
    site.routes[INDEX] = index("20240101000000", "20240501000000", "20240601000001")
    site.routes[playback("20240501000000")] = "<p>As it was.</p>"
    page = read(PAGE)
    assert (page.url, page.text, page.source) == (PAGE, "As it was.", "wayback")
    assert page.archived_at == datetime(2024, 5, 1, tzinfo=UTC)
    assert [request.query.get("to") for request in site.requests] == ["20240601000000", None]
    assert site.requests[1].query == {"id": "1"}
    assert set(network.dialled) == {"127.0.0.1"}


def test_a_redirect_to_an_earlier_capture_is_dated_by_that_one(read, site):
    site.routes[INDEX] = index("20240501000000")
    site.routes[playback("20240501000000")] = redirect(playback("20240401000000"))
    site.routes[playback("20240401000000")] = "<p>Earlier.</p>"
    assert read(PAGE).archived_at == datetime(2024, 4, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "reply",
    [
        redirect(playback("20240701000000")),
        redirect(playback("20240501000000")),
        redirect(PAGE),
        Raw(200, "<p>LATER</p>", {"Memento-Datetime": "Mon, 01 Jul 2024 00:00:00 GMT"}),
        Raw(404, "LATER"),
    ],
)
def test_neither_a_later_capture_nor_the_live_page_stands_in(read, site, network, reply):
    site.routes |= {INDEX: index("20240501000000"), playback("20240501000000"): reply, "*": "LATER"}
    with pytest.raises(SourceFailed, match="no copy of that page from before the cutoff"):
        read(PAGE)
    assert set(network.dialled) == {"127.0.0.1"}


@pytest.mark.parametrize(("reply", "cause"), [("", "no copy"), ("<p>Down", "cannot be read")])
def test_an_index_with_no_capture(read, site, reply, cause):
    site.routes[INDEX] = reply
    with pytest.raises(SourceFailed, match=cause):
        read(PAGE)


def test_the_recorded_index(read, site, recording):
    site.routes[INDEX] = recording("wayback/cdx.txt")
    site.routes["/wayback/web/19961231235847id_/http://www.nasa.gov:80/"] = "<p>Our own text.</p>"
    assert read("http://nasa.gov").archived_at == datetime(1996, 12, 31, 23, 58, 47, tzinfo=UTC)
    site.routes[INDEX] = Raw(403, recording("wayback/cdx-blocked-403.txt"))
    with pytest.raises(SourceFailed, match="withholds that site"):
        read("http://nasa.gov")
