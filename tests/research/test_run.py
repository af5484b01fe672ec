import io
import json
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest
from model_server import Raw, chat_completion
from scripted_team import (
    QUESTIONS,
    QUOTE,
    evidence_folder,
    has_looked,
    once,
    part,
    read,
    search,
    write_page,
)

from oddsmith import BadInput


def parts(server):
    return Counter(map(part, server.requests))


def on_record(library, question):
    return {forecast.forecaster: forecast for forecast in library.show(question.id).forecasts}


@pytest.mark.slow
def test_research_is_the_default_and_records_every_pool_on_its_track(oddsmith, asking, database):
    library = oddsmith()
    [question] = library.ask(asking | {"marketPrice": 80}).questions
    recorded = on_record(library, question)
    assert {name: (f.track, round(f.answer["probability"], 4)) for name, f in recorded.items()} == {
        "research": ("autonomous", 0.37),
        "research/base-rate": ("autonomous", 0.3),
        "research/inside-view": ("autonomous", 0.35),
        "research/skeptic": ("autonomous", 0.46),
        "research/median": ("experimental", 0.35),
        "research/logit": ("experimental", 0.3677),
        "research/shrunk": ("experimental", 0.285),
        "research/weighted": ("experimental", 0.37),
        "research/evaluator": ("experimental", 0.46),  # it said 0.9
        "research/market": ("market", 0.8),
        "research/assisted": ("assisted", 0.585),
    }
    assert len(recorded["research"].parents) == 3
    library.resolve(question.id, "yes")
    board = library.score()
    assert "research/assisted" not in [row.name for row in board.forecasters]
    assert {table.track for table in board.tables} == {"assisted", "experimental"}

    out = io.StringIO()
    library.export(out)
    Path("all.jsonl").write_text(out.getvalue())
    copy = oddsmith(database_url=f"sqlite:///{Path('copy.db').absolute()}")
    copy.import_file("all.jsonl")
    assert copy.verify() == library.verify().model_copy(update={"imported_inputs": 1})
    assert copy.report(question.id) == library.report(question.id)


@pytest.mark.slow
def test_every_type_has_its_pools_and_a_report(oddsmith, team):
    team.complexity = 3
    library = oddsmith()
    for question in library.ask(QUESTIONS.values()).questions:
        [state] = question.research
        expected = {"mean", "median", "trimmed", "shrunk", "weighted", "evaluator"}
        assert set(state.judgment.pools) - {"logit"} == expected
        answers = list(state.judgment.rounds[-1].answers.values())
        assert question.forecasts[0].answer == question.question.pool(answers)
        assert f"# {question.question.text}" in library.markdown(question.id)


@pytest.mark.slow
def test_asking_again_is_free_and_another_treatment_is_another_forecaster(oddsmith, asking):
    library = oddsmith()
    first, again = library.ask(asking), library.ask(asking)
    assert (again.questions, again.calls) == (first.questions, 0)
    other = library.ask(asking | {"researchTreatment": "shared_frozen_dossier"})
    assert other.questions[0].forecasts[0].version != first.questions[0].forecasts[0].version
    assert other.calls == 7


@pytest.mark.parametrize(
    ("depth", "complexity", "roles"),
    [("quick", 5, 3), ("standard", 1, 3), ("standard", 3, 5), ("standard", 99, 7), ("deep", 1, 7)],
)
@pytest.mark.slow
def test_the_plan_sizes_the_panel_within_the_depth(
    oddsmith, asking, team, depth, complexity, roles
):
    team.complexity = complexity
    team.says["planner"] = {"roles": ["market-consensus"], "queries": list("abcdefghijklmnopqrst")}
    [state] = oddsmith().ask(asking | {"depth": depth}).questions[0].research
    outline = state.research.outline
    assert (len(outline.roles), len(outline.queries)) == (roles, 1 + 2 * outline.complexity)
    assert "market-consensus" not in outline.roles


def test_the_estimate_spends_nothing_and_grows_with_depth(oddsmith, server, asking):
    library = oddsmith(prices={"m": {"input": 1, "output": 4}})
    costs = [library.estimate(asking | {"depth": d}).cost for d in ("quick", "standard", "deep")]
    assert 0 < costs[0] < costs[1] < costs[2]
    assert (server.requests, library.verify().records) == ([], 0)


@pytest.mark.slow
def test_researchers_steer_and_each_lookup_is_answered_under_its_id(oddsmith, server, asking, team):
    write_page("toll.md", "TOLLMARK. Tolls were agreed.", "2025-01-01")
    write_page("fans.md", "FANMARK. Ventilation failed.", "2025-01-01")
    for number in range(40):  # so that the first search finds neither
        write_page(f"{number}.md", f"Harbour tunnel note {number}.", "2025-01-01")
    calls = [("search", {"query": "tolls", "view": "FIRSTVIEW"}), search("ventilation")]
    team.says["skeptic"] = once(*calls, probability=0.2)
    request = asking | {"researchTreatment": "independent_research"}
    [state] = oddsmith().ask(request).questions[0].research
    tolls, fans = [request for request in server.requests if part(request) == "skeptic"][-1].results
    assert ("TOLLMARK" in tolls, "FANMARK" in tolls, "FANMARK" in fans) == (True, False, True)
    assert not any("TOLLMARK" in r.text for r in server.requests if part(r) == "base-rate")
    first, last = state.judgment.rounds[0].components[2].beliefs
    assert (first.reason, last.answer["probability"]) == ("FIRSTVIEW", 0.2)
    assert last.analysis == "Some analysis by the skeptic."


@pytest.mark.slow
def test_a_supervisor_researches_a_disagreement_and_overrides_nothing(
    oddsmith, server, asking, team
):
    team.complexity, team.views = 3, team.views | {"skeptic": 0.8, "supervisor": 0.99}
    team.says["evaluator"] = {"follow_ups": ["Who signs the permit?"]}
    team.says["supervisor"] = {"calls": []}
    for number in range(40):  # so that the dossier is full without the permit
        write_page(f"{number}.md", f"Harbour tunnel note {number}.", "2025-01-01")
    write_page("permit.md", f"PERMITMARK: the permit says {QUOTE}.", "2025-01-01")
    team.says["planner"] = {"queries": []}
    [question] = oddsmith().ask(asking).questions
    first, second = question.research[0].judgment.rounds
    assert (first.spread, first.supervisor.belief.answer) == (0.5, {"probability": 0.99})
    assert question.forecasts[0].answer["probability"] == pytest.approx(2.25 / 5)
    told = ["PERMITMARK" in r.text for r in server.requests if part(r) == "base-rate"]
    assert told == [False, False, True, True]
    assert not any("0.99" in r.text for r in server.requests if part(r) == "base-rate")
    assert second.review.approved


@pytest.mark.slow
def test_a_reviewer_sends_work_back_up_to_the_cap(oddsmith, server, asking, team):
    team.complexity = 3
    team.says["reviewer"] = {"approved": False, "issues": ["OBJECTION: the deadline was misread."]}
    library = oddsmith()
    [question] = library.ask(asking).questions
    assert (parts(server)["reviewer"], parts(server)["supervisor"]) == (2, 0)
    assert "OBJECTION" in [r for r in server.requests if part(r) == "skeptic"][-1].text
    assert any("did not approve" in line for line in library.report(question.id).before_deciding)


@pytest.mark.slow
def test_four_of_five_failing_publishes_nothing_and_shows_why(oddsmith, asking, team, cli):
    team.complexity = 3
    for role in ("base-rate", "inside-view", "skeptic", "resolution-boundary"):
        team.says[role] = Raw(400, {"error": {"message": f"no luck for {role}"}})
    ran = cli("ask", asking["prompt"], "--evidence", asking["evidence"])
    assert ran.code == 1
    assert "too few usable judgements: 1 of 5" in ran.text
    assert all(f"no luck for {role}" in ran.text for role in team.says)
    library = oddsmith()
    [listed] = library.questions().questions
    assert (listed.answered, listed.failed) == (0, 1)
    team.says.clear()
    assert library.ask(asking).answered == 1


@pytest.mark.slow
def test_a_model_that_only_ever_states_a_probability_still_completes(oddsmith, server, asking):
    server.respond = lambda request: "Probability: 30%"
    [question] = oddsmith().ask(asking).questions
    assert question.forecasts[0].answer["probability"] == pytest.approx(0.3)
    problems = " ".join(question.research[0].research.problems)
    assert all(stage in problems for stage in ("planner", "librarian", "reviewer"))


@pytest.mark.slow
def test_a_failing_source_degrades_the_run_in_plain_sight(team, web, cli):
    hit = {"url": f"{web.url}/1", "title": "Tunnel", "content": f"Now {QUOTE}."}
    web.routes |= {"/searxng/search": {"results": [hit]}, "/tavily/search": Raw(401, "no")}
    ran = cli("ask", "Will the harbour tunnel open?", "--search", "searxng", "--search", "tavily")
    assert ran.code == 0
    assert "Degraded: tavily failed 5 of 5 lookups" in ran.text
    assert "(quote checked)" in ran.text


def test_a_folder_keeps_its_questions_off_the_web_unless_asked(oddsmith, asking, web, monkeypatch):
    monkeypatch.delenv("ODDSMITH_SEARCH")
    assert oddsmith().ask(asking).answered == 1
    assert web.requests == []


@pytest.mark.slow
def test_researchers_read_pages_and_series_through_our_tools(oddsmith, server, team, web):
    hit = {"url": f"{web.url}/story", "title": "Tunnel", "content": "A snippet."}
    values = {"period_start_day": ["2025-01-02"], "value": [41.25]}
    web.routes |= {
        "/searxng/search": {"results": [hit]},
        "/story": f"<html><body><article><p>WHOLEMARK: {QUOTE}.</p></article></body></html>",
        "/dbnomics/*": {"series": {"docs": [{"series_code": "c", **values}]}},
    }
    team.says["skeptic"] = once(read("S1"), ("series", {"code": "dbnomics:a/b/c"}))
    oddsmith().ask(QUESTIONS["binary"])
    last = [request for request in server.requests if part(request) == "skeptic"][-1].text
    assert "WHOLEMARK" in last
    assert "2025-01-02: 41.25" in last


def test_quotes_are_checked_against_the_stored_page(oddsmith, asking, team):
    team.says["skeptic"] = {
        "citations": [
            {"source": "S1", "quote": "the tunnel opened on time", "claim": "Made up."},
            {"source": "S99", "quote": QUOTE, "claim": "No such source."},
        ]
    }
    library = oddsmith()
    [question] = library.ask(asking).questions
    checked = {c.claim: (c.verified, bool(c.source)) for c in library.report(question.id).evidence}
    assert checked == {
        "The lining is done.": (True, True),
        "Made up.": (False, True),
        "No such source.": (False, False),
    }
    assert "QUOTE NOT FOUND" in library.markdown(question.id)


def test_sources_that_a_provider_reports_are_marked(oddsmith, server, team):
    def browsing(request):
        body = chat_completion(team(request))
        cited = {"url": "https://a.example/x", "title": "", "start_index": 0, "end_index": 1}
        body["choices"][0]["message"]["annotations"] = [
            {"type": "url_citation", "url_citation": cited}
        ]
        return Raw(200, body)

    server.respond = browsing
    library = oddsmith()
    [question] = library.ask(QUESTIONS["binary"], "research:vendor/m:online").questions
    [source] = library.report(question.id).agent_reported
    assert (source.url, question.forecasts[0].track) == ("https://a.example/x", "assisted")


@pytest.mark.slow
def test_the_policy_routes_each_kind_of_work(oddsmith, server, asking, monkeypatch):
    for name in ("STRUCTURED", "RESEARCH", "CRITIC", "ROLE_BASE_RATE"):
        monkeypatch.setenv(f"AGENT_{name}", name.lower())
    [state] = oddsmith().ask(asking).questions[0].research
    assert {part(request): request.model for request in server.requests} == {
        "planner": "structured",
        "librarian": "research",
        "base-rate": "role_base_rate",
        "inside-view": "m",
        "skeptic": "m",
        "evaluator": "critic",
        "reviewer": "critic",
    }
    assert len(state.provenance.served_by) == 5


@pytest.mark.slow
def test_the_cap_holds_across_parallel_researchers(oddsmith, server, asking):
    server.output_tokens = 100
    library = oddsmith(prices={"m": {"input": 0, "output": 1_000}}, max_tokens=100)
    asked = library.ask(asking, max_cost=0.45)
    assert (len(server.requests), asked.answered) == (4, 0)
    assert "cost cap" in asked.questions[0].forecasts[0].error
    assert (library.ask(asking).answered, len(server.requests)) == (1, 10)


@pytest.mark.slow
def test_research_only_makes_no_forecast(server, asking, cli):
    flags = (asking["prompt"], "--evidence", asking["evidence"], "--research-only")
    [question] = cli.json("ask", *flags)["questions"]
    assert question["forecasts"] == []
    assert set(parts(server)) == {"planner", "librarian", "landscape", "evidence", "skeptic"}
    assert "As the landscape sees it." in cli("ask", *flags).text
    counts = cli.json("verify")["counts"]
    assert (counts["forecasts"], counts["states"]) == (0, 2)


@pytest.mark.slow
def test_foreign_text_stays_text_in_markdown(asking, team, cli):
    team.says["skeptic"] = {"reason": "<script>x</script> ![a](https://a.example/b) | # [c]"}
    [question] = cli.json("ask", asking["prompt"], "--evidence", asking["evidence"])["questions"]
    written = cli("report", question["id"], "--markdown").out
    assert r"\<script\>x\</script\> \!\[a\](https\://a.example/b) \| \# \[c\]" in written
    assert "[c]" in cli("report", question["id"]).text
    bundle = json.loads(cli("report", question["id"], "--trace").out)
    assert len(bundle["calls"]) == cli.json("report", question["id"])["cost"]["calls"] == 10


@pytest.mark.parametrize(
    ("extra", "forecaster", "message"),
    [
        ({"evidence": "nowhere"}, "research", "not a folder"),
        ({"depth": "huge"}, "research", "quick"),
        ({"fixedEvidence": "x"}, "research", "not both"),
        ({"mode": "multi_agent"}, "fox", "only the research team"),
        ({}, "reserch", "Did you mean research"),
    ],
)
def test_bad_requests_are_refused_before_any_call(
    oddsmith, server, asking, extra, forecaster, message
):
    with pytest.raises(BadInput, match=message):
        oddsmith().ask(asking | extra, forecaster)
    assert not server.requests


def test_research_without_a_model_says_how_to_give_it_one(cli):
    ran = cli("ask", "Will it?", "-f", "research")
    assert (ran.code, "AGENT_DEFAULT" in ran.text) == (2, True)


@pytest.mark.slow
def test_a_trailing_comma_costs_nothing(oddsmith, server, asking, team):
    def trailing(said):
        return said.replace("}\n```", ",\n}") if isinstance(said, str) else said

    server.respond = lambda request: trailing(team(request))
    [state] = oddsmith().ask(asking).questions[0].research
    assert (state.research.problems, len(state.research.claims), len(server.requests)) == (
        (),
        1,
        10,
    )


@pytest.mark.slow
def test_researchers_consult_earlier_outcomes_and_statistics_as_they_stood(oddsmith, server, team):
    library = oddsmith()
    for place, day in (("north", "2025-01-01"), ("south", "2025-09-01")):
        [asked] = library.ask(f"Will the {place} harbour tunnel open?", "coin").questions
        library.resolve(asked.id, "no", resolved_at=day)
    days = (date(2024, 1, 1) + timedelta(n) for n in range(600))
    Path("s.csv").write_text("date,value\n" + "\n".join(f"{day},{day.day % 7}" for day in days))
    team.says["base-rate"] = once(("precedents", {"question": "Will a harbour tunnel open?"}))
    past = {"forecastAsOf": "2025-06-01", "series": "s.csv", "evidence": evidence_folder()}
    library.ask(QUESTIONS["binary"] | past, "research")
    [prompt] = [r.text for r in server.requests if part(r) == "base-rate" and has_looked(r)]
    assert prompt.count("Of 1 similar question") == 2  # once unasked
    assert ("north harbour" in prompt, "south harbour" in prompt) == (True, False)
    assert "Quantiles for 2025-07-01" in prompt and "Chance of being higher" in prompt
