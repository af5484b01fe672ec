"""Answers drawn to suit their type, as plotly figures."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from html import escape
from itertools import pairwise
from statistics import NormalDist, harmonic_mean
from typing import Any, NamedTuple

from oddsmith.core.kinds.conditional import CONDITION, GIVEN, GIVEN_NOT
from oddsmith.core.kinds.dated import NEVER
from oddsmith.core.kinds.thresholded import ThresholdedQuestion
from oddsmith.core.notation import describe_outcome, figure, percent
from oddsmith.core.question import Answer, Outcome, Question
from oddsmith.core.rules import QUANTILES

Json = dict[str, Any]

_NORMAL = NormalDist()
_SCORES = [_NORMAL.inv_cdf(level) for level in QUANTILES.values()]
_SLOTS = {
    "probability": "Chance of yes",
    GIVEN: "Yes, if met",
    GIVEN_NOT: "Yes, if not met",
    CONDITION: "Condition is met",
    **{key: f"{key[1:]}th percentile" for key in QUANTILES},
    "never_probability": "Chance of never",
}
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star")
_CHANCE = {"range": [-0.03, 1.03], "tickformat": ".0%", "tickvals": [0, 0.25, 0.5, 0.75, 1]}
_LONGEST_LABEL = 22
_MOST_BARS = 12


class Line(NamedTuple):
    """Somebody's answer, and for a binary question all their dated probabilities."""

    name: str
    answer: Answer
    history: Sequence[tuple[datetime, float]] = ()
    #: A forecast stands until the next. A price says nothing of later days.
    stands: bool = True


class Chart(NamedTuple):
    spec: Json
    caption: str
    height: int = 260


def key_figures(question: Question, answer: Answer) -> list[tuple[str, str]]:
    """The few numbers that sum an answer up, the chief one first."""
    if question.type in ("numeric", "date"):
        is_date = question.type == "date"
        show: Callable[[Any], str] = _day if is_date else figure
        middle = f"Median, in {question.unit}" if question.unit else "Median"
        span = f"{show(answer['p10'])} to {show(answer['p90'])}"
        never = [("Never", percent(answer["never_probability"]))] if is_date else []
        return [(middle, show(answer["p50"])), ("80% range", span), *never]
    chances = _chances(question, answer)
    return [(slot_name(question, key), percent(chances[key])) for key in list(chances)[:3]]


def answer_chart(
    question: Question, lines: list[Line], outcome: Outcome | None, until: datetime
) -> Chart:
    """The first line is the headline, and the others are drawn beside it."""
    if isinstance(question, ThresholdedQuestion):
        return _curve(question, lines, outcome)
    if question.type == "numeric" and all(_is_spread(line.answer) for line in lines):
        return _density(question, lines, outcome)
    if question.type in ("numeric", "date"):
        return _ranges(question, lines, outcome)
    if question.type != "binary":
        return _bars(question, lines, outcome)
    if any(len(line.history) > 1 for line in lines) and all(line.history for line in lines):
        return _over_time(lines, outcome, until)
    return _gauge(lines, outcome)


def spread_chart(
    question: Question, lines: list[Line], pooled: Answer | None, outcome: Outcome | None
) -> Chart:
    """A row for each forecaster, to show how far apart they are."""
    if question.type in ("numeric", "date"):
        return _ranges(question, lines, outcome, is_panel=True)
    keys = list(_chances(question, pooled or lines[0].answer))[: len(_SYMBOLS)]
    stated = [question.values(line.answer) for line in lines]
    data = [
        _dots(
            slot_name(question, key), [values[key] for values in stated], range(len(lines)), index
        )
        for index, key in enumerate(keys)
    ]
    layout = {"xaxis": _CHANCE, "yaxis": _rows([line.name for line in lines]) | {"showgrid": True}}
    layout |= {"shapes": []} if not pooled else {"shapes": _guides(question, pooled, keys)}
    caption = "Each one's probability." + " Dotted lines are the answer above." * bool(pooled)
    height = 60 + 34 * len(lines) + 30 * (len(keys) > 1)
    return Chart({"data": data, "layout": layout | {"showlegend": len(keys) > 1}}, caption, height)


def _gauge(lines: list[Line], outcome: Outcome | None) -> Chart:
    chances = [line.answer["probability"] for line in lines]
    colours = [_colour(index) for index in range(len(lines))]
    layout = {"yaxis": _rows([line.name for line in lines]), "showlegend": False}
    marked = {} if outcome is None else _outcome_at(int(outcome is True), describe_outcome(outcome))
    spec = _filled(chances, colours, layout | marked)
    return Chart(spec, "The chance of yes.", 48 + 40 * len(lines) + 20 * bool(marked))


def _over_time(lines: list[Line], outcome: Outcome | None, until: datetime) -> Chart:
    end = max(until, *(line.history[-1][0] for line in lines))
    data = []
    for index, line in enumerate(lines):
        points = [*line.history, (end, line.history[-1][1])] if line.stands else line.history
        trace = _trace(line.name, index, [_clock(at) for at, _ in points], [p for _, p in points])
        trace["line"]["shape"] = "hv"
        trace["marker"]["size"] = [8] * len(line.history) + [0]
        data.append(trace | {"hovertemplate": "%{y:.1%} on %{x|%-d %b %Y, %H:%M}"})
    if outcome is not None:
        star = {"color": "--good", "size": 13, "symbol": "star"}
        name = f"Outcome: {describe_outcome(outcome)}"
        point = {"x": [_clock(end)], "y": [int(outcome is True)], "cliponaxis": False}
        data.append(point | {"name": name, "mode": "markers", "marker": star, "hoverinfo": "name"})
    layout = {"xaxis": {"showgrid": False, "nticks": 6}, "yaxis": _CHANCE, "showlegend": True}
    return Chart({"data": data, "layout": layout}, "The chance of yes at each update, in UTC.", 280)


def _bars(question: Question, lines: list[Line], outcome: Outcome | None) -> Chart:
    chances, happened = _chances(question, lines[0].answer), _happened(question, outcome)
    keys = [key for rank, key in enumerate(chances) if rank < _MOST_BARS or key in happened]
    names = [happened.get(key, "") + slot_name(question, key) for key in keys]
    shades = {"✓ ": "--good", "✗ ": "--series-1", "": "--muted/0.5" if happened else "--series-1"}
    colours = [shades[happened.get(key, "")] for key in keys]
    layout = {"yaxis": _rows(names), "showlegend": len(lines) > 1}
    spec = _filled([chances[key] for key in keys], colours, layout)
    for index, line in enumerate(lines[1:], 1):
        theirs = question.values(line.answer)
        spec["data"].append(_dots(line.name, [theirs[k] for k in keys], range(len(keys)), index))
    caption = "The chance of each." if len(keys) == len(chances) else "The likeliest options."
    if outcome is not None:
        is_branch = question.type == "conditional"
        caption += " ✓ happened" + (
            ", ✗ did not; the other branch is not scored." * is_branch or "."
        )
    return Chart(spec, caption, 48 + 36 * len(keys) + 28 * (len(lines) > 1))


def _density(question: Question, lines: list[Line], outcome: Outcome | None) -> Chart:
    curves = [density([line.answer[key] for key in QUANTILES]) for line in lines]
    data = []
    for index, (line, curve) in enumerate(zip(lines, curves, strict=True)):
        trace = _trace(line.name, index, [x for x, _ in curve], [y for _, y in curve])
        data.append(trace | {"mode": "lines", "hovertemplate": "%{x:,.5~g}"})
    top = lines[0].answer
    for low, high in (("p10", "p90"), ("p25", "p75")):
        xs, ys = zip(*(p for p in curves[0] if top[low] <= p[0] <= top[high]), strict=True)
        shade = {"fill": "tozeroy", "fillcolor": "--series-1/0.16", "mode": "none"}
        data.append(shade | {"x": xs, "y": ys, "showlegend": False, "hoverinfo": "skip"})
    layout = {
        "xaxis": _quantity(question) | {"showgrid": False, "showline": True, "ticks": "outside"},
        "yaxis": {"visible": False, "rangemode": "tozero"},
        "showlegend": len(lines) > 1,
    }
    caption = "Shaded: the middle 50% and 80%. The curve is fitted to five stated quantiles."
    return Chart({"data": data, "layout": layout | _outcome_at(outcome)}, caption)


def density(quantiles: Sequence[float], steps: int = 16) -> list[tuple[float, float]]:
    """Points on a smooth density that has exactly these quantiles, and normal tails.

    The value is a monotone cubic in the normal score, so the density is φ(score) / its slope.
    """
    knots = list(zip(_SCORES, quantiles, strict=True))
    secants = [(x1 - x0) / (z1 - z0) for (z0, x0), (z1, x1) in pairwise(knots)]
    first, last = secants[0], secants[-1]
    slopes = [first, first, *map(harmonic_mean, pairwise(secants)), last, last]
    knots = [
        (_SCORES[0] - 1, quantiles[0] - first),
        *knots,
        (_SCORES[-1] + 1, quantiles[-1] + last),
    ]
    points = []
    for ((z0, x0), (z1, x1)), (m0, m1) in zip(pairwise(knots), pairwise(slopes), strict=True):
        width = z1 - z0
        secant = (x1 - x0) / width
        square, cube = 3 * secant - 2 * m0 - m1, m0 + m1 - 2 * secant
        for t in (step / steps for step in range(steps)):
            value = x0 + width * t * (m0 + t * (square + t * cube))
            points.append(
                (value, _NORMAL.pdf(z0 + width * t) / (m0 + t * (2 * square + 3 * t * cube)))
            )
    return points


def _is_spread(answer: Answer) -> bool:
    """Quantiles that tie, or nearly, have no density that can be drawn."""
    least = max((answer["p90"] - answer["p10"]) / 1_000, 1e-12 * abs(answer["p50"]), 1e-100)
    return all(answer[high] - answer[low] > least for low, high in pairwise(QUANTILES))


def _ranges(
    question: Question, lines: list[Line], outcome: Outcome | None, is_panel: bool = False
) -> Chart:
    data = []
    for row, line in enumerate(lines):
        colour, said = _colour(0 if is_panel else row), line.answer
        for low, high, width, shade in (("p10", "p90", 6, "/0.4"), ("p25", "p75", 14, "/0.7")):
            band = {"x": [said[low], said[high]], "y": [row, row], "mode": "lines"}
            data.append(band | {"line": {"color": colour + shade, "width": width}})
        tick = {"symbol": "line-ns", "size": 16, "line": {"color": "--ink", "width": 2}}
        data.append({"x": [said["p50"]], "y": [row], "mode": "markers", "marker": tick})
    layout = {
        "xaxis": _quantity(question) if question.type == "numeric" else _calendar(lines[0].answer),
        "yaxis": _rows([line.name for line in lines]),
        "showlegend": False,
    } | _outcome_at(None if outcome == NEVER else outcome)
    caption = "The median, the middle 50% and the middle 80%"
    caption += ", if it happens at all." if question.type == "date" else "."
    spec = {"data": [trace | {"hoverinfo": "x"} for trace in data], "layout": layout}
    return Chart(spec, caption, 84 + 38 * len(lines))


def _curve(question: ThresholdedQuestion, lines: list[Line], outcome: Outcome | None) -> Chart:
    rising = sorted(question.thresholds, key=lambda level: (level.value, level.direction))
    is_at_most = all(level.direction == "at_most" for level in rising)
    data = []
    for index, line in enumerate(lines):
        said = question.values(line.answer)
        chances = [said[t.label] if is_at_most else t.as_exceedance(said[t.label]) for t in rising]
        trace = _trace(line.name, index, [level.value for level in rising], chances)
        data.append(trace | {"hovertemplate": "%{x:,}: %{y:.1%}"})
    layout = {"xaxis": _quantity(question), "yaxis": _CHANCE, "showlegend": len(lines) > 1}
    caption = f"The chance of ending {'at or below' if is_at_most else 'at or above'} each level."
    return Chart({"data": data, "layout": layout | _outcome_at(outcome)}, caption)


def _chances(question: Question, answer: Answer) -> dict[str, float]:
    """Options come likeliest first; levels and branches keep their order."""
    stated = question.values(answer)
    is_ranked = question.type == "categorical"
    return dict(sorted(stated.items(), key=lambda pair: -pair[1])) if is_ranked else stated


def slot_name(question: Question, key: str) -> str:
    if isinstance(question, ThresholdedQuestion):
        return next(t.claim.capitalize() for t in question.thresholds if t.label == key)
    return key if question.type == "categorical" else _SLOTS[key]


def _happened(question: Question, outcome: Outcome | None) -> dict[str, str]:
    """A mark for each bar that the outcome decides."""
    if not isinstance(outcome, dict):
        return {} if outcome is None else {str(outcome): "✓ "}
    met, happened = (outcome[key] for key in question.outcome_keys)
    marks = {True: "✓ ", False: "✗ "}
    return {CONDITION: marks[met], GIVEN if met else GIVEN_NOT: marks[happened]}


def _filled(chances: list[float], colours: list[str], layout: Json) -> Json:
    """Bars on a track of 100%, each with its figure at the end of the track."""
    rows = list(range(len(chances)))
    bar = {"type": "bar", "orientation": "h", "y": rows, "width": 0.5, "showlegend": False}
    track = {"x": [1] * len(rows), "marker": {"color": "--sunken"}, "hoverinfo": "skip"}
    labels = {
        "text": [_label(f"\N{NBSP} {percent(p)}") for p in chances],
        "textposition": "outside",
    }
    fill = bar | {"hovertemplate": "%{x:.1%}<extra></extra>"}
    fills = [
        fill | {"x": [chances[row]], "y": [row], "marker": {"color": colours[row]}} for row in rows
    ]
    axis = _CHANCE | {"range": [0, 1.01], "showgrid": False}
    return {
        "data": [bar | track | labels | {"cliponaxis": False}, *fills],
        "layout": layout
        | {"xaxis": axis, "barmode": "overlay", "margin": layout.get("margin", {}) | {"r": 60}},
    }


def _trace(name: str, index: int, xs: Sequence[object], ys: Sequence[float]) -> Json:
    line = {"color": _colour(index), "width": 1.5 if index else 2.5}
    return _dots(name, xs, ys, index) | {"mode": "lines+markers", "line": line}


def _dots(name: str, xs: Sequence[object], ys: Sequence[float], index: int) -> Json:
    return {
        "name": _label(name),
        "x": list(xs),
        "y": list(ys),
        "mode": "markers",
        "marker": {"color": _colour(index), "symbol": _SYMBOLS[index % len(_SYMBOLS)], "size": 11},
        "cliponaxis": False,
        "hovertemplate": "%{x:.1%}",
    }


def _guides(question: Question, pooled: Answer, keys: list[str]) -> list[Json]:
    stated = question.values(pooled)
    return [_rule(stated[key], _colour(index), "dot") for index, key in enumerate(keys)]


def _outcome_at(place: Outcome | None, said: str = "") -> Json:
    if place is None:
        return {}
    text = f"Outcome: {said or describe_outcome(place)}"
    note = {"x": place, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    return {
        "shapes": [_rule(place, "--good", "dash")],
        "annotations": [note | {"text": text, "font": {"color": "--good"}}],
        "margin": {"t": 24},
        "legend": {"y": 1.1},
    }


def _rule(x: object, colour: str, dash: str) -> Json:
    line = {"color": colour, "width": 1.5, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def _rows(names: list[str]) -> Json:
    """Rows go by number, since two names may be alike once they are cut short."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(_label, names))}
    return ticks | {"range": [len(names) - 0.5, -0.5], "showgrid": False, "ticklabelstandoff": 8}


def _quantity(question: Question) -> Json:
    return {"title": {"text": escape(question.unit or "", quote=False)}, "nticks": 8}


def _calendar(answer: Answer) -> Json:
    """Several days wide, even if every quantile is the same day."""
    middle = date.fromisoformat(answer["p50"]).toordinal()
    ends = (max(middle - 3, 1), min(middle + 3, date.max.toordinal()))
    around = [date.fromordinal(end).isoformat() for end in ends]
    return {"type": "date", "nticks": 6, "autorangeoptions": {"include": around}}


def _colour(index: int) -> str:
    return f"--series-{index % 6 + 1}"


def _day(iso: str) -> str:
    day = date.fromisoformat(iso)
    return f"{day.day} {day:%b %Y}"


def _clock(instant: datetime) -> str:
    return instant.replace(tzinfo=None).isoformat(" ", "milliseconds")


def _label(text: str) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    cut = text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 9]}…{text[-8:]}"
    return escape(cut, quote=False)
