"""Wikipedia articles as they stood at an instant.

Search snippets, titles and redirects are today's, so a backtest is shown none of them.
"""

import asyncio
import re
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from oddsmith.core.errors import SourceFailed
from oddsmith.core.evidence import Page
from oddsmith.core.times import read_instant
from oddsmith.sources.web.caller import Caller
from oddsmith.sources.web.wikitext import readable

#: Hits written after the cutoff are passed over, up to this many for each page wanted.
HITS_PER_PAGE = 3

_HOST = re.compile(r"(?:www\.)?(?:([a-z-]+)\.)?(?:m\.)?wikipedia\.org")
_REDIRECT = re.compile(r"\s*#\w+\s*:?\s*\[\[([^\]|#]+)")
_LEAD_NAME = re.compile(r"^[^|{\n]{0,100}?'''(.+?)'''", re.M)
_SELECTORS = {"oldid": "revids", "curid": "pageids", "title": "titles"}


async def search(caller: Caller, query: str, before: datetime | None, limit: int) -> list[Page]:
    site, offset = caller.service.base_url, 0
    pages: dict[str, Page] = {}
    for _ in range(HITS_PER_PAGE):
        found = await _query(
            caller, site, list="search", srsearch=query, srlimit=limit, sroffset=offset, srprop=""
        )
        for hit in found["query"]["search"]:
            if page := await _article(caller, site, {"pageids": hit["pageid"]}, before):
                pages[page.url] = page
            if len(pages) == limit:
                return list(pages.values())
        if not (offset := found.get("continue", {}).get("sroffset")):
            break
    return list(pages.values())


def locate(url: str, base_url: str) -> tuple[str, dict[str, str]] | None:
    """The site to ask and the article to ask for, if the address is one of Wikipedia's."""
    parts, base = urlsplit(url), urlsplit(base_url)
    named = _HOST.fullmatch(parts.hostname or "")
    if named and _HOST.fullmatch(base.hostname or ""):
        site = f"https://{named[1] or 'en'}.wikipedia.org"
    elif (named and named[1] in (None, "en")) or url.startswith(f"{_public(base_url)}/w"):
        site = base_url
    else:
        return None
    given = dict(parse_qsl(parts.query))
    if "/wiki/" in parts.path:
        given["title"] = unquote(parts.path.partition("/wiki/")[2])
    for key, selector in _SELECTORS.items():
        if key in given:
            return site, {selector: given[key].partition("|")[0]}  # a bar would start a list
    return None


async def read(caller: Caller, site: str, which: dict[str, str], before: datetime) -> Page:
    if page := await _article(caller, site, which, before):
        return page
    # The same whether or not it was written later, since that too is news from the future.
    raise SourceFailed("it had no such article at the cutoff. Search it for another title.")


async def _article(
    caller: Caller, site: str, which: dict[str, str], before: datetime | None, hops: int = 2
) -> Page | None:
    options = {"prop": "revisions", "rvprop": "ids|timestamp|content", "rvslots": "main"}
    if "revids" not in which:
        options |= {"rvlimit": "1", "rvdir": "older"}
        options |= {"rvstart": f"{before:%Y-%m-%dT%H:%M:%SZ}"} if before else {}
    found = (await _query(caller, site, **options, **which))["query"]
    entry: dict[str, Any] = next(iter(found.get("pages", [])), {})
    if not entry.get("revisions"):
        return None
    revision = entry["revisions"][0]
    revised = read_instant(revision["timestamp"])
    if before and revised > before and "revids" in which:
        return await _article(caller, site, {"pageids": entry["pageid"]}, before)
    wikitext = revision["slots"]["main"].get("content", "")  # absent if it was suppressed
    if redirect := _REDIRECT.match(wikitext):
        target = {"titles": redirect[1]}
        return await _article(caller, site, target, before, hops - 1) if hops else None
    if not (text := await asyncio.to_thread(readable, wikitext)):
        return None
    title = entry["title"]
    path = f"/wiki/{quote(title.replace(' ', '_'), safe='/:(),')}"
    if before:
        title, path = _title_then(wikitext), f"/w/index.php?oldid={revision['revid']}"
    return Page(
        url=_public(site) + path,
        title=title,
        text=text,
        source="wikipedia",
        published_at=revised,
        archived_at=revised,
    )


def _title_then(wikitext: str) -> str:
    """An article is renamed when the outcome is known, so its name comes from its old text."""
    lead = _LEAD_NAME.search(wikitext)
    return readable(lead[1]) if lead else "Wikipedia article"


def _public(site: str) -> str:
    return re.sub(r"//[^/]*@", "//", site)


async def _query(caller: Caller, site: str, **params: object) -> Any:
    params |= {"action": "query", "format": "json", "formatversion": 2}
    reply = await caller.call("/w/api.php", params=params, site=site)
    if "error" in (found := reply.json()):
        raise SourceFailed(f"{caller.quote(reply)}. Try other words, or later.")
    return found
