import pytest

from oddsmith.demo.arena import COHORTS, SCRIPT, play_arena


@pytest.mark.slow
def test_the_demos_arena_has_something_for_every_page_and_says_what_it_is(oddsmith, server):
    library = oddsmith()
    play_arena(library._settings, library._ledger, 0)
    board = library.arena.leaderboard(venue="demo")
    assert (board.venue.kind, len(board.cohorts)) == ("simulated", COHORTS)
    assert all("offline" in row.label for row in board.leaderboard if row.kind != "baseline")
    script = library.arena.agent(board.cohorts[-1].id, SCRIPT)
    assert script.open_positions
    assert {"won", "lost"} & {held.ended for held in script.closed_positions}
    [attempt] = library.arena.decision(script.decisions[0].id).attempts
    assert ("Your positions" in attempt.messages[0].text, "no model" in attempt.text) == (
        True,
        True,
    )
    assert not any(made.error for made in library.arena.decisions(venue="demo", limit=50).decisions)
    assert library.arena.curves("ALL", venue="demo").release_changes
    assert all(question.simulated for question in library._ledger.questions())
    assert (library.arena.leaderboard().leaderboard, server.requests) == ([], [])
