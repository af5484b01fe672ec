"""Damage to a valid input: to its values, where the format is known, and to its bytes."""

import csv
import gzip
import io
import json
import re

from hypothesis import strategies as st

NUMBERS = [
    *("0", "-0.0", "-1", "1", "2", "0.5", "100", "101", "1e-320", "1e-999", "1e18", "1e30"),
    *("1e308", "-1e308", "1e999", "2147483648", "9223372036854775808", "9" * 350, "9" * 5_000),
    *("NaN", "Infinity", "-Infinity", "0." + "0" * 400 + "1"),
]
DATES = [
    *("0001-01-01", "0001-01-02", "0999-12-31", "1677-01-01", "1969-12-31", "2263-01-01"),
    *("9999-12-30", "9999-12-31", "0000-00-00", "2025-02-29", "2025-W01", "01/02/03", "20250101"),
    *("0001-01-01T00:00+14:00", "0001-01-01T00:00Z", "9999-12-31T23:59:59-12:00"),
    *("9999-12-31T23:59:59.999999Z", "2025-01-01T24:00Z", "2025-01-01T10:00", "31 December 9999"),
]
TEXTS = [
    *("", " ", "\n", "a\nb", "\0", "a\0b", "\ud800", "a\udfffb", "\x1b[2J", "\ufeff", "\u202e"),
    *(
        "\u2028",
        "²",
        "٣",
        "１２",
        "½",
        "İ",
        "ß",
        "😀",
        "'",
        '"',
        "\\",
        "%",
        "%s",
        "{}",
        "{0}",
        "$x",
    ),
    *("(", "[", "*", "=1+1", "<b>", "|", ",", "-", ".", "null", "nan", "sNaN", "inf", "N/A", "yes"),
    *(
        "never",
        "annulled",
        "today",
        "1/0",
        "1:0",
        "200%",
        "1e999k",
        "@0",
        "@99999999",
        "x" * 201,
        "x" * 4_001,
    ),
    *("ab " * 40_000, " " * 30_000 + "x", "1," * 15_000, "(" * 30_000, "if a " * 700),
]
#: As JSON is written, so that they can hold what no encoder would write.
SHAPES = [
    *("null", "true", "false", "[]", "{}", "[[]]", "[null]", "[1, 2]", '["a", "a"]', '{"": {}}'),
    *('{"a": null}', '{"a": 1, "a": 2}', '{"\\ud800": "\\u0000"}'),
    *(f"{'[' * depth}{']' * depth}" for depth in (15, 400, 950, 50_000)),
    *('{"answer":' * depth + "1" + "}" * depth for depth in (15, 400, 950, 50_000)),
]
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-7", "cp1252", "shift_jis"]

_TOKEN = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.+Z]+)?|\d+(?:\.\d+)?|\w+")
_HOLE = "<the hole>"
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.dates().map(str),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


@st.composite
def damaged(draw, seeds, format):
    """The bytes of one of the seeds, after one to three slips."""
    dice = draw(st.randoms(use_true_random=True))
    slips, text = _Slips(dice, lambda: json.dumps(draw(_VALUES))), dice.choice(seeds)
    if format == "bytes":
        return slips.bytes(text)
    if dice.random() < 0.7:
        text = getattr(slips, format)(text)
    elif dice.random() < 0.5:
        text = slips.text(text)
    else:
        return slips.bytes(text.encode())
    if dice.random() < 0.2:
        text = slips.text(text)
    content = text.encode(errors="surrogatepass")
    return slips.bytes(content) if dice.random() < 0.1 else content


class _Slips:
    """A method for each format. `wild` draws any JSON value, to stand beside those listed."""

    def __init__(self, dice, wild):
        self.dice, self.pick, self.wild = dice, dice.choice, wild

    def word(self, old):
        """Mostly of the old one's kind, which gets past the first check."""
        if self.dice.random() < 0.5 and re.match(r"-?\d", old):
            return self.pick(DATES if re.match(r"\d{4}-", old) else NUMBERS)
        if self.dice.random() < 0.2:
            at = self.dice.randint(0, len(old))
            return old[:at] + self.pick(TEXTS) + old[at:]
        return self.pick(self.pick([NUMBERS, DATES, TEXTS, TEXTS, SHAPES, []]) or [self.wild()])

    def literal(self, old):
        if self.dice.random() < 0.3:
            return self.pick([*SHAPES, json.dumps([old]), "", "", ""]) or self.wild()
        word = self.word(old if isinstance(old, str) else json.dumps(old))
        return word if word in NUMBERS and self.dice.random() < 0.8 else json.dumps(word)

    def text(self, text):
        """One word is changed, in one place or in all."""
        if not (tokens := list(_TOKEN.finditer(text))):
            return self.word(text)
        figures = [token for token in tokens if token[0][0].isdigit()]
        token = self.pick(self.pick([tokens, figures or tokens]))
        new = self.pick([self.word(token[0])] * 4 + [self.pick(tokens)[0]])
        if self.dice.random() < 0.3 and len(new) < 1_000 > len(token[0]) > 2:
            return text.replace(token[0], new)
        return text[: token.start()] + new + text[token.end() :]

    def json(self, text):
        places = list(_places(root := [json.loads(text)]))
        (parent, key), (donor, its_key) = self.pick(places), self.pick(places)
        old, slip = parent[key], self.dice.random()
        if slip < 0.7 or parent is root:
            parent[key] = _HOLE
        elif slip < 0.8:
            del parent[key]
        elif slip < 0.9:
            parent[key] = json.loads(json.dumps(donor[its_key]))
        elif isinstance(parent, dict):
            parent[self.word(key)] = parent.pop(key)
        else:
            parent.append(old)
        return json.dumps(root[0]).replace(json.dumps(_HOLE), self.literal(old))

    def jsonl(self, text):
        lines = text.splitlines()
        at = self.dice.randrange(len(lines))
        lines[at : at + self.pick([1, 1, 1, 0])] = [self.json(lines[at])]
        return "\n".join(lines)

    def csv(self, text):
        rows = list(csv.reader(io.StringIO(text)))
        row, column = self.pick(rows), self.dice.randrange(len(rows[0]))
        new, slip = self.word(row[column]), self.dice.random()
        if slip < 0.65:
            row[column] = new
        elif slip < 0.8:
            for each in rows[1:40]:
                each[column] = new[:5_000]
        elif slip < 0.85:
            rows = [each[:column] + each[column + 1 :] for each in rows]
        elif slip < 0.9:
            rows.append([*row[:column], new, *row[column + 1 :]])
        elif slip < 0.95:
            rows = rows[: self.dice.randint(1, 3)]
        else:
            row[column : column + 1] = self.pick([[], [new, new]])
        cells = ([_cell(cell) for cell in each] for each in rows)
        return "\n".join(map(self.pick(",,,;\t").join, cells))

    def toml(self, text):
        setting = self.pick(list(re.finditer(r"(?<= = ).*", text)))
        new = self.literal(setting[0].strip('"'))
        new = {"NaN": "nan", "Infinity": "inf", "null": self.pick(DATES)}.get(new, new)
        return text[: setting.start()] + new.replace('":', '"=') + text[setting.end() :]

    def bytes(self, content):
        start = self.dice.randint(0, len(content))
        end = start + self.pick([0, 1, 1, 8, 200])
        head, middle, tail = content[:start], content[start:end], content[end:]
        slips = [
            lambda: head,
            lambda: tail,
            lambda: head + tail,
            lambda: head + middle * self.pick([2, 500]) + tail,
            lambda: head + self.dice.randbytes(self.pick([1, 1, 4, 60])) + tail,
            lambda: head + self.pick(b'\0\r\n"\\,{}[]\xff').to_bytes() + tail,
            lambda: content.decode(errors="replace").encode(self.pick(ENCODINGS), "replace"),
            lambda: content.decode(errors="replace").encode("utf-16")[: start | 1],
            lambda: content.replace(b"\n", self.pick([b"\r", b"\r\n", b"\n\n", b""])),
            lambda: self.pick([b"", b"\xef\xbb\xbf", b"\n", content * 2, _zipped(content)]),
        ]
        return self.pick(slips)()


def _places(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])


def _cell(text):
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\n]', text) else text


def _zipped(content):
    return gzip.compress(content, mtime=0)
