"""The week's budget, when calls are lost or cost more than was set aside."""

import time

import pytest
from live_arena import ONE_MODEL, at, configure, listed
from model_server import HANG_UP, Raw, chat_completion
from paper_venue import HOLD

pytestmark = pytest.mark.slow


def decide(library):
    return library.arena.run_decisions(execute=True, force=True)


def test_a_timeout_is_reserved_and_not_spent_and_its_advice_works(oddsmith, cli, world):
    budget, hasty = "budget = 0.11", f"{ONE_MODEL}\n[arena.rules]\ntimeout = 0.2"
    configure(budget, hasty)  # two calls may cost about 0.10, and the first 0.034
    world.replies["acme/one"] = lambda request: time.sleep(0.6) or HOLD
    ran = decide(library := oddsmith())
    assert "Raise timeout under [providers.openrouter]" in ran.error
    status, total = library.arena.status(), library.arena.admin.costs().total
    assert (total.calls, status.spent, total.cost) == (1, 0, 0)
    assert status.reserved == pytest.approx(total.reserved) == pytest.approx(0.034, abs=0.002)
    assert ran.budget_left == pytest.approx(0.11 - status.reserved)
    assert "Reserved: $0.03" in cli("arena", "status").text
    assert "and up to $0.03" in cli("arena", "costs").text
    configure(budget, f"{hasty}\n[providers.openrouter]\ntimeout = 30")
    assert decide(oddsmith()).counts["decided"] == 1


def test_the_known_call_of_a_decision_counts_as_spent(oddsmith, world):
    replies = iter(["No JSON here.", HANG_UP])
    world.replies["acme/one"] = lambda request: next(replies)
    decide(library := oddsmith())
    status = library.arena.status()
    assert (status.spent, 0.03 < status.reserved < 0.04) == (pytest.approx(0.00014), True)


def test_lost_calls_never_take_more_than_the_budget(oddsmith, world):
    configure("budget = 0.11")
    world.replies["acme/one"], library = HANG_UP, oddsmith()
    for _ in range(4):
        ran = decide(library)
    assert (len(world.chats), library.arena.status().reserved <= 0.11) == (3, True)
    assert "is reserved" in ran.error and "Raise budget" in ran.error


def test_one_run_does_not_lose_the_budget_on_a_model_in_cohort_after_cohort(oddsmith, world):
    configure("budget = 0.11")
    library = oddsmith()
    for week in range(3):
        with at(7 * week):
            library.arena.start_cohort(force=True)
    world.replies["acme/one"] = HANG_UP
    with at(14):
        decide(library)
        assert len(world.chats) == 1
        world.replies.clear()
        assert decide(library).counts["decided"] == 3


def test_a_reply_that_is_cut_off_names_the_setting_that_cohorts_read(oddsmith, world):
    world.replies["acme/one"] = chat_completion("", stop="length")
    assert "max_tokens under [arena.rules]" in decide(oddsmith()).error


def test_a_504_is_reserved_and_not_free(oddsmith, world):
    world.replies["acme/one"] = Raw(504, "Gateway Timeout")
    decide(library := oddsmith())
    status = library.arena.status()
    assert (status.spent, status.reserved) == (0, pytest.approx(0.034, abs=0.002))


@pytest.mark.parametrize(("text", "budget", "calls"), [(HOLD, 1, 2), ("No JSON.", 0.5, 1)])
def test_grok_goes_first_and_then_reserves_its_dearest_call(oddsmith, world, text, budget, calls):
    families = (f'[arena.families.{name}]\nrelease = "x-ai/grok-4"\n' for name in "abcd")
    configure(f"budget = {budget}", "".join(families))  # its limits say 0.10 a decision
    world.catalog = [listed("x-ai/grok-4")]
    world.replies["x-ai/grok-4"] = chat_completion(text, output_tokens=150_000)  # 0.30
    decide(library := oddsmith())
    assert (len(world.chats), library.arena.status().spent <= budget) == (calls, True)
