import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith.core.errors import BadInput
from oddsmith.core.notation import figure, percent, read_number, read_probability, read_yes_no


@pytest.mark.parametrize(
    ("written", "right"),
    [
        *((text, 1200) for text in [1200, "1,200", "1 200", "1’200", "1.2k", "1.2e3", "$1,200"]),
        *((text, 1200.5) for text in ["1,200.50", "1.200,50", "1\xa0200,5 €", "+1200.5"]),
        *((text, -3) for text in ["-3", "−3", "-$3", "$-3", "-3%"]),
        *((text, 1.2e6) for text in ["1.2M", "1.2 million", "1.200.000", "1,200,000"]),
        *((text, 0.125) for text in [".125", "0,125", "0.125"]),
        ("1,5", 1.5),
        ("2bn", 2e9),
    ],
)
def test_a_number_is_read_as_it_is_written(written, right):
    assert read_number(written) == right


@pytest.mark.parametrize(
    ("written", "unit", "right"),
    [
        ("1.2M", "millions", 1.2),
        ("1.2", "millions", 1.2),
        ("900k", "million people", 0.9),
        ("1.2 billion", "USD millions", 1200),
        ("$500M", "$bn", 0.5),
        ("2 tn", "$B", 2000),
        ("12 trips", "trips", 12),
        ("5 m", "m", 5),
        ("2M", "tonnes", 2e6),
        ("1.2k", "deaths per million", 1200),
        ("1.2k", "cases/million", 1200),
        ("3M", "million barrels per day", 3),
    ],
)
def test_a_number_is_read_in_the_unit_asked_for(written, unit, right):
    assert read_number(written, unit) == right


@pytest.mark.parametrize(
    "written",
    [
        "",
        "many",
        None,
        True,
        "nan",
        "inf",
        "1e999",
        "1-2",
        "1,2,3",
        "1 2",
        "--5",
        "-$-5",
        "9" * 200,
    ],
)
def test_what_is_not_one_finite_number_is_refused(written):
    with pytest.raises(BadInput, match="not a number"):
        read_number(written)


@pytest.mark.parametrize(
    ("written", "unit"), [("5m", "metres"), ("5 t", "tonnes"), ("5k", "kelvin")]
)
def test_a_letter_that_may_be_the_unit_is_not_taken_for_a_multiple(written, unit):
    with pytest.raises(BadInput, match="ambiguous"):
        read_number(written, unit)


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(0, 1))
def test_any_float_reads_back_exactly(number, probability):
    assert (read_number(number), read_probability(probability)) == (number, probability)


@pytest.mark.parametrize("written", [0.35, "0.35", ".35", "0,35", "35%", "35 %", "35 Per Cent"])
def test_a_probability_is_a_fraction_unless_marked_as_percent(written):
    assert read_probability(written) == 0.35


@pytest.mark.parametrize("written", [35, 1.01, -0.1, "101%", "nan", "inf", "", True, "1/2", "5-6%"])
def test_what_is_not_a_probability_is_refused(written):
    with pytest.raises(BadInput, match="not a probability"):
        read_probability(written)


def test_yes_and_no_are_read_and_nothing_else_is_a_no():
    assert all(map(read_yes_no, [True, 1, 1.0, "Yes", " TRUE ", "y"]))
    assert not any(map(read_yes_no, [False, 0, 0.0, "No", "FALSE", "0,0"]))
    for unclear in ["", None, "maybe", 0.5, 2, "nan"]:
        with pytest.raises(BadInput, match="neither"):
            read_yes_no(unclear)


def test_rounding_never_shows_a_certainty_that_was_not_stated():
    shown = map(percent, [0, 0.0001, 0.005, 0.35, 0.9996, 1])
    assert list(shown) == ["0%", "<0.1%", "0.5%", "35%", ">99.9%", "100%"]
    assert list(map(figure, [0.001, 3.14159265, 1_234_567.8])) == ["0.001", "3.1416", "1,234,568"]
