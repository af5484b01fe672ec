"""Spotting other people's odds, which an autonomous forecaster must not see. English only."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

WITHHELD = "[withheld]"

_SITES = re.compile(
    r"(^|\.)(polymarket|kalshi|metaculus|manifold|predictit|gjopen|goodjudgment|betfair|smarkets"
    r"|oddschecker|electionbettingodds|futuur|hypermind|metaforecast|randforecastinginitiative)\."
)
_BETTORS = re.compile(
    r"\b(polymarket|kalshi|metaculus|(?-i:Manifold)|manifold.markets|predictit|betfair|smarkets"
    r"|good judgment|fedwatch|(prediction|betting)[ -](market|odds|site|exchange)s?|bookmakers?"
    r"|bookies|oddsmakers?|sportsbooks?|superforecasters?|bettors|punters"
    r"|(community|crowd)('s)? (prediction|forecast|median|estimate|price)s?)\b",
    re.I,
)
_CHANCE = r"\b(chances?|probabilit(y|ies)|odds|likelihood|likely)\b"
_OTHERS = r"\b(markets?|traders|investors|futures|crowd|consensus|analysts|experts|forecasters)\b"
_PERCENT = r"\d ?(%|per ?cent\b)|(?<![\d.])0?\.\d"
_FIGURE = re.compile(
    rf"{_PERCENT}|\d ?(¢|c\b|cents?\b)|\b\d{{1,3}}(/|:|[ -](to|in)[ -])\d{{1,3}}\b(?![/:])"
    r"|(?<!\w)[+-]\d{3}\b|\b(one|two|three)[ -](in|to)[ -]\w+|\b(evens|even money|odds-on)\b"
    r"|\b(at|odds of|median of|is) \$?(?!(19|20)\d\d\b)\d",
    re.I,
)
_PRICED = re.compile(
    r"\b(market|yes|contract)( shares?)?[ _]?(price[ds]?|trad(es?|ing)|value)\W{1,3}"
    r"((is|was|of|at|it|this|now|currently|about|around)\W{1,2}){0,4}"
    r"(\d{1,2}(\.\d+)? ?(%|¢|cents|per ?cent)|0?\.\d)",
    re.I,
)
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s+[^a-z])|$)", re.M)
_TERMS = re.compile(r"\?|\bresolv|\bif\b", re.I)


def is_forecasting_site(url: str) -> bool:
    try:
        return bool(_SITES.search(urlsplit(url).hostname or ""))
    except ValueError:
        return False


def crowd_odds(text: str) -> Iterator[re.Match[str]]:
    """The sentences that give others' odds. "I used no markets" gives none."""
    after_bettors = False
    if not any(sign.search(text) for sign in (_BETTORS, _PRICED, re.compile(_CHANCE, re.I))):
        return
    for sentence in _SENTENCE.finditer(text):
        said = sentence[0]
        bettors = bool(_BETTORS.search(said))
        if (
            (bettors and _FIGURE.search(said))
            or (after_bettors and re.search(_PERCENT, said))
            or all(re.search(part, said, re.I) for part in (_PERCENT, _CHANCE, _OTHERS))
            or _PRICED.search(said)
        ):
            yield sentence
        after_bettors = bettors


def names_crowd_odds(text: str) -> bool:
    """Stricter, for a forecaster's own words, in which chances and markets are everywhere."""
    return any(
        _PRICED.search(sentence[0]) or _BETTORS.search(sentence[0])
        for sentence in crowd_odds(text)
        if not re.search(r"\b(no|not|without|never|ignor\w+)\b", sentence[0], re.I)
    )


def without_crowd_odds(text: str, *, keep_terms: bool = False) -> str:
    """With `keep_terms`, a sentence that asks the question or decides it stays as it is."""
    kept, start = [], 0
    for sentence in crowd_odds(text):
        if not (keep_terms and _TERMS.search(sentence[0])):
            kept += [text[start : sentence.start()], WITHHELD]
            start = sentence.end()
    return "".join([*kept, text[start:]])
