"""Who is asked when nobody is named."""

from datetime import timedelta
from pathlib import Path

from oddsmith.core.times import now

OFFLINE = ["hedgehog", "fox", "parrot", "drunk"]


def answering(asked):
    return [[forecast.forecaster for forecast in q.forecasts] for q in asked.questions]


def test_without_a_model_statistics_answer_whatever_they_can(oddsmith):
    library = oddsmith()
    asked = library.ask("Will the north tunnel open?")
    assert answering(asked) == [OFFLINE]
    library.resolve(asked.questions[0].id, "no", resolved_at="2025-01-01")
    days = (now().date() - timedelta(n) for n in range(1, 400))
    Path("s.csv").write_text("date,value\n" + "\n".join(f"{day},{day.day % 7}" for day in days))
    requests = [
        "Will the south tunnel open?",
        "How many cars will use it?",
        {"prompt": "Will the east tunnel open?", "forecastAsOf": "2024-12-01"},
        {
            "prompt": "Will it be above 3?",
            "series": "s.csv",
            "by": str(now().date() + timedelta(9)),
        },
    ]
    asked = library.ask(requests)
    assert answering(asked) == [["reference-class"], OFFLINE, OFFLINE, ["series"]]
    assert all(f.status == "answered" for question in asked.questions for f in question.forecasts)


def test_a_panel_of_your_own_stands_and_research_gains_the_series(oddsmith, monkeypatch):
    request = {"prompt": "Will it be above 3?", "series": "s.csv"}
    assert oddsmith(panel="fox").default_panel(request) == ["fox"]
    monkeypatch.setenv("AGENT_DEFAULT", "m")
    assert oddsmith().default_panel(request) == ["research", "series"]
    assert oddsmith().default_panel("Will it?") == ["research"]
