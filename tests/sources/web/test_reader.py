import gzip
import itertools
import math
import time
from datetime import UTC, datetime

import pytest
from web_server import HANG_UP, Raw, redirect

from oddsmith.core.errors import SourceFailed
from oddsmith.sources.web import robots

PUBLIC, OTHER = "11.22.33.44", "2a00::44"  # never dialled: see conftest
STORY = "The harbour council voted to dredge the channel before the winter storms arrive."
PAGE = f"""<html><head><title>Harbour vote</title>
<meta property="article:published_time" content="2025-03-01T09:00:00+01:00">
<meta property="article:modified_time" content="2025-03-04T10:00:00Z">
<script>track("SCRIPT")</script></head><body><article><p>{STORY}</p></article></body></html>"""


@pytest.fixture
def read(web, site, network):
    network.names["news.test"] = [PUBLIC]
    site.routes["/"] = PAGE
    robots._answers["http://news.test/robots.txt"] = robots._Answer(robots.parse(b""), math.inf)
    return lambda url="http://news.test/", **settings: web(lambda w: w.read(url, None), **settings)


def test_a_page_is_its_readable_text_and_its_later_date(read):
    page = read("http://news.test/#top")
    assert (page.url, page.title, page.text) == ("http://news.test/", "Harbour vote", STORY)
    assert (page.published_at, page.archived_at) == (datetime(2025, 3, 4, 10, tzinfo=UTC), None)


@pytest.mark.parametrize("kind", ["text/html", "text/plain"])
def test_an_update_in_the_text_dates_a_page_by_its_later_reading(read, site, kind):
    body = f"Updated: 03/07/2025\n{STORY}"
    body = PAGE.replace(STORY, body) if kind == "text/html" else body
    site.routes["/"] = Raw(200, body, {"Content-Type": kind})
    assert str(read().dated.date()) == "2025-07-03"


def test_neither_the_story_the_address_nor_a_header_dates_a_page(read, site):
    body = f"<html><body><p>Published 1 March 2020.</p><p>{STORY}</p></body></html>"
    site.routes["/2020/03/01/a"] = Raw(200, body, {"Last-Modified": "1 Mar 2020 10:00:00 GMT"})
    assert read("http://news.test/2020/03/01/a").dated is None


def test_the_checked_address_is_dialled_and_the_name_is_verified(read, site, network):
    read("https://news.test:8443/")
    assert [request.path for request in site.requests] == ["/robots.txt", "/"]
    assert network.looked_up.count("news.test") == 2
    assert network.dialled == [PUBLIC] * 2
    assert network.secured == [("news.test", True)] * 2
    assert {request.headers["host"] for request in site.requests} == {"news.test:8443"}


def test_the_next_address_is_tried_when_one_is_unreachable(read, network):
    network.names["news.test"], network.unreachable = [OTHER, PUBLIC], {OTHER}
    assert read().text == STORY
    assert network.dialled == [OTHER, PUBLIC]
    network.unreachable.add(PUBLIC)
    with pytest.raises(SourceFailed, match="cannot be connected to"):
        read()


def test_no_proxy_and_no_cookie_is_used(read, site, network, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    site.routes["/a"] = Raw(302, headers={"Location": "/", "Set-Cookie": "a=b"})
    assert read("http://news.test/a").url == "http://news.test/"
    assert network.dialled == [PUBLIC, PUBLIC]
    assert "cookie" not in site.requests[1].headers


@pytest.mark.slow
@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.1", "2130706433", "0x7f.1", "017700000001", "0", "10.1.2.3"),
        *("172.16.5.5", "192.168.5.5", "169.254.5.5", "100.64.5.5", "192.0.0.99", "198.18.5.5"),
        *("224.5.5.5", "240.5.5.5", "[::1]", "[::]", "[::ffff:127.0.0.1]", "[::ffff:a01:203]"),
        *("[::127.0.0.1]", "[fe80::5]", "[fd55::5]", "[fec0::5]", "[ff0e::5]", "[2001:db8::5]"),
        *("[64:ff9b::7f00:1]", "[2002:7f00:1::]", "[2001::5]", "inner.test", "mixed.test"),
    ],
)
def test_an_address_that_is_not_public_is_never_dialled(read, site, network, host):
    network.names |= {"inner.test": ["10.1.2.3"], "mixed.test": [PUBLIC, "127.0.0.1"]}
    with pytest.raises(SourceFailed, match=r"not a public address.*private_hosts"):
        read(f"http://{host}/")
    assert network.dialled == []
    site.routes["/away"] = redirect(f"http://{host}/")
    with pytest.raises(SourceFailed, match="not a public address"):
        read("http://news.test/away")
    assert network.dialled == [PUBLIC]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("file:///notes.txt", "not a web address"),
        ("ftp://news.test/", "not a web address"),
        ("javascript:void(0)", "not a web address"),
        ("news.test", "not a web address"),
        ("", "not a web address"),
        ("http://news.test:99999/", "not a web address"),
        ("http://0177.0.0.1/", "not a web address"),
        ("http://news.test/\r\nHost: x", "not a web address"),
        ("http://me:hunter2@news.test/", "user name or password"),
        ("http://news.test/" + "a" * 2000, "over 2,000"),
        ("http://unknown.test/", "was not found"),
    ],
    ids=lambda value: value[:30],
)
def test_other_addresses_are_refused(read, network, url, cause):
    with pytest.raises(SourceFailed, match=cause) as failure:
        read(url)
    assert network.dialled == []
    assert "hunter2" not in str(failure.value)


def test_a_configured_host_may_be_private_but_cannot_lead_to_another(read, site, network):
    network.names["wiki.test"] = ["127.0.0.1"]
    assert read("http://WIKI.test/", private_hosts="Wiki.test").text == STORY
    site.routes["/away"] = redirect(site.url)
    with pytest.raises(SourceFailed, match="not a public address"):
        read("http://wiki.test/away", private_hosts="wiki.test")


def drip(request):
    return Raw(200, (time.sleep(0.02) or b"a" for _ in itertools.count()))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (redirect("file:///notes.txt"), "not a web address"),
        (redirect("http://me:pw@news.test/"), "user name or password"),
        (redirect("/"), "redirects over 5 times"),
        (Raw(302), "HTTP 302"),
        (Raw(404, "LATER NEWS"), r"HTTP 404\. Try"),
        (HANG_UP, "broke off"),
        (Raw(200, itertools.repeat(b"a" * 2**16)), "over the limit of 5 MB"),
        (Raw(200, gzip.compress(bytes(6 * 10**6)), {"Content-Encoding": "gzip"}), "limit of 5 MB"),
        (Raw(200, b"plain", {"Content-Encoding": "gzip"}), "broke off"),
        (Raw(200, b"PK", {"Content-Type": "application/zip"}), "not text"),
        (Raw(200, b"\x89PNG\0\0"), "not text"),
        ("<html><script>draw()</script></html>", "has no text"),
        ("", "has no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_fails_with_its_cause(read, site, reply, cause):
    site.routes["/"] = reply
    with pytest.raises(SourceFailed, match=cause):
        read()


def test_the_time_limit_is_on_the_whole_page(read, site):
    site.routes["/"] = drip
    with pytest.raises(SourceFailed, match=r"over 0.1 s.*\[sources.web\]"):
        read(sources={"web": {"timeout": 0.1}})


@pytest.mark.parametrize(
    ("kind", "encoding"),
    [
        ("text/plain; charset=iso-8859-1", "latin-1"),
        ("text/plain; charset=utf-16", "utf-16"),
        ("text/plain; charset=utf8mb4", "utf-8"),
        ("text/plain; charset=zlib", "utf-8"),
        ("application/json", "utf-8"),
    ],
)
def test_other_text_is_kept_as_it_is(read, site, kind, encoding):
    site.routes["/"] = Raw(200, "café <b>".encode(encoding), {"Content-Type": kind})
    assert read().text == "café <b>"
