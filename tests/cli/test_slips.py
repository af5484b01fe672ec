"""Slips of the hand must not put anything wrong on a record that cannot be changed."""

import pytest

CHOICE = "Who wins: North Quay, Party A or Party B?"


def asked(cli, *arguments):
    return cli.json("ask", *arguments)["questions"][0]


@pytest.mark.parametrize(
    ("written", "outcome"),
    [
        *[("north quay.", "North Quay"), ("Party C", "Other"), ("Harbour Trust", "Other")],
        *[("Nrth Quay", None), ("anulled", None), ("yes", None)],
    ],
)
def test_a_misspelt_option_is_not_other(cli, written, outcome):
    question_id = asked(cli, CHOICE)["id"]
    assert cli("resolve", question_id, written).code == (0 if outcome else 2)
    assert cli.json("show", question_id)["outcome"] == outcome


def test_an_id_or_the_same_words_never_make_a_second_question(cli):
    question_id = asked(cli, "Will it open?", "--by", "2099-01-01")["id"]
    assert asked(cli, question_id[:4], "-f", "coin")["id"] == question_id
    assert cli.json("record", "Will it open?", "60%")["id"] == question_id
    assert (cli("ask", "0000f").code, cli.json("list")["total"]) == (2, 1)


def test_the_day_of_a_resolution_can_be_corrected(cli):
    question_id = asked(cli, "Will it open?")["id"]
    cli.json("resolve", question_id, "yes")
    dated = ("resolve", question_id, "yes", "--at", "2025-12-01")
    assert (cli.json(*dated)["corrected"], cli.json(*dated)["unchanged"]) == (1, 1)


def test_an_answer_may_be_negative(cli):
    recorded = cli.json("record", "How many degrees will it be?", "-5, -2, 3, 5, 8")
    assert recorded["forecasts"][0]["answer"]["p10"] == -5


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ("export", "home/ledger.db", "--force"),
        ("export", ".", "--force"),
        ("export", "nowhere/all.csv"),
        ("export", "all.xlsx"),
        ("verify", "--digest", ""),
        ("record", "Will it open?", "90%", "--as", "coin"),
        ("ask", "Will it open?", "--column", "c"),
    ],
)
def test_it_is_refused_and_the_ledger_is_as_it_was(cli, arguments):
    asked(cli, "Will it open?")
    before = cli.json("verify")
    assert (cli(*arguments).code, cli.json("verify")) == (2, before)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("What is the closing price of AAPL on 2027-03-01?", "numeric"),
        ("What party will win: Red or Blue?", "categorical"),
        ("By what margin will Labour win?", "numeric"),
        ("When the Fed meets in March, will it cut rates?", "binary"),
        ("When will it launch, 2027 or 2028?", "date"),
        ("How many people aged 18 or 19 will vote?", "numeric"),
    ],
)
def test_everyday_wording_gets_its_type(cli, text, kind):
    assert asked(cli, text)["type"] == kind


def test_offline_forecasters_say_so_after_a_trip_through_csv(cli, monkeypatch):
    cli.json("resolve", asked(cli, "Will it open?", "-f", "fox")["id"], "yes")
    cli.json("export", "all.csv")
    monkeypatch.setenv("ODDSMITH_HOME", "elsewhere")
    cli.json("import", "all.csv")
    labels = {row["name"]: row["label"] for row in cli.json("score")["forecasters"]}
    assert labels["fox"] == "offline forecaster, not a model"


@pytest.mark.slow
def test_a_comparison_of_dates_shows_who_was_right_about_never(cli):
    days = ", ".join(f"2025-01-0{day}" for day in range(1, 6))
    for text, outcome, chances in [
        ("When will A?", "never", (0, 1)),
        ("When B?", "2025-01-03", (1, 0)),
    ]:
        for name, chance in zip(("backwards", "oracle"), chances, strict=True):
            recorded = cli.json("record", text, f"{days}, never: {chance}", "--as", name)
        cli.json("resolve", recorded["id"], outcome)
    assert "are 1.000 and 0.000" in " ".join(cli.json("compare", "backwards", "oracle")["notes"])
