"""Reading never writes: every method of the library that reads, and every GET route."""

import inspect
import io
import re
from operator import attrgetter
from pathlib import Path

import pytest
from bench_world import BenchWorld
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from live_app import inner_app
from model_server import ANSWER, Raw
from scripted_team import Team, evidence_folder
from starlette.routing import Mount

from oddsmith import OddsmithError
from oddsmith.demo import open_town
from oddsmith.ledger import schema
from oddsmith.web.app import create_app

pytestmark = pytest.mark.slow

PASSWORD = "dummy admin password"

#: By façade. A method that is not here must be read below, so a new one has to be placed.
WRITING = {
    "": "ask submit submit_update working resume cancel record resolve confirm resolve_file "
    "resolve_automatically import_file restore move close",
    "arena": "run_job sync_markets start_cohort check_resolutions take_snapshots "
    "check_model_lineup backup replay",
    "arena.admin": "note_login archive restore cancel_market approve dismiss add_release "
    "add_lineup make_default rollover",
    "bench": "fetch import_files run",
    "lab": "review calibrate promote_candidate roll_back review_guard propose_guard replay_guard "
    "suite decide propose batch_report",
    "tokens": "create revoke",
}
#: The town has no live cohort or proposal, and these are given no file.
NOTHING_TO_READ = ["arena.admin.export", "arena.admin.exported", "bench.validate", "lab.proposal"]
QUERIES = ["venue", "", "forecaster", "a b", "round source id"]


@pytest.fixture
def world(oddsmith, server, home, tmp_path, monkeypatch):
    """The demo's town, a benchmark round, research, and runs that later answers could add to."""
    home.mkdir()
    monkeypatch.setenv("ADMIN_PASSWORD", PASSWORD)
    open_town(home, 0).close()
    library = oddsmith(home=home / "demo-0-app")
    library.bench.fetch(BenchWorld(tmp_path / "bench", rounds=1, markets=4, datasets=1).folder)
    library.bench.run(["parrot", "drunk"], [day := str(library.bench.rounds().rounds[0].due)])
    server.respond = Team()
    asking = {"prompt": "Will the tunnel open?", "evidence": evidence_folder()}
    [researched] = library.ask(asking, "research:m").questions
    server.respond = lambda request: Raw(400) if request.model == "c" else ANSWER
    [run] = library.ask("Will it rain?", ["a", "b", "c", "blend:a+c"]).run_ids
    server.respond = lambda request: ANSWER
    library.ask("Will it rain?", "c")
    decision = library.arena.decisions(venue="demo").decisions[0]
    Path("cases.jsonl").write_text('{"id": "a", "prompt": "Will it hail?"}')
    Path("outcomes.jsonl").write_text('{"id": "a", "outcome": "yes"}')
    library.lab.batch_run("cases.jsonl", "parrot", execute=True)
    benchmark = library.lab.benchmarks().benchmarks[0].id
    row = library.bench.questions().questions[0]
    return library, {
        **dict.fromkeys(["question_id", "question_ids", "reference"], researched.id),
        **dict.fromkeys(["run_id", "task_id"], run),
        **dict.fromkeys(["request", "requests"], "Will it snow?"),
        **dict.fromkeys(["cohort", "cohort_id"], decision.cohort_id),
        **dict.fromkeys(["forecaster", "a"], "parrot"),
        "b": "drunk",
        "venue": "demo",
        "family": decision.family_slug,
        "decision_id": decision.id,
        "market_id": library.arena.markets(venue="demo").markets[0].id,
        "artifact_id": f"{run}-output",
        **dict.fromkeys(["benchmark", "benchmark_id"], benchmark),
        "batch_id": "cases",
        "input": "cases.jsonl",
        "lab.batch_resolve": {"input": "outcomes.jsonl"},
        "lab.export": {"path": "all.duckdb"},
        "arena.show": {"reference": decision.id},
        "suite": library.lab.suites().suites[0].name,
        "round": day,
        "rounds": [day],
        "source": row.source,
        **dict.fromkeys(["id", "external_id"], row.external_id),
        "forecasters": ["parrot"],
        "out": io.StringIO(),
    }


def state(library):
    tables = (schema.head, schema.runs)
    return [library._ledger.select(table.select()) for table in tables]


def methods(library):
    for path, writing in WRITING.items():
        facade = attrgetter(path)(library) if path else library
        names = {name for name, _ in inspect.getmembers(type(facade), inspect.isfunction)}
        assert names >= set(writing.split())
        for name in sorted(names - set(writing.split())):
            if not name.startswith("_"):
                yield f"{path}.{name}", getattr(facade, name)


def test_no_reading_changes_the_digest(world, server):
    library, given = world
    before, calls, refused = state(library), len(server.requests), set()
    for name, method in methods(library):
        wanted = inspect.signature(method).parameters.values()
        required = (p.name for p in wanted if p.default is p.empty or p.name == "venue")
        needed = {parameter: given.get(parameter, "x") for parameter in required}
        try:
            method(**needed | given.get(name, {}))
        except OddsmithError:
            refused.add(name)
        assert state(library) == before, name
    assert sorted(refused) == NOTHING_TO_READ

    client, refused = TestClient(app := create_app(library), "http://127.0.0.1"), set()
    assert client.post("/api/admin/login", json={"password": PASSWORD}).is_success
    for route in iter_route_contexts(inner_app(app).routes):
        if isinstance(route.original_route, Mount) or "GET" not in route.methods:
            continue
        path = re.sub(r"{(\w+).*?}", lambda found: given.get(found[1], "x"), route.path)
        queries = [{key: given[key] for key in keys.split()} for keys in QUERIES]
        if not any(client.get(path, params=q).is_success for q in [*queries, {"format": "csv"}]):
            refused.add(route.path)
        assert state(library) == before, path
    assert refused == {"/api/admin/export/{name}"}
    assert len(server.requests) == calls
