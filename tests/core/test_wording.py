import csv

import pytest

from oddsmith.core.base import squeeze
from oddsmith.core.wording import condition_in, infer_type, options_in, thresholds_in

#: Most of these also fit a later rule, so they pin the order.
WORDINGS = {
    "conditional": [
        "If it rains, will the match be moved?",
        "If the fee is 5, 10 or 20, will anyone pay?",
        "Port series: if it rains, will it flood or drain?",
        "Given that Ana runs, will she win?",
        "Assuming the bill passes will rents fall?",
        "Conditional on a strike, is the port shut?",
    ],
    "binary": [
        "Will the tunnel open?",
        "Resolve yes if the tunnel opens, whoever builds it.",
        "Will the tunnel open if it rains?",
        "Will trips exceed 900, 1,200 or 1,500?",
        "Will we know who won when the polls close?",
        "League 2025/26 - Will Oslo finish in the top 10?",
        "Is the index above 5,000?",
        "By 2028, will we know how many sailed?",
        "By March 1, 2028, will we know who won?",
        "According to the WHO, will cases fall?",
        "The tunnel opens in 2027 or 2028.",
        "WHO declares a pandemic in 2027?",
        "Oslo tunnel: open before 2028 or not?",
        "Index above 5,000 on 1 March 2027?",
        "Index between 5,000 and 6,000?",
        "Index above 5,000 and below 6,000?",
        "What is the probability that the tunnel opens when planned?",
        "What will be the chance that it opens?",
        "How likely is it that Ana, who leads, wins?",
    ],
    "thresholded": [
        "How many trips in 2028: 900, 1.2k or 1,500?",
        "Oil above $80, above $90 or above $100 when the year ends?",
        "Chance that trips exceed 900 / 1200?",
        "What is the probability that trips exceed 900, 1200 or 1500?",
    ],
    "date": [
        "When will the tunnel open?",
        "By when will we know how many sailed, and who?",
        "On what date will the 1,000th ferry sail?",
    ],
    "numeric": [
        "How many ferries will sail in 2027 or 2028?",
        "How many will come when it opens?",
        "How much will the team which wins earn?",
        "What will the S&P 500 be on March 3, 2027?",
        "What will the S&P 500 close at on 2027-03-03?",
        "What share of votes will Ana get?",
        "How many will sail between 3 and 5 March?",
    ],
    "categorical": [
        "Who will win?",
        "Who, in the end, will win?",
        "WHO WILL WIN?",
        "Which party leads when the count ends?",
        "Which route is built: 1, 2 or 3?",
        "Next mayor: Ana, Bo or Cy?",
        "Next mayor: Will Berg or Ana?",
        "What will be the colour: red or blue?",
    ],
}


@pytest.mark.parametrize(
    ("text", "kind"), [(text, kind) for kind, texts in WORDINGS.items() for text in texts]
)
def test_the_type_is_inferred_in_order(text, kind):
    assert infer_type(text).type == kind


def test_a_guess_is_marked_less_sure_than_a_rule():
    assert infer_type("Tunnel open?").confidence < infer_type("Will it open?").confidence


def test_real_binary_questions_are_taken_as_binary_unless_they_open_with_a_condition(shared):
    with (shared / "model-forecasts" / "forecasts.csv").open(encoding="utf-8") as file:
        titles = {squeeze(row["question"]) for row in csv.DictReader(file)}
    assert len(titles) > 200
    for title in titles:
        assert infer_type(title).type == ("conditional" if title.startswith("If ") else "binary")


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Trips in 2028: 900, 1.2k or 1,500?", ["900", "1.2k", "1,500"]),
        ("S&P 500 above 6000 or above 6500 by 2027-03-01?", ["6000", "6500"]),
        ("Growth of -1%, 0% or 2.5% in Q3 2027?", ["-1%", "0%", "2.5%"]),
        ("Over $2 million on March 3, 2027?", ["$2 million"]),
        ("Trips on 3 March 2027, within 30 days, or in 2027 or 2028?", []),
        ("Cases of COVID-19 and H5N1?", []),
    ],
)
def test_thresholds_are_the_numbers_compared_with_and_never_dates(text, right):
    assert thresholds_in(text) == right


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Who wins: Ana, Bo or Cy?", ["Ana", "Bo", "Cy"]),
        (
            "Final: who wins: Trinidad and Tobago, Peru, or Chad?",
            ["Trinidad and Tobago", "Peru", "Chad"],
        ),
        ("Who wins, or loses?", []),
        ("Final: who wins?", []),
    ],
)
def test_options_are_the_list_after_the_last_colon(text, right):
    assert options_in(text) == right


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("If Ana, the mayor, runs, will she win?", "Ana, the mayor, runs"),
        ("Port series: if it rains, will it flood?", "it rains"),
        ("If it rains then the match is moved?", "it rains"),
        ("Will the match be moved if it rains?", "it rains"),
        ("Resolve yes if it rains.", None),
    ],
)
def test_the_condition_is_found(text, right):
    assert condition_in(text) == right
