"""A language model on the panel: it sees the question alone, and is asked at most twice."""

from typing import Self

from oddsmith.core.base import printable
from oddsmith.core.brief import Brief, Judgement
from oddsmith.core.calls import Message, ModelChoice, Prompt, Reply
from oddsmith.core.errors import BadInput, UnusableAnswer, located
from oddsmith.core.question import Question
from oddsmith.core.records import Identity, Track
from oddsmith.forecasters.base import Desk, DurableForecaster
from oddsmith.forecasters.prompts import (
    COPIED,
    DEFAULT_PROMPT,
    FORMAT_VERSION,
    checked_prompt,
    fill_prompt,
    is_example,
    reply_schema,
)
from oddsmith.forecasters.replies import LONGEST_REPLY, final_text, read_reply

#: How much of an unusable reply is shown back, since the model's context is paid for.
_LONGEST_ECHO = 2_000


class ModelForecaster(DurableForecaster):
    def __init__(
        self,
        name: str,
        model: ModelChoice,
        prompt: str = DEFAULT_PROMPT,
        track: Track = "autonomous",
    ) -> None:
        self.model = model
        with located(f"the prompt of {name}"):
            self.prompt = checked_prompt(prompt)
        config = {
            "model": model.model_dump(exclude_none=True),
            "prompt": self.prompt,
            "format": FORMAT_VERSION,
        }
        self.identity = Identity.checked(
            {"name": name, "kind": "model", "track": track, "config": config}
        )

    @classmethod
    def from_identity(cls, identity: Identity) -> Self:
        """The same forecaster again, as when a run is resumed."""
        config = identity.config
        if identity.kind != "model" or config.get("format") != FORMAT_VERSION:
            raise BadInput(
                f"{identity.name} cannot be asked as it was set up: it is not a model, or another "
                "version of Oddsmith worded its prompt. Ask again to start a new run."
            )
        return cls(
            identity.name, ModelChoice.checked(config["model"]), config["prompt"], identity.track
        )

    def with_price(self) -> Self:
        return type(self)(
            f"{self.identity.name[:190]}/assisted", self.model, self.prompt, "assisted"
        )

    def expected_calls(self, brief: Brief) -> list[tuple[ModelChoice, Prompt]]:
        return [(self.model, self._opening(brief))]

    async def judge(self, brief: Brief, desk: Desk) -> Judgement:
        judgement = await self._judge(brief, desk)
        if judgement.answer and is_example(brief, judgement.answer):
            return judgement.model_copy(update={"repairs": (*judgement.repairs, COPIED)})
        return judgement

    async def _judge(self, brief: Brief, desk: Desk) -> Judgement:
        prompt = self._opening(brief)
        reply = await desk.call(self.model, prompt)
        first = _judgement(brief.question, reply)
        if first.error is None or reply.fault not in (None, "unusable"):
            return first
        reply = await desk.call(self.model, asking_again(prompt, reply.text, first.error))
        second = _judgement(brief.question, reply)
        if second.error is not None:
            return second.model_copy(update={"raw": second.raw or first.raw})
        repairs = (f"asked again, because of the first reply: {first.error}", *second.repairs)
        return second.model_copy(update={"repairs": repairs})

    def _opening(self, brief: Brief) -> Prompt:
        message = Message(role="user", text=fill_prompt(self.prompt, brief))
        return Prompt(messages=(message,), reply_schema=reply_schema(brief.question))


def _judgement(question: Question, reply: Reply) -> Judgement:
    detail = {"served_by": reply.served_by} if reply.served_by else {}
    if reply.fault or reply.error:  # even if the text reads well: 0.3 may be a cut-off 0.35
        error = reply.error or f"the call failed ({reply.fault})"
    else:
        try:
            return read_reply(question, reply.text).model_copy(update={"detail": detail})
        except UnusableAnswer as unusable:
            error = str(unusable)
    return Judgement(error=error, raw=printable(reply.text[:LONGEST_REPLY]) or None, detail=detail)


def asking_again(prompt: Prompt, earlier: str, problem: str) -> Prompt:
    # Providers refuse a turn with no text.
    echo = printable(final_text(earlier)[-_LONGEST_ECHO:]).strip() or "(no answer)"
    request = (
        f"That reply could not be used: {problem.rstrip('.')}. "
        "Answer again, briefly, with only the JSON object described above."
    )
    turns = (Message(role="assistant", text=echo), Message(role="user", text=request))
    return prompt.model_copy(update={"messages": prompt.messages + turns})
