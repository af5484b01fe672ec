"""The marks, axes and labels that the charts share."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape
from typing import Any, NamedTuple

from oddsmith.core.notation import describe_outcome
from oddsmith.core.question import Answer, Outcome

Json = dict[str, Any]
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star")
CHANCE_AXIS = {"range": [-0.03, 1.03], "tickformat": ".0%", "tickvals": [0, 0.25, 0.5, 0.75, 1]}
_LONGEST_LABEL = 22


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


def line_trace(name: str, index: int, xs: Sequence[object], ys: Sequence[float]) -> Json:
    line = {"color": colour_of(index), "width": 1.5 if index else 2.5}
    return dot_trace(name, xs, ys, index) | {"mode": "lines+markers", "line": line}


def dot_trace(name: str, xs: Sequence[object], ys: Sequence[float], index: int) -> Json:
    return {
        "name": short_label(name),
        "x": list(xs),
        "y": list(ys),
        "mode": "markers",
        "marker": {"color": colour_of(index), "symbol": SYMBOLS[index % len(SYMBOLS)], "size": 11},
        "cliponaxis": False,
        "hovertemplate": "%{x:.1%}",
    }


def outcome_at(place: Outcome | None, said: str = "") -> Json:
    if place is None:
        return {}
    text = f"Outcome: {said or describe_outcome(place)}"
    note = {"x": place, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    return {
        "shapes": [rule_at(place, "--good", "dash")],
        "annotations": [note | {"text": text, "font": {"color": "--good"}}],
        "margin": {"t": 24},
        "legend": {"y": 1.1},
    }


def rule_at(x: object, colour: str, dash: str) -> Json:
    line = {"color": colour, "width": 1.5, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": line}


def row_axis(names: list[str]) -> Json:
    """Rows go by number, since two names may be alike once they are cut short."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(short_label, names))}
    return ticks | {"range": [len(names) - 0.5, -0.5], "showgrid": False, "ticklabelstandoff": 8}


def colour_of(index: int) -> str:
    return f"--series-{index % 6 + 1}"


def shade_of(share: int) -> str:
    """Ranges are laid over each other, and the tails are fainter."""
    return f"--series-1/{0.15 if share <= 80 else 0.09}"


def middle_shares(shares: Iterable[int]) -> str:
    *narrower, widest = (f"{share}%" for share in sorted(shares))
    return f"the middle {', '.join(narrower)} and {widest}"


def short_label(text: str) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    cut = text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 9]}…{text[-8:]}"
    return escape(cut, quote=False)
