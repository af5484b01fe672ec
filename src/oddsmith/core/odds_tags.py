"""A sentence with its names and figures replaced by tags, so that rules about odds stay short.

| Tag | Stands for |
|---|---|
| VENUE | A prediction market, a bookmaker or a forecasting crowd |
| CROWD | Traders or a financial market, which price much besides chances |
| PCT | What may be a probability: 62%, 0.62, 62¢, one in three |
| CENTS | 62 cents, $0.62 |
| LINE | 4/11, -250, evens |
| PAIR | 5-1 or 5 to 1, which may be a score or a vote |
| DEC | 2.50 |

All else is in lower case. A figure that plainly measures something else gets no tag.
"""

import re
import unicodedata

PLATFORMS = (
    "polymarket|kalshi|metaculus|predictit|gjopen|futuur|hypermind|metaforecast|forecastex"
    "|betfair|smarkets|oddschecker|oddsportal|oddsshark|electionbettingodds|ladbrokes|bet365"
    "|draftkings|fanduel|betmgm|betvictor|betfred|betway|betonline|bovada|unibet|sportsbet|bwin"
    "|boylesports|tipico|winamax|betclic|betrivers|pointsbet|paddy ?power|william ?hill|sky ?bet"
)
#: What a platform has as a company.
BUSINESS = (
    r"(?:revenues?|volumes?|stakes?|fees?|commissions?|tax(?:es)?|duty|levy|profits?|margins?|sales"
    r"|earnings|valuation|market share|share price|stock|equity|workforce|staff|traffic|handle"
    r"|turnover|downloads|accuracy|accurate|interest|token|funding)"
)
#: What else is counted in percent.
MEASURE = (
    rf"(?:{BUSINESS}|(?:un)?employment|jobless\w*|inflation|cpi|pce|gdp|growth|yields?|wages?"
    r"|rates?(?![ -](?:cut|hike|rise|increase|reduction|move|hold|decision))|turnout|approval"
    r"|support|polls?|polling|surveys?|deficit|debt|output|exports|imports|index|tariffs?)"
)
CHANCE = r"(?:chances?|probabilit(?:y|ies)|odds|likelihood)"
HEDGE = (
    r"(?:(?:about|around|nearly|roughly|almost|approximately|over|under|above|below|just|only|now"
    r"|still|currently|near|some|an?|(?:more|less|better) than|close to|as (?:short|long) as) |~ ?)"
    r"{0,3}"
)

_PLAIN = str.maketrans("−–‘’“”⁄٪", "--''\"\"/%", "*")
_START, _STOP = r"(?<![a-z0-9])", r"(?![a-z0-9])"
_NUMBER = r"(?<!\d)(?<!\d[.,])\d{1,3}(?:[.,]\d{1,4})?"
_SPELT = (
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|sixty"
    r"|seventy|eighty|ninety)"
)
_PERCENT = (
    r"(?:%(?![0-9][0-9a-f])|¢|[ -]?(?:per[ -]?cent(?!age|ile)|pct\b|pc\b|pro[zcs]ent|pour[ -]?cent"
    r"|por[ -]?ci?ento|persen|százalék|процент|відсот|τοις εκατό|パーセント|퍼센트|प्रतिशत|फीसदी"
    r"|بالم|في الم|درصد|אחוז|phần trăm|เปอร์เซ็นต์))"
)
_NO_UNIT = (
    r"(?![\d/]|[.,:-]\d|[a-z]| ?%|[ -](?:thousand|[mb]illion|trillion|[mb]n|percentage|points?|pts"
    r"|basis|bps?|times|seconds|minutes|hours|days?|weeks?|months?|years?|[ap]\.?m|degrees|inch\w*"
    r"|km|miles|euros?|dollars?|pounds?|jobs|votes?|seats)\b)"
)
_BARE = r"(?<![\w.,/:$£€+-])"
#: These are also ordinary words, so their capitals count.
_PROPER = re.compile(
    r"\b(?:Manifold|Good Judge?ment|INFER|Samotsvety|Swift Centre|Star Sports|ESPN B(?:et|ET))\b"
    r"|\b(?:Coral|Pinnacle|Caesars)(?= (?:ha(?:s|ve)|offers?|makes?|lists?|prices?|quotes?|go)\b)"
)
_TAGS = {
    "VENUE": (
        rf"{_START}(?:(?:{PLATFORMS})[a-z]{{0,4}}(?:\.com)?|manifold[. ]markets|fed ?watch"
        r"|(?:prediction|betting|gambling|forecasting|wagering)[ -]"
        r"(?:market|odds|site|exchange|platform|line|firm)s?|event contracts?"
        r"|book ?makers?|bookies?"
        r"|odds ?makers?|sports ?books?|super-?forecasters?|bettors|punters|gamblers|vegas odds"
        r"|(?:community|crowd)(?:'s)?(?= (?:median )?(?:prediction|forecast|median|probability))"
        r"|(?:buchmacher|wett(?:quote|anbieter|büro|börse|m[aä]rkt)|prognosem[aä]rkt)\w*"
        r"|casas? de ap(?:ue|o)stas|mercados? de (?:predicci|previs|apuesta|aposta)\w+|parieurs"
        rf"|marchés? (?:de prédiction|prédictif)s?|scommettitori){_STOP}"
        r"|полимаркет|букмекер|ポリマーケット|ブックメーカー|予測市場|[预預][测測]市[场場]|폴리마켓|칼시"
    ),
    "PCT": (
        rf"{_NUMBER} ?{_PERCENT}|\b{_SPELT}[ -]per ?cent\b|(?:yüzde |百分之|(?<!\w)%)\d{{1,3}}\b"
        rf"|{_BARE}(?:0[.,]|\.)\d{{1,4}}{_NO_UNIT}|{_BARE}\d\dc\b"
        rf"|\b(?:{_SPELT}|\d)[ -]in[ -](?:{_SPELT}|\d{{1,3}})\b(?![.,]\d)"
        r"|\b(?:50[-/]50|fifty-fifty|coin[ -](?:flip|toss)|toss-?up|near[ -]certain(?:ty)?)\b"
        r"|\b(?:even|(?:one|two|three)[ -](?:third|quarter|fifth)s?)(?= (?:chance|odds|probab))"
    ),
    "CENTS": rf"(?<![\d.,$])\d\d?(?:\.\d)?[ -]cents?\b|\$0?\.\d\d\d?{_NO_UNIT}",
    "LINE": (
        rf"{_BARE}(?!24/7)(?:[1-9]\d{{0,3}}/[1-9]\d{{0,2}}|[+-][1-9]\d{{2,4}}){_NO_UNIT}(?! of\b)"
        r"|\b(?:evens|even[ -]money|odds-on)\b"
    ),
    "PAIR": (
        rf"{_BARE}(?:\d{{1,4}}|\d,000)(?:-|:(?!\d\d)|[ -]to[ -])[1-9]\d?{_NO_UNIT}"
        rf"|\b{_SPELT}[ -]to[ -]{_SPELT}\b"
    ),
    "DEC": rf"{_BARE}[1-9]\d{{0,2}}[.,]\d\d?{_NO_UNIT}",
    "CROWD": (
        r"\b(?:traders|investors|futures|swaps|ois|wall street|the crowd|derivatives|speculators"
        r"|(?<!labor )(?<!labour )(?<!job )(?<!jobs )(?<!housing )(?<!stock )markets?"
        r"|(?:lseg|cme|refinitiv)(?: group)?)\b"
    ),
}
_TAGGERS = [(re.compile(pattern), f" {tag} ") for tag, pattern in _TAGS.items()]
_FIGURE = r"(?:PCT|CENTS|LINE|PAIR|DEC)"
_WORD = r"(?:[a-z'-]+ )"
_MOVED = (
    r"(?:rose|fell|grew|gained|lost|jumped|dropped|climbed|slid|slipped|surged|soared|plunged|sank"
    r"|tumbled|rallied|increased|declined|risen|fallen|grown|up|down)"
)
_INNOCENT = re.compile(
    "|".join(
        [
            # The writer's own figure.
            r"\b(?:(?:i|we)(?:'d|'ll|'m)? (?:\w+ ){0,2}(?:put|say|give|assign|estimate|forecast"
            r"|predict|place|settle|land|arrive|lean|go with)|(?:my|our) (?:\w+ ){0,2}"
            rf"(?:estimate|forecast|answer|view|figure|prior|prediction|{CHANCE})|base rate)"
            rf"\b[^A-Z;]{{0,80}}{_FIGURE}(?: {CHANCE})?",
            # "I used no prediction markets", but not "I ignore Polymarket's 62%".
            r"(?:\b(?:no|not|without|never|neither|ignor\w+|unable|cannot|absen\w+|lack\w*)|n't) "
            r"(?:(?:us(?:e|ed|ing)|consult\w*|f[iou]+nd|see|seen|look\w*|rel[yi]\w*|check\w*|have"
            r"|access|aware|based|refer\w*|data|odds|prices?|any|an?|the|at|on|to|of|from|relevant"
            r"|direct|current|specific|liquid|available|external|CROWD),? ){0,6}"
            r"VENUE(?:(?: ,| or| nor| and| like| such as| /){1,2} VENUE){0,4}"
            r"(?=(?: [a-z'-]+| CROWD){0,6}? ?(?:[,;.)]|$|\b(?:and|so|but)\b))",
            rf"VENUE {_WORD}{{0,2}}(?:(?:has|have|had|lists?) no|(?:were|was|is|are) (?:not|unav))",
            # The platform is what the chance is about.
            rf"{CHANCE} (?:that |of )?VENUE (?!(?:gives?|offers?|shows?|puts?|CROWD)\b)(?=[a-z'])",
            r"VENUE has (?:\w+ ){1,2}PCT chance of (?:winning|losing|prevailing) (?:its|the case)",
            # A share, a change, a vote or a day.
            rf"\b{BUSINESS}\b {_WORD}{{0,3}}PCT(?! {CHANCE})(?: (?:to|from) PCT)?",
            rf"PCT {_WORD}?(?:{BUSINESS}|owned|share|rise|increase|jump|drop|fall|more|higher|lower"
            r"|said|say|oppose\w*|support\w*)\b",
            r"PCT (?:of |(?=VENUE (?:users|customers)))(?!\w+ing\b|the vote\b)"
            r"(?![^.]{0,60}\b(?:expect|predict|think|believe|back|bet(?:ting)? on))",
            rf"\b(?:shares|users) {_WORD}{{0,2}}{_MOVED} (?:by )?{HEDGE}PCT",
            rf"\b{_MOVED} (?:by )?{HEDGE}PCT(?! (?:to|from) PCT)|\b(?:owns?|charges?) {HEDGE}PCT",
            r"CENTS (?:a|per) (?:share|contract|trade)\b(?<!contract)",
            rf"\b(?:vot\w+|ruled|ruling|decided|passed|won|lost|beat|split) {_WORD}{{0,3}}PAIR",
            r"\b(?:on|by|since|until|filed|dated|due|before|after) LINE(?! (?:odds|favou?rite))",
        ]
    )
)


def tagged(sentence: str) -> str:
    text = _PROPER.sub("bookmaker", unicodedata.normalize("NFKC", sentence))
    text = " ".join(text.lower().translate(_PLAIN).replace("_", " ").split())
    for pattern, tag in _TAGGERS:
        text = pattern.sub(tag, text)
    return " ".join(_INNOCENT.sub(" … ", " ".join(text.split())).split())
