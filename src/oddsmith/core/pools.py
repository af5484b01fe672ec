"""Ways to combine and compare answers of any type, slot by slot."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from statistics import NormalDist, fmean, median

from oddsmith.core.question import Answer, Question

#: A panel whose answers lie further apart than this, in probability, disagrees.
DISAGREEMENT = 0.20
FEWEST_TO_TRIM = 5
_LOGIT_CLIP = 1e-4


def mean_pool(
    question: Question, answers: Sequence[Answer], weights: Sequence[float] | None = None
) -> Answer:
    return _by_slot(question, answers, lambda values: fmean(values, weights))


def median_pool(question: Question, answers: Sequence[Answer]) -> Answer:
    return _by_slot(question, answers, median)


def trimmed_pool(question: Question, answers: Sequence[Answer]) -> Answer:
    """The mean without the highest and the lowest."""
    return _by_slot(question, answers, lambda values: fmean(sorted(values)[1:-1]))


def logit_pool(question: Question, answers: Sequence[Answer]) -> Answer:
    """The mean of the log-odds. Only for answers made of probabilities."""

    def pooled(values: list[float]) -> float:
        clipped = (min(max(value, _LOGIT_CLIP), 1 - _LOGIT_CLIP) for value in values)
        return 1 / (1 + math.exp(-fmean(math.log(p / (1 - p)) for p in clipped)))

    return _by_slot(question, answers, pooled)


def bounded(question: Question, candidate: Answer, answers: Sequence[Answer]) -> Answer:
    """The candidate, pulled back inside the range of the answers."""
    return _by_slot(
        question, [candidate, *answers], lambda v: min(max(v[0], min(v[1:])), max(v[1:]))
    )


def spread(question: Question, answers: Sequence[Answer]) -> float:
    """The widest gap between two answers, in probability.

    For quantiles it is the chance that the pool, taken as normal, gives to the stretch between
    the lowest median and the highest.
    """
    columns = _columns(question, answers)
    chances = [columns[slot.key] for slot in question.slots() if slot.notation == "probability"]
    gaps = [max(column) - min(column) for column in chances]
    if question.metric == "wis":
        low, high = min(columns["p50"]), max(columns["p50"])
        width = median(columns["p90"]) - median(columns["p10"])
        pool = NormalDist(median(columns["p50"]), width / (2 * NormalDist().inv_cdf(0.9)))
        gaps.append(pool.cdf(high) - pool.cdf(low) if pool.stdev else float(high > low))
    return round(max(gaps), 12)


def change(question: Question, before: Answer, after: Answer) -> dict[str, float]:
    """How far each slot moved; dates in days."""
    columns = _columns(question, [before, after])
    return {key: round(new - old, 12) for key, (old, new) in columns.items()}


def _by_slot(
    question: Question, answers: Sequence[Answer], combine: Callable[[list[float]], float]
) -> Answer:
    dates = {slot.key for slot in question.slots() if slot.notation == "date"}
    values = {key: combine(column) for key, column in _columns(question, answers).items()}
    days = {key: date.fromordinal(round(values[key])) for key in dates}
    return question.assemble(values | days, [])


def _columns(question: Question, answers: Sequence[Answer]) -> dict[str, list[float]]:
    stated = [question.values(answer) for answer in answers]
    return {
        slot.key: [
            date.fromisoformat(s[slot.key]).toordinal() if slot.notation == "date" else s[slot.key]
            for s in stated
        ]
        for slot in question.slots()
    }
