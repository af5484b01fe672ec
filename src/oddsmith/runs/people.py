"""A person's own forecasts, which are ranked beside the models'."""

from oddsmith.core.errors import BadInput, Refused, located
from oddsmith.core.question import Question
from oddsmith.core.records import Forecast, Identity
from oddsmith.core.times import now
from oddsmith.core.views import ForecastView
from oddsmith.forecasters.registry import BUILT_IN
from oddsmith.forecasters.replies import read_reply
from oddsmith.ledger import Ledger, listing
from oddsmith.runs.plans import LIVE


def record(
    ledger: Ledger, question: Question, stated: str, name: str, reason: str, update: bool
) -> ForecastView:
    with located("name"):
        person = Identity.checked({"name": name, "kind": "person"})
    if person.name in BUILT_IN:
        raise BadInput(f"{person.name} is a built-in forecaster. Choose another name.")
    with located(f"this {question.type} question takes an answer like {example(question)}"):
        judgement = read_reply(question, stated)
    earlier = [f for f in ledger.forecasts([question.id]) if f.forecaster_id == person.id]
    if earlier and not update:
        if earlier[-1].answer == judgement.answer:
            return ForecastView.of(person, earlier[-1])
        raise Refused(
            f"{person.name} has answered this already, and that stays on record. "
            "Use --update to add a later forecast after it."
        )
    forecast = Forecast(
        answer=judgement.answer,
        repairs=judgement.repairs,
        rationale=reason,
        question_id=question.id,
        forecaster_id=person.id,
        contest=LIVE,
        snapshot=len(earlier),
        mode="live",
        as_of=now(),
        cost=0.0,
    )
    ledger.append([*listing([question]), person, forecast])
    return ForecastView.of(person, forecast)


def example(question: Question) -> str:
    values = question.values(question.improvise(lambda: 0.4, now().date()))
    shown = {key: f"{v:.2g}" if isinstance(v, float) else v for key, v in values.items()}
    return '"' + ", ".join(f"{key}: {value}" for key, value in shown.items()) + '"'
