"""The readable part of an HTML page, and the dates in its metadata."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from oddsmith.sources.web.dates import is_date_key

#: Their dates are not the page's.
_NOT_THE_PAGE = ("WebSite", "Organization", "Person", "ImageObject")
#: Trafilatura takes time as the square of the length of such a run.
_LONG_GAP = re.compile(r"(?<![^\S\r\n])[^\S\r\n]{200,}")
_MODIFIED = re.compile(r'"dateModified"\s*:\s*"([^"]*)"')


class Article(NamedTuple):
    title: str
    text: str
    #: As the page spells them.
    dates: list[str]


def read_html(html: str) -> Article:
    _hush()
    from trafilatura import extract, html2txt, load_html

    html = _LONG_GAP.sub(" ", html)
    tree = load_html(f"<html>{html}")  # without the tag, a fragment is taken for something else
    if tree is None:
        return Article("", "", [])
    titles = tree.xpath("//head/title") or tree.xpath("//h1")
    title = "".join(titles[0].itertext()) if titles else ""
    # Comments are left out: they are written after the date that the page gives.
    text = extract(tree, include_comments=False, favor_recall=True) or html2txt(tree)
    return Article(title, text, list(_dates(tree)))


def decode(body: bytes, largest: int) -> str:
    _hush()
    from trafilatura.utils import decode_file

    return decode_file(body, largest)


def _hush() -> None:
    """On import, trafilatura probes for SOCKS support, and urllib3 warns if there is none."""
    warnings.filterwarnings("ignore", module="urllib3.contrib.socks")


def _dates(tree: Any) -> Iterator[str]:
    """Trafilatura's own dating also guesses from the body and the address, so it is not used."""
    for tag in tree.xpath("//meta[@content] | //time[@datetime]"):
        keys = " ".join(tag.get(key, "") for key in ("name", "property", "itemprop", "http-equiv"))
        if any(map(is_date_key, keys.split())) or "pubdate" in tag.attrib:
            yield tag.get("content") or tag.get("datetime", "")
    for script in tree.xpath("//script[@type='application/ld+json']"):
        try:
            yield from _linked_dates(json.loads(script.text or "", strict=False))
        except (ValueError, RecursionError):  # broken, but it may hold the latest date
            yield from _MODIFIED.findall(script.text or "")


def _linked_dates(node: object) -> Iterator[str]:
    if isinstance(node, list):
        for item in node:
            yield from _linked_dates(item)
    elif isinstance(node, dict) and node.get("@type") not in _NOT_THE_PAGE:
        yield from (str(value) for key, value in node.items() if value and is_date_key(key))
        yield from _linked_dates([node.get(k) for k in ("@graph", "mainEntity", "liveBlogUpdate")])
