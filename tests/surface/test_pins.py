import runpy
from pathlib import Path

import pytest
from public_surface import breaks, pinned, surface

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.slow
def test_nothing_that_was_released_is_taken_away_and_nothing_is_added_by_accident():
    current = surface()
    assert breaks(pinned(), current) == []
    assert current == pinned(), "To make these public for good: python tests/public_surface.py"


@pytest.mark.parametrize(
    ("now", "found"),
    [
        ({"ask": {"0:text", "!text", "--by", "--new"}, "more": set()}, []),
        ({"ask": {"0:text", "--by"}}, []),
        ({}, ["ask is gone"]),
        ({"ask": {"1:text", "!text", "--by"}}, ["ask has lost 0:text"]),
        ({"ask": {"0:text", "!text", "--by", "!--by"}}, ["ask now needs --by"]),
    ],
)
def test_what_counts_as_a_break(now, found):
    assert breaks({"ask": {"0:text", "!text", "--by"}}, now) == found


@pytest.mark.slow
def test_the_reference_is_that_of_the_code():
    for name, text in runpy.run_path(str(DOCS / "generate.py"))["pages"]().items():
        assert (DOCS / "reference" / name).read_text() == text, "Run: python docs/generate.py"
