"""Finding the odds of markets, bookmakers and crowds, which an autonomous forecaster must not see.

A probability from an agency, a model, a poll or an analyst is evidence, and so is the writer's own.
The patterns here read sentences as `odds_tags` spells them.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from oddsmith.core.odds_tags import BUSINESS, CHANCE, HEDGE, MEASURE, PLATFORMS, tagged
from oddsmith.core.sentences import Sentence, sentences

WITHHELD = "[withheld]"

_SITES = re.compile(
    rf"(^|\.)(({PLATFORMS}|goodjudgment|randforecastinginitiative|infer-pub)(\.com?)?\.\w+"
    r"|manifold\.markets|coral\.co\.uk|pinnacle\.com)\.?$"
)
_GAP = r"(?:[^ ]+ )"
_BET = r"(?:LINE|PAIR|DEC)"
_RUNNER = r"(?:favou?rites?|outsiders?|underdogs?|(?:long ?)?shots?)"
_STATED = rf"(?:PCT {_GAP}?(?:{CHANCE}|likely)|\b{CHANCE}\b.{{0,120}}?PCT)"
_PRICES = r"(?:pric(?:e[ds]?|ing)|impl(?:y|ie[ds]|ying)|discount(?:s|ed|ing)?|puts?|putting|pegs?)"
_SEES = (
    rf"(?:{_PRICES}|sees?|saw|seeing|giv(?:es?|ing)|gave|assign\w*|attach\w*|ascrib\w+|plac\w+"
    r"|bet(?:s|ting)?|wager\w*|expect\w*|show\w*|suggest\w*|indicat\w+|signal\w*|reflect\w*"
    r"|point\w* to|reckon\w*|think|believe|say|estimat\w+|anticipat\w+|predict\w*|rates?|views?"
    r"|factor\w*|bak\w+|ha(?:s|ve)|raised|lifted|boosted|trimmed|pared|lowered|cut|odds)"
)
_POLICY = r"(?:cuts?|hikes?|hold|pause|easing|tightening|move|reduction|increase)"
_ODDS = re.compile(
    "|".join(
        [
            # Odds as only betting writes them.
            rf"{_BET} (?:(?:joint|second|clear|hot)[ -])?(?:{_RUNNER}|odds|money ?line)\b",
            rf"\b(?:odds|money ?line)\b(?! ratio) (?:{_GAP}{{0,8}}LINE|(?:of |at "
            rf"|: )?{HEDGE}{_BET})",
            rf"\bodds (?!ratio){_GAP}{{0,8}}(?:at|to|from) (?:LINE|PAIR)",
            rf"\b(?:{_RUNNER}|backed|drifted|shortened) {_GAP}{{0,5}}(?:at|to|\() ?(?:LINE|PAIR)",
            rf"\b{_RUNNER} (?:at|\() ?DEC|\b(?:priced|quoted|available|installed) at LINE",
            r"LINE (?:to (?:win|be|lift|make|beat|score|become)|chance)\b",
            r"-point (?:home |road )?(?:favou?rite|underdog)|\bfavored by DEC",
            # A contract's price.
            rf"\b(?:yes|no)\"? (?:shares?|contracts?|tokens?|price|side) {_GAP}{{0,4}}"
            rf"(?:PCT|CENTS)",
            rf"\byes\"? (?:trad\w+|priced|costs?) {_GAP}{{0,2}}(?:PCT|CENTS)|\bbuy yes "
            rf"(?:PCT|CENTS)",
            r"\bcontracts? (?:that )?pay\w* (?:out )?\$1\b.{0,120}(?:PCT|CENTS)",
            rf"\bCROWD (?:price|probability) ?:? (?:(?:is|was|of|at) ){{0,2}}{HEDGE}PCT",
            rf"^\W*(?:the |this )?(?:(?:current|last) (?:price|traded)|CROWD (?=is|was"
            rf"|stands|sits))"
            rf" ?:? ?(?:(?:is|was|at|stands|sits|trading|now|currently) ){{0,3}}{HEDGE}PCT",
            rf"(?:CROWD -?(?:implied|based)|\bimplied) {CHANCE}\b.{{0,120}}(?:PCT|CENTS)",
            rf"PCT (?:CROWD -)?implied {CHANCE}|PCT (?:priced|discounted)\b",
            rf"\bpric(?:e[ds]?|ing) (?:in )?{HEDGE}PCT {CHANCE}"
            rf"|{_POLICY} {_GAP}{{0,4}}priced at PCT",
            rf"\bfully (?:priced?|prices|pricing|discount\w*)\b.{{0,40}}\b{_POLICY}\b",
            rf"\b{_POLICY}\b.{{0,40}}\bfully (?:priced|discounted)",
        ]
    )
)
#: Beside a venue's name.
_QUOTED = re.compile(
    r"PCT|CENTS|LINE"
    rf"|\b(?:at|offer\w*|quot\w+|pric\w+|pay\w*|odds|quote|cuota|cote|into|makes? \w+) "
    rf"(?:of )?{HEDGE}{_BET}"
    rf"|{_BET} (?:to win|against\b(?! VENUE)|(?:with|at|on|bei) VENUE)|VENUE [:(|] ?{_BET}"
    r"|\bfavou?rites?\b(?! (?:of|among|target))|VENUE (?:CROWD )?(?:\w+ly |still |now )?favou?rs?\b"
    r"|VENUE (?:'s )?(?:(?:CROWD|community|users|forecasters|median|current\w*|now) ){0,2}"
    r"(?:predict(?:s|ion)?|forecasts?|median|estimate|(?<=CROWD )(?:expect|see)|probability)\b"
    r"[^;]{0,60}(?:\d|DEC)"
)
#: Unless they are asked in a survey, or the figure is a model's.
_TRADED = re.compile(
    rf"CROWD (?:'s? |, )?(?:(?!will |would |could ){_GAP}){{0,6}}?{_SEES}\b.{{0,120}}?{_STATED}"
    rf"|CROWD (?:-?\w+ )?{CHANCE}\b.{{0,120}}?PCT"
    rf"|{_STATED}.{{0,160}}?(?:\b(?:according to|per|based on|implied by|among|priced "
    rf"(?:in|into|by)) "
    rf"{_GAP}{{0,4}}CROWD|, {_GAP}{{0,4}}CROWD {_GAP}{{0,4}}(?:show|suggest|impl|indicat))"
    rf"|\b(?:according to|per|based on|in) {_GAP}{{0,4}}CROWD {_GAP}?,.{{0,80}}?{_STATED}"
    rf"|CROWD {_GAP}{{0,3}}(?:{_PRICES}|ha(?:s|ve)) (?:(?!{MEASURE}\b){_GAP}){{1,7}}at {HEDGE}PCT"
    rf"|\b{CHANCE} of {_GAP}{{0,5}}{_POLICY} {_GAP}{{0,5}}"
    rf"(?:rose|fell|jumped|dropped|climbed|slipped|surged|risen|fallen) {_GAP}{{0,2}}PCT"
    rf"|\b{_POLICY} (?:odds|bets) {_GAP}{{0,5}}PCT"
)
_EVIDENCE = re.compile(r"\b(?:poll(?:s|ed|ing)?|survey(?:s|ed)?|models?|respondents|economists)\b")
_SOURCED = re.compile(
    r"(?<!they )(?<!it )\b(?:gives?|gave|puts?|says?|said|sees?|according to|estimat\w+|forecasts?"
    rf"|assigns?|outlook|warn\w+)\b|{_EVIDENCE.pattern}"
)
#: "It stands at 35%", "That is up from 40%".
_REFERS_BACK = re.compile(
    r"\b(?:it|that|this|they|(?:the|that|this) (?:figure|number|reading|price|contract|odds|CROWD))"
    r"(?:'s| (?:is|was|are|were|has|had|have|been|st[ao]\w+|sits?|sat|trad\w+|compar\w+|peaked|rose"
    r"|fell|risen|fallen|jumped|dropped|hit|touched|opened|closed|now|since|last|currently|priced))"
    rf"{{1,4}} (?:(?:at|up|down|from|to|with|sharply|slightly) ){{0,3}}{HEDGE}(?:PCT|CENTS|LINE)"
    rf"|^\W*(?:up|down) from {HEDGE}PCT"
)
_NEXT_RUNNER = re.compile(
    rf"\b(?:at|on|with) {HEDGE}(?:PCT|CENTS|LINE|PAIR)(?= ?[,.;)]|$| and| while| to )|LINE"
    rf"|{_STATED}"
)
_OF_PRICES = re.compile(rf"CROWD|\b(?:{CHANCE}|contracts?|question|pric\w+|bets?|betting|lines?)\b")
_MEASURED = re.compile(rf"\b{MEASURE}\b")
_OF_BUSINESS = re.compile(rf"\b(?:{BUSINESS}|lawsuits?|sue[ds]|court|ruling|appeal|results)\b")

_CAPTION = re.compile(
    rf"VENUE|\b(?:money ?line|implied (?:prob\w*|odds|chance)|(?:yes|no) (?:price|bid|ask))\b"
    rf"|CROWD (?:-?implied|pricing|{CHANCE})|\bpriced in\b"
)
_OUTCOMES = re.compile(r"\b(?:outcomes?|contracts?|candidates?|yes|question|event|CROWD)\b")
_PRICE_COLUMN = re.compile(r"\b(?:prices?|bid|ask|last|mid)\b")
_FIGURE = re.compile(r"PCT|CENTS|LINE|PAIR|DEC")
_WHOLE_CELL = re.compile(r"(?:^|[|,;:]) ?\d\d? ?(?:[|,;]|$)")
_YES_IN_CENTS = re.compile(r"\byes\W{1,3}\d\d?(\.\d)? ?¢", re.I)
_CREDIT = re.compile(r"^\W*(?:sources?|data|odds|prices?)\b.{0,40}VENUE")

_TERMS = re.compile(r"\?|\b(resolv|settle|decide)|\b(counts?|if|unless|(yes|no) when)\b", re.I)
_ASKS_OF_ODDS = re.compile(
    rf"VENUE (?:'s )?(?:(?:CROWD|community|implied|yes|closing|final|median) ){{0,2}}"
    rf"(?:{CHANCE}|prices?|prediction|forecast|median)\b"
    rf"|(?<!share )(?<!stock )(?<!token )\b(?:{CHANCE}|price|priced|trad(?:e|ing) (?:above"
    rf"|below))\b"
    rf"(?:(?!resolv)[^.?]){{0,80}}\b(?:on|at|by|according to) (?:the )?(?:CROWD )?VENUE"
    rf"|\bthis CROWD {_GAP}{{0,3}}(?:above|below|at|over|under|between|reach|hit|exceed) PCT"
    rf"|CROWD -?implied {CHANCE}"
)
_AS_ON = re.compile(
    r"\b(?:resolv|settle)\w* (?:\w+ ){0,3}(?:as|like|per|on|to|with) (?:\w+ ){0,4}VENUE"
    rf"(?! (?:'s )?(?:\w+ )?(?:{CHANCE}|prices?|prediction|forecast|median)| , where)"
    r"|[\[(] VENUE [\])]"
)


def is_forecasting_site(url: str) -> bool:
    try:
        return bool(_SITES.search((urlsplit(url).hostname or "")[-100:]))
    except ValueError:
        return False


def crowd_odds(text: str) -> list[str]:
    """The sentences and table rows that give others' odds. "I used no markets" gives none."""
    return [text[start:end] for start, end, _ in _odds_in(text)]


def without_crowd_odds(text: str, keep_terms: bool = False) -> str:
    """With `keep_terms`, a sentence that asks the question or decides it stays as it is."""
    terms = set(_terms(text) if keep_terms else ())
    kept, start = [], 0
    for sentence in _odds_in(text):
        if sentence not in terms:
            kept += [text[start : sentence.start], WITHHELD]
            start = sentence.end
    return "".join([*kept, text[start:]])


def is_about_odds(question_wording: str) -> bool:
    """Whether what is asked, or what decides it, is a market's price or a crowd's forecast."""
    for start, end, _ in _terms(question_wording):
        said = _AS_ON.sub("", tagged(question_wording[start:end]))
        if _ASKS_OF_ODDS.search(said) or _gives_odds(said):
            return True
    return False


def address_gives_odds(address: str) -> bool:
    """An address or a file's name drops the sign, as in `polymarket-has-smith-at-62`."""
    parts = [part for part in unquote(address).split("/") if not part.isdigit()]
    words = re.sub(r"\d{4}-\d\d-\d\d|[-_+=&]", " ", " ".join(parts))
    signed = re.sub(r"(?<= )\d\d?\b(?! ?(%|[mb]illion|per))", r"\g<0>%", words)
    return _gives_odds(tagged(signed))


def _terms(text: str) -> list[Sentence]:
    """Where no sentence is plainly the terms, the first one is."""
    found = list(sentences(text))
    return [one for one in found if _TERMS.search(text, one.start, one.end)] or found[:1]


def _gives_odds(said: str) -> bool:
    return bool(
        ("VENUE" in said and _QUOTED.search(said))
        or _ODDS.search(said)
        or ("PCT" in said and _TRADED.search(said) and not _EVIDENCE.search(said))
    )


def _odds_in(text: str) -> list[Sentence]:
    read = [(one, tagged(text[one.start : one.end])) for one in sentences(text)]
    in_cents = (one for one, _ in read if _YES_IN_CENTS.search(text, one.start, one.end))
    return sorted({*_in_prose(read), *_in_tables(read), *in_cents})


def _in_prose(read: list[tuple[Sentence, str]]) -> Iterator[Sentence]:
    """Those that give odds by themselves, and those that go on with the one before."""
    after_odds = after_venue = False
    for sentence, said in read:
        goes_on = (after_odds or after_venue) and _REFERS_BACK.search(said)
        if after_odds and not goes_on and not _SOURCED.search(said):
            goes_on = _NEXT_RUNNER.search(said)
        if after_odds := _gives_odds(said) or bool(goes_on and not _is_measure(said)):
            yield sentence
        after_venue = "VENUE" in said and bool(_OF_PRICES.search(said))


def _is_measure(said: str) -> bool:
    return bool(_MEASURED.search(said)) and not re.search(CHANCE, said)


def _in_tables(read: list[tuple[Sentence, str]]) -> Iterator[Sentence]:
    """Rows and list items whose caption, header or credit says that their figures are odds."""
    figures: str | None = None
    table: list[Sentence] = []
    last = "prose"
    for sentence, said in read:
        has_figure = bool(_FIGURE.search(said) or _WHOLE_CELL.search(said))
        is_listed = sentence.kind in ("row", "entry")
        if _CREDIT.search(said):
            yield from table
        if is_listed and has_figure:
            if not _is_measure(said):
                table.append(sentence)
                if figures and re.search(figures, said):
                    yield sentence
        elif heads := _figures_under(said, sentence.kind):
            figures, table = heads if is_listed or not has_figure else None, []
        elif (
            not is_listed
            or said.endswith(":")
            or _EVIDENCE.search(said)
            or (table and sentence.kind != last)
        ):
            figures, table = None, []
        last = sentence.kind


def _figures_under(said: str, kind: str) -> str | None:
    """The pattern of the figures that are odds below this caption or header."""
    if _OF_BUSINESS.search(said) and kind != "row":
        return None
    is_label = kind != "prose" and (kind == "row" or said.endswith(":") or said.count(" ") < 6)
    if _CAPTION.search(said) and (is_label or _OF_PRICES.search(said)):
        return f"{_FIGURE.pattern}|{_WHOLE_CELL.pattern}"
    if kind == "prose" or _EVIDENCE.search(said):
        return None
    if re.search(r"\b(?:odds(?! ratio)|betting)\b", said):
        return "LINE|PAIR|DEC|PCT" if kind == "row" else "LINE|PAIR|DEC"
    if _OUTCOMES.search(said) and _PRICE_COLUMN.search(said) and is_label:
        return "PCT|CENTS|LINE"
    return None
