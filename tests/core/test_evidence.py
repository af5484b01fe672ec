from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddsmith.core import pools
from oddsmith.core.crowd import crowd_odds, is_forecasting_site, without_crowd_odds
from oddsmith.core.evidence import Page
from oddsmith.core.fence import Fence, strength
from oddsmith.core.passages import Index, excerpt, is_quoted
from oddsmith.core.request import Request

CUTOFF = Fence.around(datetime(2025, 6, 1, tzinfo=UTC), backtest=True)


@pytest.mark.parametrize(
    "odds",
    [
        "Polymarket has it at 35%.",
        "On Kalshi, yes trades for 35¢.",
        "The Metaculus community median is 35.",
        "Bookmakers offer 7/2.",
        "Prediction markets give it one in three.",
        "Traders see a 35 percent chance of a cut.",
        "Markets imply odds of 0.35.",
        "Market price: 0.35.",
        "The market price is currently 35%.",
        "Traders now put the\nchance of an opening at 71%.",
        "The market is at 41%.",
        "Current price: 42%.",
        "Last traded at 43¢.",
        "The implied probability is 83%.",
        "Markets price a December cut at 85%.",
        "Yes 83¢ No 17¢.",
        "Superforecasters say 35%, up from 20%.",
    ],
)
def test_other_peoples_odds_are_withheld(odds):
    assert (
        without_crowd_odds(f"It rained. {odds}\nIt stopped.")
        == "It rained. [withheld]\nIt stopped."
    )


def test_a_figure_in_the_next_sentence_is_withheld_too():
    assert "35" not in without_crowd_odds("Polymarket has a market on this. It stands at 35%.")


@pytest.mark.parametrize(
    "text",
    [
        "The stock market fell 3% on Monday.",
        "Polls put her at 35%.",
        "The causes are manifold, and 35% of pipes leak.",
        "The market price rose to $80.50 a barrel.",
        "Analysts say inflation is likely to reach 3.1% in May.",
        "The company's market value is 0.8 billion euros.",
        "Kalshi was founded in 2018.",
    ],
)
def test_facts_stay(text):
    assert without_crowd_odds(text) == text


def test_the_terms_of_a_question_stay():
    terms = "Resolves yes if Polymarket shows over 60%."
    assert (
        without_crowd_odds(f"{terms} Polymarket is at 35%.", keep_terms=True)
        == f"{terms} [withheld]"
    )


def test_denying_markets_is_no_exposure():
    def names_crowd_odds(text):
        return any(crowd_odds(text))

    assert not names_crowd_odds("I used no prediction markets and say 35%.")
    assert not names_crowd_odds("I give the stock market a 35% chance of falling.")
    assert names_crowd_odds("Polymarket has it at 83%, and I see no reason to differ.")


def test_forecasting_sites_are_known_by_host_alone():
    assert is_forecasting_site("https://www.metaculus.com/questions/1")
    assert not is_forecasting_site("https://news.example/polymarket.com")


def page(text="Text.", **times):
    return Page(url="https://a.example", text=text, source="web", **times)


def test_an_archives_date_beats_the_pages_own():
    edited = page(published_at="2025-01-01", archived_at="2025-07-01")
    assert CUTOFF.objection(edited) == "after_cutoff"
    stored, dated = page(archived_at="2025-05-01"), page(published_at="2025-05-01")
    assert (strength([stored]), strength([stored, dated])) == ("stored_versions", "date_filters")


def test_odds_far_down_a_page_cost_only_their_sentence():
    long = page("Work goes on. " * 200 + "Polymarket says 35%.", published_at="2025-05-01")
    [shown] = CUTOFF.admit([long])
    assert shown.text.endswith("Work goes on. [withheld]")


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("Output ROSE  4.5% in May", True),
        ("“the mayor's office said”", True),
        ("Output rose 4.5% … the mayor’s office", True),
        ("the mayor's office ... Output rose 4.5%", False),
        ("Output rose 4", False),
        ("Output fell 4.5% in May", False),
        ("in May", False),
        ("", False),
    ],
)
def test_a_quote_must_be_there_word_for_word(quote, found):
    assert is_quoted(quote, "Output rose 4.5% in\nMay, the mayor’s office said.") is found


def test_search_ranks_by_rare_words_whatever_their_accents():
    index = Index(["The tunnel.", "Tunnels in Tromsø and Málaga", "A bridge.", "東京の地下鉄"])
    assert (index.matches("malaga tunnel"), index.matches("地下鉄")) == ([1, 0], [3])
    assert Index([""]).matches("the tunnel") == []


def test_an_excerpt_keeps_the_passage_that_fits():
    text = "Filler goes here. " * 500 + "The permit was signed. " + "More filler. " * 500
    assert "The permit was signed." in excerpt(text, "permit", 900)
    assert len(excerpt(text, "permit", 900)) <= 900


@pytest.mark.parametrize(
    "prompt",
    ["Will it?", "How many?", "When?", "Who: A, B or C?", "Over 1, 2 or 3?", "If so, will it?"],
)
@given(st.randoms(use_true_random=False))
def test_every_pool_of_valid_answers_is_valid_and_a_lone_view_is_kept(prompt, dice):
    question = Request.parse({"prompt": prompt}).question
    today = CUTOFF.limit.date()
    answers = [question.improvise(lambda: dice.uniform(0.01, 0.99), today) for _ in range(5)]
    for pool in (pools.mean_pool, pools.median_pool, pools.trimmed_pool):
        assert question.read(question.values(pool(question, answers)))[1] == []
        moved = pools.change(question, answers[0], pool(question, answers[:1] * 5))
        assert list(moved.values()) == pytest.approx([0] * len(moved), abs=1e-9)
    assert pools.spread(question, answers[:1] * 3) == 0 <= pools.spread(question, answers) <= 1


def test_pools_by_hand():
    question = Request.parse({"prompt": "Will it?"}).question
    answers = [{"probability": p} for p in (0.1, 0.2, 0.2, 0.5, 0.9)]
    assert pools.trimmed_pool(question, answers)["probability"] == pytest.approx(0.3)
    assert pools.logit_pool(question, answers[-2:])["probability"] == pytest.approx(0.75)
    assert pools.bounded(question, {"probability": 0.0}, answers) == {"probability": 0.1}
