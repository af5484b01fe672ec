import pytest

from oddsmith import BadInput

OPTED = {"calibrationGuardVariant": "topical_regex_experimental_v1"}
GUARDS = {"deadlines": {"pattern": "launch|OPEN", "shift": -0.1}}


def test_a_topic_guard_applies_only_where_asked_for_and_is_scored_apart(oddsmith):
    library = oddsmith(topic_guards=GUARDS)
    requests = [{"prompt": "Will it open?"} | OPTED, {"prompt": "Will it rain?"} | OPTED]
    for _ in range(2):
        guarded, unmatched, plain = library.ask([*requests, "Will it launch?"], "coin").questions
        [moved] = guarded.calibrated
    assert (unmatched.calibrated, plain.calibrated) == ([], [])
    assert (moved.answer, moved.track) == ({"probability": 0.4}, "experimental")
    assert guarded.forecasts[0].answer == {"probability": 0.5}
    library.resolve(guarded.id, "no")
    assert library.compare("coin/topic:deadlines", "coin").delta == pytest.approx(0.16 - 0.25)


def test_opting_in_without_a_guard_says_so(oddsmith):
    asked = oddsmith().ask({"prompt": "Will it open?"} | OPTED, "coin")
    assert "[topic_guards.NAME]" in " ".join(asked.notes)


@pytest.mark.parametrize("guard", [{"pattern": "(", "shift": 0}, {"pattern": "a", "shift": 5}])
def test_a_bad_guard_is_named(oddsmith, guard):
    with pytest.raises(BadInput, match=r"topic_guards\.mine"):
        oddsmith(topic_guards={"mine": guard})
