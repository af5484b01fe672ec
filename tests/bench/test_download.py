"""`bench fetch` against a loopback stand-in for GitHub."""

import hashlib
from datetime import date

import pytest
from bench_world import BenchWorld
from model_server import HANG_UP, Raw
from web_server import WebServer

DUE = date(2025, 10, 26)
OUTCOMES = "2025-10-26_resolution_set.json"
FOLDERS = {
    "datasets/question_sets": "question_sets",
    "datasets/resolution_sets": "resolution_sets",
    "leaderboards/csv": "leaderboards",
}


class Repository(WebServer):
    def __init__(self, world):
        super().__init__({"/repo/commits": [{"sha": "c0ffee"}]})
        self.world = world

    def publish(self):
        for remote, local in FOLDERS.items():
            entries = [{"name": "old", "type": "dir", "sha": "0", "size": 0, "download_url": None}]
            for path in sorted((self.world.folder / local).iterdir()):
                content = path.read_bytes()
                self.routes[f"/raw/{path.name}"] = Raw(200, content)
                entries.append(
                    {
                        "name": path.name,
                        "type": "file",
                        "sha": hashlib.sha1(
                            f"blob {len(content)}\0".encode() + content
                        ).hexdigest(),
                        "size": len(content),
                        "download_url": f"{self.url}/raw/{path.name}",
                    }
                )
            self.routes[f"/repo/contents/{remote}"] = entries
        self.requests.clear()

    @property
    def downloads(self):
        return [r.path.removeprefix("/raw/") for r in self.requests if r.path.startswith("/raw/")]


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    world = BenchWorld(tmp_path / "data")
    world.leaderboard()
    (world.folder / "question_sets" / "latest-llm.json").write_text("2025-11-09-llm.json")
    with Repository(world) as server:
        server.publish()
        monkeypatch.setenv("FORECASTBENCH_BASE_URL", f"{server.url}/repo")
        yield server


@pytest.mark.slow
def test_only_what_changed_is_downloaded(cli, repository):
    got = cli.json("bench", "fetch")
    assert (got["downloaded"], got["questions"], got["resolutions"]) == (5, 26, 42)
    assert [r.query.get("ref") for r in repository.requests[1:4]] == ["c0ffee"] * 3

    row = repository.world.resolutions[DUE][0]
    for _ in range(2):  # the latest commit stands, even where it is as an earlier one was
        row["resolved_to"] = 1 - row["resolved_to"]
        repository.world.write()
        repository.publish()
        got = cli.json("bench", "fetch")
        assert (repository.downloads, got["corrected"], got["unchanged"]) == ([OUTCOMES], 1, 4)


BAD_DOWNLOADS = [
    (lambda good: Raw(200, good[:900]), "is cut off"),
    (lambda good: Raw(200, good[:900], {"Content-Length": str(len(good))}), "is cut off"),
    (lambda good: Raw(200, "<html>Sign in to the network</html>"), "is an HTML page"),
    (lambda good: Raw(502, "<html>Bad</html>"), "was answered with HTTP 502 and an HTML"),
    (lambda good: Raw(200, "version https://git-lfs.github.com/spec/v1\n"), "is a Git LFS"),
    (lambda good: Raw(200, good.replace(b"1.0", b"0.0")), "does not match"),
]


@pytest.mark.slow
def test_a_bad_download_replaces_nothing_and_the_next_try_resumes(cli, repository, home):
    cli.json("bench", "fetch")
    cached = home / "forecastbench" / "datasets" / "resolution_sets" / OUTCOMES
    for reply, named in BAD_DOWNLOADS:
        before = cached.read_bytes()
        repository.world.resolutions[DUE].pop()
        repository.world.write()
        repository.world.leaderboard(models=[len(repository.world.resolutions[DUE])])
        repository.publish()
        repository.routes[f"/raw/{OUTCOMES}"] = reply(repository.routes[f"/raw/{OUTCOMES}"].body)

        failed = cli.json("bench", "fetch", code=1)
        assert f"{OUTCOMES}: {named}" in failed["error"]
        assert (failed["annulled"], failed["leaderboards"], cached.read_bytes()) == (0, 1, before)

        repository.publish()
        assert cli.json("bench", "fetch")["annulled"] == 1
        assert repository.downloads == [OUTCOMES]


@pytest.mark.slow
def test_a_damaged_cache_is_mended(cli, repository, home):
    cli.json("bench", "fetch")
    (home / "forecastbench" / "datasets" / "resolution_sets" / OUTCOMES).write_text("{")
    got = cli.json("bench", "fetch")
    assert (got["downloaded"], got["unchanged"]) == (1, 5)


def test_it_gives_up_after_three_failures_in_a_row(cli, repository):
    repository.routes |= {route: HANG_UP for route in repository.routes if "/raw/" in route}
    assert len(cli.json("bench", "fetch", code=1)["problems"]) == 5
    assert len(repository.downloads) == 3


BAD_LISTINGS = [
    (Raw(403, {"message": "..."}, {"x-ratelimit-remaining": "0"}), "rate limit is spent"),
    ("<html>Sign in</html>", "is an HTML page"),
    ({"hello": 1}, "not what GitHub sends"),
    (HANG_UP, "could not be downloaded"),
]


@pytest.mark.slow
def test_a_failed_listing_names_the_way_round(cli, repository):
    for reply, named in BAD_LISTINGS:
        repository.routes["/repo/commits"] = reply
        error = cli.json("bench", "fetch", code=1)["error"]
        assert named in error and "--from DIR" in error
