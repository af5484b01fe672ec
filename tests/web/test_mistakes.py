"""What the pages make of an older tab, a slip, a failed run and a second asking."""

import json
import re
from datetime import timedelta
from html import unescape

import pytest
from model_server import Raw
from scripted_team import QUESTIONS

from oddsmith.core.errors import BadInput
from oddsmith.core.times import now

pytestmark = pytest.mark.slow

RAIN = "Will it rain?"


def words(reply, status=200):
    assert reply.status_code == status, re.findall('role="alert">[^<]*', reply.text)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def hidden(reply):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', reply.text))


def asked(library, request=RAIN, forecaster="fox"):
    return library.ask(request, forecaster).questions[0].id


@pytest.mark.parametrize(("action", "offer"), [("resolve", "Correct"), ("annul", "Annul")])
def test_an_older_tab_asks_before_it_replaces_an_outcome(client, library, action, offer):
    key = asked(library)
    older = hidden(client.get(f"/forecasts/{key}")) | {"outcome": "no", "explanation": "I looked."}
    library.resolve(key, "yes")
    reply = client.post(f"/forecasts/{key}/{action}", data=older)
    assert f"Already resolved yes. {offer} it?" in words(reply, 409)
    assert "I looked." in reply.text and library.show(key).outcome is True
    words(client.post(f"/forecasts/{key}/{action}", data=older | hidden(reply)))
    assert library.show(key).outcome is {"resolve": False, "annul": None}[action]


def test_a_correction_names_what_it_replaced_and_can_mend_only_the_source(library):
    key = asked(library)
    library.resolve(key, "yes")
    [event] = library.resolve(key, "no", source="A", explanation="Dry.").events
    assert (event.change, event.replaced) == ("corrected", "yes")
    assert (
        library.resolve(key, "no").unchanged
        == library.resolve(key, "no", source="A ").unchanged
        == 1
    )
    assert library.resolve(key, "no", source="B").corrected == 1
    first, *_, last = library.show(key).resolutions
    assert (last.source, last.explanation, last.resolved_at) == ("B", "Dry.", first.resolved_at)


def test_a_date_that_has_not_come_is_no_outcome_by_any_door(client, library, tmp_path):
    key, day = asked(library, QUESTIONS["date"]), "2062-12-01"
    (outcomes := tmp_path / "outcomes.csv").write_text(f"question_id,outcome\n{key},{day}\n")
    answer = {f"p{level}": f"2031-01-{level // 5:02}" for level in (10, 25, 50, 75, 90)}
    row = {"question": "When will it open?", "forecaster": "a", "answer": answer, "outcome": day}
    (rows := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    doors = [
        lambda: library.resolve(key, day),
        lambda: library.resolve_file(outcomes),
        lambda: library.import_file(rows),
    ]
    for door in doors:
        with pytest.raises(BadInput, match="2062-12-01 is in the future"):
            door()
    replies = [
        client.post(f"/forecasts/{key}/resolve", data={"outcome": day}),
        client.post(f"/api/v1/questions/{key}/resolve", json={"outcome": day}),
        client.post("/api/resolutions", json={"taskId": key, "resolvedValue": {"date": day}}),
    ]
    assert all(r.status_code in (400, 422) and "in the future" in r.text for r in replies)
    assert library.questions(status="resolved").total == 0
    with pytest.raises(BadInput, match="in the future"):
        library.resolve(key, now().date() + timedelta(days=2))
    assert library.resolve(key, now().date()).resolved == 1


def test_a_run_with_no_answer_has_failed_and_can_be_tried_again(
    database, server, client, library, cli
):
    answering, server.respond = server.respond, lambda request: Raw(401, "bad key")
    result = library.ask(RAIN, "m")
    [run_id], page = result.run_ids, f"/forecasts/{result.questions[0].id}"
    run = client.get(f"/api/v1/runs/{run_id}").json()
    assert (run["status"], run["result"]["status"]) == ("failed", "failed")
    assert "m: " in run["error"] and "401" in run["error"] and "ask again" in run["error"]
    assert [each["status"] for each in cli.json("runs")["runs"]] == ["failed"]
    assert 'tasks{status="failed"} 1.0' in client.get("/metrics").text
    assert "finished" not in words(client.get("/"))
    for address in (page, f"/runs/{run_id}"):
        shown = client.get(address)
        assert "401" in words(shown) and f'href="/runs/{run_id}/again"' in shown.text

    server.respond, calls = answering, len(server.requests)
    offer = client.get(f"/runs/{run_id}/again")
    assert "Likely cost" in words(offer) and len(server.requests) == calls
    launches = [client.post(offer.url, data=hidden(offer)).url for _ in range(2)]
    assert launches[0] == launches[1]
    assert library.resume().answered == 1
    assert [run.status for run in library.runs().runs] == ["finished", "failed"]
    assert "Try again" not in words(client.get(page))


def test_a_run_with_any_answer_has_finished(server, library):
    server.respond = lambda request: Raw(401, "bad key")
    library.ask(RAIN, ["m", "fox"])
    library.submit("Will it snow?", "fox")
    assert [run.status for run in library.runs().runs] == ["finished", "finished"]


def test_a_capped_or_cancelled_run_gives_its_reason_on_its_question(server, client, library):
    capped = library.submit(RAIN, "gpt-5", max_cost=0)
    library.resume()
    assert library.run(capped.id).status == "failed"
    assert re.search(
        "gave no answer.*cap.*Try again", words(client.get(f"/forecasts/{capped.question_ids[0]}"))
    )
    stopped = library.submit("Will it snow?", "m")
    assert "not over yet" in words(client.get(f"/runs/{stopped.id}/again"), 409)
    library.cancel(stopped.id)
    assert "was cancelled. Try again" in words(client.get(f"/forecasts/{stopped.question_ids[0]}"))


def test_a_later_background_is_shown_with_whoever_had_it(server, client, library):
    key = asked(library, {"prompt": RAIN, "background": "It is dry."}, "m")
    assert library.show(key).later_backgrounds == []
    asked(library, {"prompt": RAIN, "background": "A storm is near."}, "n")
    [later] = library.show(key).later_backgrounds
    assert (later.text, later.forecasters) == ("A storm is near.", ["n"])
    shown = words(client.get(f"/forecasts/{key}"))
    assert "It is dry." in shown and "A storm is near. Given to n." in shown


def test_a_question_on_record_can_be_given_to_research(team, client, library):
    page = f"/forecasts/{asked(library)}"
    assert "<option>research</option>" in client.get(page).text
    offer = client.get(f"{page}/ask?forecaster=research")
    assert "Cost cap" in words(client.post(offer.url, data=hidden(offer) | {"max_cost": "-1"}), 400)
    words(client.post(offer.url, data=hidden(offer)))
    assert library.resume().questions[0].research
    assert "<option>research</option>" not in client.get(page).text


def test_commands_say_what_the_pages_do(server, cli):
    cli.json("ask", RAIN, "-f", "m", "--background", "It is dry.")
    key = cli.json("ask", RAIN, "-f", "n", "--background", "A storm is near.")["questions"][0]["id"]
    assert all(text in cli("show", key).text for text in ("It is dry.", "for n: A storm is near."))
    cli("resolve", key, "yes")
    assert "corrected: no (it was yes)" in cli("resolve", key, "no").text
    server.respond = lambda request: Raw(401, "bad key")
    failed = cli.json("ask", "Will it snow?", "-f", "m", code=1)
    shown = cli("runs", failed["run_ids"][0]).text
    assert failed["status"] == "failed" and "is failed" in shown and "resume" not in shown
