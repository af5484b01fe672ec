import asyncio
import threading

import pytest
from web_server import HANG_UP, Raw, in_turn, redirect

from oddsmith.core.errors import SourceFailed
from oddsmith.sources.web import robots

PUBLIC = "11.22.33.44"  # never dialled: see conftest
NOBODY = "User-agent: *\nDisallow: /"


@pytest.fixture
def read(web, site, network):
    network.names |= {"news.test": [PUBLIC], "other.test": [PUBLIC], "inner.test": ["10.1.2.3"]}
    site.routes["*"] = Raw(200, "Text", {"Content-Type": "text/plain"})
    return lambda path="/a", **settings: web(
        lambda w: w.read(f"http://news.test{path}", None), **settings
    )


def paths(site):
    return [request.path for request in site.requests]


@pytest.mark.parametrize(
    ("rules", "path", "is_allowed"),
    [
        (NOBODY, "/a", False),
        ("\ufeff" + NOBODY.replace("\n", "\r"), "/a", False),
        ("User-agent: *\nDisallow:", "/a", True),
        (f"{NOBODY}\nAllow: /news/", "/news/a", True),
        ("User-agent: *\nAllow: /news\nDisallow: /news/paid", "/news/paid/a", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\nDisallow: /*.pdf$", "/x/a.pdf", False),
        ("User-agent: *\nDisallow: /*.pdf$", "/a.pdf.html", True),
        ("User-agent: *\nDisallow: /*?page=", "/a?page=2", False),
        ("User-agent: *\nDisallow: /café", "/caf%C3%A9", False),
        (f"{NOBODY}\n\nUser-agent: ODDSMITH\nDisallow: /b", "/a", True),
        (
            "User-agent: Oddsmith/0.1\nUser-agent: x\nDisallow: /a\nUser-agent: *\nAllow: /",
            "/a",
            False,
        ),
        ("User-agent: oddsmith\nDisallow: /b\n\nUser-agent: oddsmith\nDisallow: /a", "/a", False),
        ("User-agent: Odd\nUser-agent: Oddsmith-News\nDisallow: /", "/a", True),
        ("<html><p>Not found</p></html>", "/a", True),
    ],
)
def test_rules_are_read_as_the_rfc_says(rules, path, is_allowed):
    assert robots.parse(rules.encode()).can_fetch(path, robots.PRODUCT) == is_allowed


def test_only_the_start_of_a_long_file_counts_and_no_half_line():
    head, cut = b"User-agent: *\nDisallow: /a\n#", b"\nDisallow: /"
    rules = robots.parse(head.ljust(robots.PARSED_BYTES - len(cut)) + cut + b"c\nDisallow: /b")
    assert [rules.can_fetch(path, robots.PRODUCT) for path in ("/a", "/b")] == [False, True]


def test_a_forbidden_page_is_never_asked_for(read, site):
    site.routes["/robots.txt"] = "User-agent: Oddsmith\nDisallow: /a"
    with pytest.raises(SourceFailed, match=r"robots\.txt of news\.test forbids"):
        read("/a")
    assert read("/b").text == "Text"
    assert paths(site) == ["/robots.txt", "/b"]
    assert site.requests[0].headers["user-agent"].startswith("Oddsmith/")


def test_it_is_fetched_once_a_day_however_many_read(read, web, site, clock):
    web(lambda w: asyncio.gather(*(w.read(f"http://news.test/{n}?a", None) for n in range(8))))
    read()
    assert paths(site).count("/robots.txt") == 1
    clock.now += 86_401
    read()
    assert paths(site).count("/robots.txt") == 2


def test_a_redirects_target_is_checked_against_its_own_site(read, site):
    site.routes["/robots.txt"] = lambda request: (
        NOBODY if "other" in request.headers["host"] else ""
    )
    site.routes["/a"] = redirect("http://other.test/b")
    with pytest.raises(SourceFailed, match=r"robots\.txt of other\.test forbids"):
        read()
    assert "/b" not in paths(site)


@pytest.mark.parametrize("reply", [Raw(404), Raw(403, NOBODY), redirect("/robots.txt")])
def test_a_site_without_the_file_may_be_read(read, site, reply):
    site.routes["/robots.txt"] = reply
    assert read().text == "Text"


def test_a_file_that_has_moved_is_followed(read, site):
    site.routes |= {"/robots.txt": redirect("http://other.test/rules"), "/rules": NOBODY}
    with pytest.raises(SourceFailed, match=r"robots\.txt of news\.test forbids"):
        read()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Raw(503), "HTTP 503"),
        (HANG_UP, "broke off"),
        (redirect("http://inner.test/"), "not a public"),
    ],
)
def test_a_file_that_cannot_be_had_forbids_for_a_while(read, site, network, clock, reply, cause):
    site.routes["/robots.txt"] = in_turn(reply, "")
    for _ in range(2):
        with pytest.raises(SourceFailed, match=rf"robots\.txt.*{cause}"):
            read()
    assert (paths(site), network.dialled) == (["/robots.txt"], [PUBLIC])
    clock.now += 301
    assert read().text == "Text"


def test_a_silent_file_is_named_as_the_cause(read, site):
    done = threading.Event()
    site.routes["/robots.txt"] = lambda request: done.wait()
    with pytest.raises(SourceFailed, match=r"robots\.txt.*took over 0\.2 s"):
        read(sources={"web": {"timeout": 0.4}})
    done.set()
