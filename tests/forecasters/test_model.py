import asyncio

import pytest

from oddsmith.core.brief import Brief
from oddsmith.core.calls import ModelChoice, Reply
from oddsmith.core.errors import BadInput
from oddsmith.core.request import Request
from oddsmith.forecasters.model import ModelForecaster

MODEL = ModelChoice(provider="openai", name="small")
QUESTION = Request.parse({"prompt": "Will the tunnel open?"}).question
BRIEF = Brief(question_id="q", question=QUESTION, as_of="2027-01-01")
GOOD = '{"reason": "It is late.", "probability": 0.2}'
CUT_OFF = {"fault": "unusable", "error": "it stopped at the limit of 4096 tokens"}


class ScriptedDesk:
    def __init__(self, replies):
        self.replies = [Reply(text=r) if isinstance(r, str) else r for r in replies]
        self.calls = []

    async def call(self, model, prompt):
        self.calls.append((model, prompt))
        return self.replies[len(self.calls) - 1]


def judged(*replies):
    """The judgement and the prompts sent, after exactly these replies were asked for."""
    desk = ScriptedDesk(replies)
    judgement = asyncio.run(ModelForecaster("small", MODEL).judge(BRIEF, desk))
    assert len(desk.calls) == len(replies)
    return judgement, [prompt for _, prompt in desk.calls]


def test_a_usable_reply_takes_the_one_call_that_was_expected():
    judgement, [prompt] = judged(Reply(text=GOOD, served_by="small-2027"))
    assert (judgement.answer, judgement.rationale) == ({"probability": 0.2}, "It is late.")
    assert (judgement.raw, judgement.repairs) == (GOOD, ())
    assert judgement.detail == {"served_by": "small-2027"}
    assert ModelForecaster("small", MODEL).expected_calls(BRIEF) == [(MODEL, prompt)]
    assert prompt.reply_schema["required"] == ["reason", "probability"]


@pytest.mark.parametrize(
    ("first", "cause"),
    [
        ("With 12 days left, I say 60-70%", "not a single value"),
        ('{"probability": 70}', "write 70%"),
        ('{"probability": NaN}', "not a probability"),
        ("<think>Perhaps 0.9", "no answer"),
        (Reply(**CUT_OFF), "4096 tokens"),
        (Reply(text="Probability: 0.3", **CUT_OFF), "4096 tokens"),
    ],
)
def test_an_unusable_reply_is_asked_again_with_its_cause(first, cause):
    judgement, (opening, again) = judged(first, GOOD)
    assert judgement.answer == {"probability": 0.2}
    assert cause in judgement.repairs[0]
    asked, echo, request = again.messages
    assert (asked,) == opening.messages
    assert echo.role == "assistant" and echo.text.strip()
    assert request.role == "user" and cause in request.text
    assert again.reply_schema == opening.reply_schema


@pytest.mark.parametrize(
    ("replies", "cause", "raw"),
    [
        (["Who knows?", "Maybe\x1b."], "no value", "Maybe."),
        (["Who knows?", Reply(**CUT_OFF)], "4096 tokens", "Who knows?"),
        ([Reply(**CUT_OFF)] * 2, "4096 tokens", None),
        ([Reply(text="0.3", **CUT_OFF)] * 2, "4096 tokens", "0.3"),
        (["Who knows?", Reply(fault="transient", error="timed out")], "timed out", "Who knows?"),
        ([Reply(fault="permanent", error="no such model")], "no such model", None),
        ([Reply(fault="transient")], "transient", None),
    ],
)
def test_a_failure_keeps_its_cause_and_raw_text_and_has_no_answer(replies, cause, raw):
    judgement, _ = judged(*replies)
    assert (judgement.answer, judgement.raw) == (None, raw)
    assert cause in judgement.error


def test_little_of_a_long_reply_and_none_of_its_reasoning_is_sent_back():
    _, (_, again) = judged("<think>secret</think>" + "word " * 10_000, GOOD)
    assert len(again.messages[1].text) <= 2_000
    _, (_, again) = judged("<think>secret</think>Who knows?", GOOD)
    assert again.messages[1].text == "Who knows?"


def test_the_same_replies_lead_to_the_same_calls():
    assert judged("Who knows?", GOOD) == judged("Who knows?", GOOD)


def test_whatever_shapes_the_answers_makes_a_new_identity():
    changes = [{"name": "large"}, {"temperature": 0.0}, {"effort": "high"}, {"max_tokens": 99}]
    forecasters = [
        ModelForecaster("small", MODEL),
        ModelForecaster("small", MODEL, "Be bold. $question"),
        ModelForecaster("small", MODEL, "Be wary. $question"),
        *(ModelForecaster("small", MODEL.model_copy(update=change)) for change in changes),
    ]
    assert len({forecaster.identity.id for forecaster in forecasters}) == len(forecasters)
    assert ModelForecaster("small", MODEL).identity.id == forecasters[0].identity.id


def test_a_forecaster_is_rebuilt_from_its_identity():
    original = ModelForecaster("small", MODEL, "Be bold, for $$5. $question")
    rebuilt = ModelForecaster.from_identity(original.identity)
    assert rebuilt.identity.id == original.identity.id
    assert rebuilt.expected_calls(BRIEF) == original.expected_calls(BRIEF)


def test_a_prompt_worded_by_another_version_is_not_resumed():
    identity = ModelForecaster("small", MODEL).identity
    older = identity.model_copy(update={"config": identity.config | {"format": 0}})
    with pytest.raises(BadInput, match="another version"):
        ModelForecaster.from_identity(older)
