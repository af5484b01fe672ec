"""Spotting other people's odds, which an autonomous forecaster must not see. English only."""

import re
from collections.abc import Iterator
from enum import IntEnum
from urllib.parse import unquote, urlsplit

WITHHELD = "[withheld]"


class Sign(IntEnum):
    """How sure it is that a sentence gives a crowd's odds."""

    ATTRIBUTED = 1  # "the model gives her a 55% chance"
    CROWD = 2  # "traders see a 55% chance"
    NAMED = 3  # "Polymarket has it at 55%"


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
_DENIAL = re.compile(r"\b(no|any|without|ignor\w+)\s+(\w+\s+)?$", re.I)
_PERCENT = (
    r"(?<![\d.,])(\d{1,3}(\.\d+)? ?(%(?![0-9A-F]{2})|per ?cent\b|¢|cents\b)"
    r"|0?\.\d+(?!\d| ?(thousand|[mb]illion|trillion|[kmb]n?\b|%)))"
)
_FIGURE = re.compile(
    rf"{_PERCENT}|\dc\b|\b\d{{1,3}}(/|:|[ -](to|in)[ -])\d{{1,3}}\b(?![/:])"
    r"|(?<!\w)[+-]\d{3}\b|\b(one|two|three)[ -](in|to)[ -]\w+|\b(evens|even money|odds-on)\b"
    r"|\b(at|odds of|median of|is) \$?(?!(19|20)\d\d\b)\d",
    re.I,
)
_PRICED = re.compile(
    r"\b((market|yes|contract|current|last)( shares?)?[ _]?(price[ds]?|trad(e[ds]?|ing))"
    r"|market (is|was|stands|sits)(?= at| now| currently)|implied (probability|odds|chance))\W{1,3}"
    rf"((is|was|of|at|it|this|now|currently|about|around)\W{{1,2}}){{0,4}}{_PERCENT}"
    r"|\byes\W{1,3}\d\d?(\.\d)? ?¢",
    re.I,
)
_CHANCE = r"(chances?|probability|odds|likelihood)\b"
_STATED_CHANCE = re.compile(
    rf"{_PERCENT}\s+(\w+\s+)?({_CHANCE}|likely)"
    rf"|\b({_CHANCE}|pric(e[ds]?|ing) (in|an?|the)\b)[^%]{{0,60}}?(\b(at|of|is|are|to)|:)\s+"
    rf"((about|around|nearly|roughly|over|just)\s+)?{_PERCENT}",
    re.I,
)
_CROWD = re.compile(
    r"\b(markets?|traders|investors|futures|crowd|consensus|analysts|experts|forecasters)\b", re.I
)
_ATTRIBUTION = re.compile(r"\b(gives?|gave|giving|puts?|assigns?|sees?|model|forecast)\b", re.I)
_ANY_SIGN = re.compile(rf"{_BETTORS.pattern}|{_CHANCE}|likely|market|pric|trad|¢", re.I)
# A line break ends a sentence only beside a blank line, a heading, a list or a table.
_SENTENCE = re.compile(
    r"(?:^[#|][^\n]*)|\S.*?(?:[.!?](?=\s+[^a-z\s])|(?=[ \t]*\n[ \t]*[\n#|*•-])|\Z)", re.M | re.S
)
_TERMS = re.compile(r"\?|\b(resolv|settle|count|decide)|\b(if|unless|(yes|no) when)\b", re.I)
_ROW = 80


def is_forecasting_site(url: str) -> bool:
    try:
        return bool(_SITES.search(urlsplit(url).hostname or ""))
    except ValueError:
        return False


def tells_of_odds(heading: str) -> bool:
    """Whether a title, an address or a file's name is about someone's odds."""
    words = re.sub(r"[-_/+]+", " ", unquote(heading))
    return bool(_BETTORS.search(words)) or any(crowd_odds(words))


def crowd_odds(text: str, least: Sign = Sign.ATTRIBUTED) -> Iterator[re.Match[str]]:
    """The sentences that give others' odds. "I used no markets" gives none."""
    after_bettors = under_bettors = False
    for sentence in _SENTENCE.finditer(text) if _ANY_SIGN.search(text) else ():
        said = sentence[0]
        bettors = any(
            not _DENIAL.search(said[max(named.start() - 30, 0) : named.start()])
            for named in _BETTORS.finditer(said)
        )
        # Short lines that follow a market's name are its table, or its list.
        under_bettors = after_bettors or (under_bettors and len(said) < _ROW)
        sign = 0
        if (bettors and _FIGURE.search(said)) or _PRICED.search(said):
            sign = Sign.NAMED
        elif under_bettors and re.search(_PERCENT, said):
            sign = Sign.CROWD
        elif _STATED_CHANCE.search(said):
            sign = Sign.CROWD if _CROWD.search(said) else bool(_ATTRIBUTION.search(said))
        if sign >= least:
            yield sentence
        after_bettors = bettors


def without_crowd_odds(
    text: str, least: Sign = Sign.ATTRIBUTED, *, keep_terms: bool = False
) -> str:
    """With `keep_terms`, a sentence that asks the question or decides it stays as it is."""
    kept, start = [], 0
    for sentence in crowd_odds(text, least):
        # Where no sentence is plainly the terms, the first one is.
        is_terms = _TERMS.search(sentence[0]) or not (sentence.start() or _TERMS.search(text))
        if not (keep_terms and is_terms):
            kept += [text[start : sentence.start()], WITHHELD]
            start = sentence.end()
    return "".join([*kept, text[start:]])
