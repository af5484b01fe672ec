import csv
import json
from collections import Counter

import pytest

from oddsmith.core.base import squeeze
from oddsmith.core.routing import infer_type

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
        "The team that is top today will win",
        "I will run this week",
        "I'll know who won by Friday",
        "We ship version 2 before March",
        "Ana wins the election",
        "The tunnel will open in June",
        "Ana, who leads, will win",
        "The bill passes",
        "Fed cuts rates in March",
        "Fed to cut in March?",
        "Acme Will Go Bankrupt In 2028",
        "Finish the report by Friday",
        "Ceasefire before July?",
        "Gold all-time high in 2028?",
        "It rains on Saturday",
        "My paper is accepted",
        "[Short fuse] Will the ferry sail?",
        "When the polls close, will Ana lead?",
        "Will Ana or Bo resign?",
        "Will oil go above $100 or below $50?",
        "Will the die show 1, 2 or 3?",
        "Will turnout be over 60%, 5 points more than last time?",
        "Will Ana get over 50% or 2 million votes?",
        "Will Deportivo de La Coruña win La Liga?",
        "Was the vote rigged?",
        "Will trips exceed 900 in 2027 or 2028?",
        "Will trips exceed 900 on 3, 4 or 5 March?",
        "Can Ana win?",
        "Probability that the tunnel opens",
        "Will the tunnel open?",
        "Resolve yes if the tunnel opens, whoever builds it.",
        "Will the tunnel open if it rains?",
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
        "Will trips exceed 900, 1,200, 1,500 or 2,000?",
        "Will oil be above $80, above $90 or above $100 on 1 March?",
        "Will turnout fall below 60%, 55% or 50%?",
        "Will trips exceed 900, 1200, 1500?",
        "How many trips in 2028: 900, 1.2k or 1,500?",
        "Oil above $80, above $90 or above $100 when the year ends?",
        "Chance that trips exceed 900 / 1200?",
        "What is the probability that trips exceed 900, 1200 or 1500?",
    ],
    "date": [
        "When does it open, if ever?",
        "When tunnel?",
        "They began a tunnel, which is late. When will it open?",
        "In what year will it open?",
        "How soon will it open?",
        "Tunnel: when will it open?",
        "What will be the date of the election?",
        "When will oil pass 90 or 100?",
        "When will the tunnel open?",
        "By when will we know how many sailed, and who?",
        "On what date will the 1,000th ferry sail?",
    ],
    "numeric": [
        "Where will the S&P 500 close on 31 March 2027?",
        "Where will inflation be in June?",
        "What is Norway's unemployment rate for March 2028?",
        "What will the port report as its container volume?",
        "What will be the party's vote share?",
        "What fill percentage will the dam report?",
        "By how much will rents rise?",
        "At what price will Acme list?",
        "If Ana wins, how many will leave?",
        "How many will sail in the week of May 18–24, 2028?",
        "How many towns will have over 5% growth and under 2% inflation?",
        "As of 1 March, how many will have sailed?",
        "How many ferries will sail in 2027 or 2028?",
        "How many will come when it opens?",
        "How much will the team which wins earn?",
        "What will the S&P 500 be on March 3, 2027?",
        "What will the S&P 500 close at on 2027-03-03?",
        "What share of votes will Ana get?",
        "How many will sail between 3 and 5 March?",
    ],
    "categorical": [
        "In the March bulletin, which virus will lead?",
        "If Ana quits, who will be mayor?",
        "What party will win?",
        "Where will the final be held: Oslo or Bergen?",
        "To whom will Acme be sold?",
        "Who will win?",
        "Who, in the end, will win?",
        "WHO WILL WIN?",
        "Which party leads when the count ends?",
        "Which route is built: 1, 2 or 3?",
        "Next mayor: Ana, Bo or Cy?",
        "Next mayor: Will Berg or Ana?",
        "What will be the colour: red or blue?",
    ],
    None: [
        "The number of cars that will be sold in 2028",
        "Price of oil when it is June",
        "Oil price will be?",
        "I wonder who will win",
        "Wat is de inflatie in 2028?",
        "League winner",
        "Oslo vs Bergen",
        "Petrol price on election day",
        "Oil price by June?",
        "Next mayor before 2028?",
        "Rate cuts in 2028",
        "US Open winner",
        "Tunnel?",
        "Where will the final be held?",
        "Where will Oslo finish in the league?",
        "What will happen to interest rates?",
        "What will the bank do with its rate?",
        "What will be the verdict?",
        "What will be the largest company by revenue?",
        "How will the court rule?",
        "How far will Oslo advance?",
        "Why will it fail?",
        "Will the rate go up or down?",
        "Ana gets how many votes?",
        "¿Cuántos barcos llegarán en 2028?",
        "Wer gewinnt die Wahl?",
        "Was wird der DAX im März wert sein?",
        "Was bringt die Wahl im Herbst und wer wird Kanzler?",
        "Quel sera le prix du pétrole ?",
        "Do kiedy potrwa budowa?",
        "Сколько будет стоить нефть?",
        "明年的通胀率是多少？",
        "questions.csv",
    ],
}


def type_of(text):
    return (routing := infer_type(squeeze(text))) and routing.type


@pytest.mark.parametrize(
    ("text", "kind"), [(text, kind) for kind, texts in WORDINGS.items() for text in texts]
)
def test_the_type_is_inferred_in_order(text, kind):
    assert type_of(text) == kind


def test_real_titles_seldom_get_a_wrong_type(shared):
    lines = (shared / "real-text" / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    read = Counter((row["type"], type_of(row["title"])) for row in map(json.loads, lines))
    assert sum(n for (right, ours), n in read.items() if ours not in (right, None)) <= 20
    assert read["binary", None] <= 5
    assert sum(n for (right, ours), n in read.items() if ours == right) >= 260


def test_real_binary_questions_are_taken_as_binary_unless_they_open_with_a_condition(shared):
    with (shared / "model-forecasts" / "forecasts.csv").open(encoding="utf-8") as file:
        titles = {squeeze(row["question"]) for row in csv.DictReader(file)}
    assert len(titles) > 200
    for title in titles:
        assert type_of(title) == ("conditional" if title.startswith("If ") else "binary")
