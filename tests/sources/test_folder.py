import os
from datetime import UTC, date, datetime

import pytest

from oddsmith.core.errors import BadInput
from oddsmith.core.times import end_of
from oddsmith.sources import folder
from oddsmith.sources.folder import read_folder

DAY = end_of(date(2024, 3, 1))
NIGHT = datetime(2024, 3, 2, 4, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    def read(files):
        for name, content in files.items():
            path = tmp_path / "evidence" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_folder(tmp_path / "evidence")

    return read


def test_files_are_found_at_any_depth_and_hidden_ones_ignored(read):
    pages, notes = read(
        {
            "b/c/vote.MD": "---\ntitle: 'Vote: day one' # draft\ndate: 2024-03-01\n---\nIt passed.",
            "a.html": "<p>Short.</p>",
            "notes.txt": "# Tides\nHigh.",
            ".hidden.md": "No.",
            ".git/config.txt": "No.",
        }
    )
    assert [(page.url, page.title, page.text, page.dated) for page in pages] == [
        ("a.html", "a", "Short.", None),
        ("notes.txt", "Tides", "# Tides\nHigh.", None),
        ("b/c/vote.MD", "Vote: day one", "It passed.", DAY),
    ]
    assert {(page.source, page.archived_at) for page in pages} == {("folder", None)}
    assert notes == []


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('date: "2024-03-01"', DAY),
        ("Date : “1 March 2024”", DAY),
        ("date: March 1st, 2024 # checked", DAY),
        ("date: 2024/03/01", DAY),
        ("date: 01.03.2024", DAY),
        ("date: 2024-03-01 09:00", DAY),
        ("date: 2024-03-01T23:00:00-05:00", NIGHT),
        ("date: 2024-03-01 23:00:00 -0500", NIGHT),
        ("date: March 1, 2024 at 11:00 PM EST", NIGHT),
        ("date: Sat, 02 Mar 2024 04:00:00 GMT", NIGHT),
        ("published: true\npubDate: 2024-03-01", DAY),
        ("date: 2020-01-01\nupdated: 2024-03-01", DAY),
        ("last_modified_at: 2024-03-01\ndate: 2020-01-01", DAY),
        ("lastmod: 2020-01-01\ndate: 2024-03-01", DAY),
        ("date: 2020-01-01\nupdated:\n  - 2024-03-01", DAY),
        ("date: 2020-01-01\nupdates: [2024-03-01]", None),
        ("date: 2024-03-01\nupdated:\nauthor: me", DAY),
        ("date: 2024-03-01\npublication: The Courier", DAY),
        ("date: 1709352000", NIGHT),
        ("event_date: 2024-03-01", None),
        ("event:\n  date: 2024-03-01", None),
    ],
)
def test_front_matter_dates(read, fields, expected):
    [page] = read({"a.md": f"---\n{fields}\n---\nOn 5 May 2019 it rained."}).pages
    assert (page.published_at, page.text) == (expected, "On 5 May 2019 it rained.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("front", ["---\ndate: 2024-03-01\n---", "\n+++ \ndate = 2024-03-01\n+++"])
def test_files_as_windows_saves_them(read, encoding, front):
    text = f"{front}\nThe café shut.\nIt reopened.".replace("\n", "\r\n")
    [page] = read({"a.txt": text.encode(encoding)}).pages
    assert (page.published_at, page.text) == (DAY, "The café shut.\nIt reopened.")


def linked(data):
    return f'<script type="application/ld+json">{data}</script>'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<META NAME="Date" CONTENT="2024-03-01">', DAY),
        ('<meta name="DC.date.issued" content="2024-03-01">', DAY),
        (
            "<meta name=date content=2020-01-01><meta name=og:updated_time content=2024-03-01>",
            DAY,
        ),
        ('<time itemprop="datePublished" datetime="2024-03-01"></time>', DAY),
        (
            linked('{"@graph": [{"datePublished": "2020-01-01", "dateModified": "2024-03-01"}]}'),
            DAY,
        ),
        (linked('{"@type": "WebSite", "datePublished": "2020-01-01"}'), None),
        (linked('{"dateModified": "2024-03-01",}') + "<meta name=date content=2020-01-01>", DAY),
        ('<time datetime="2024-03-01"></time>', None),
    ],
)
def test_html_dates(read, markup, expected):
    html = f"<html><head><title>Rain</title>{markup}</head><body><p>It rained.</p></body></html>"
    [page] = read({"a.html": html}).pages
    assert (page.title, page.text, page.published_at) == ("Rain", "It rained.", expected)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("---\ndate: 03/04/2024\n---\nText", "2024-03-04 or 2024-04-03. Write YYYY-MM-DD"),
        ("---\ndate: 2020-01-01\nupdated: last week\n---\nText", "Write it as YYYY-MM-DD"),
        ("Date: 2024-03-01\n\nText", "between two lines of ---"),
        ("---\ndate: 2024-03-01\nText", "between two lines of ---"),
    ],
)
def test_a_doubtful_date_leaves_the_page_undated_and_says_so(read, text, cure):
    [page], [note] = read({"a.md": text})
    assert page.dated is None
    assert note.startswith("a.md is undated") and cure in note


def test_each_skipped_or_cut_file_is_named(read, tmp_path):
    read({"long.txt": "word " * 50_000})
    os.mkfifo(tmp_path / "evidence/pipe.txt")
    (tmp_path / "evidence/loop").symlink_to(tmp_path / "evidence")
    files = {"a.pdf": "%PDF", "big.txt": bytes(5_000_001), "empty.md": "", "zip.txt": b"PK\x03\x04"}
    pages, notes = read(files)
    assert [page.url for page in pages] == ["long.txt"]
    assert [note.split(".")[0].split()[0] for note in notes] == [
        *("a", "big", "empty", "long", "loop", "pipe", "zip")
    ]


def test_a_missing_empty_or_oversized_folder_is_refused(read, tmp_path, monkeypatch):
    with pytest.raises(BadInput, match="is not a folder"):
        read({})
    with pytest.raises(BadInput, match=r"holds no evidence.*a\.pdf was skipped"):
        read({"a.pdf": "%PDF"})
    monkeypatch.setattr(folder, "LARGEST_FOLDER", 3)
    with pytest.raises(BadInput, match="MB of pages"):
        read({"b.md": "Text"})
    monkeypatch.setattr(folder, "MOST_FILES", 1)
    with pytest.raises(BadInput, match="limit of 1 files"):
        read({})
