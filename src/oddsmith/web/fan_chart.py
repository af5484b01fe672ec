"""A series and its forecast fan, as a plotly figure."""

from html import escape

from oddsmith.core.fan import Fan
from oddsmith.core.notation import figure
from oddsmith.web.answer_charts.parts import Chart, Json

_HOVER = "%{y:,.5~g} on %{x|%-d %b %Y}"


def fan_chart(fan: Fan, unit: str | None) -> Chart:
    days, end = [band.day.isoformat() for band in fan.bands], fan.bands[-1]

    def edge(key: str, **style: object) -> Json:
        heights = [getattr(band, key) for band in fan.bands]
        return _line(f"{key[1:]}th percentile", days, heights, {"width": 0}) | style

    shade = {"fill": "tonexty", "fillcolor": "--series-1/0.18"}
    past = [day.isoformat() for day, _ in fan.history], [value for _, value in fan.history]
    data = [
        *(edge("p10"), edge("p90", **shade), edge("p25"), edge("p75", **shade)),
        edge("p50", line={"color": "--series-1", "width": 2}),
        _line("Observed", *past, {"color": "--ink", "width": 1.5}),
    ]
    across, dashes = [past[0][0], days[-1]], {"color": "--series-2", "width": 1.5, "dash": "dash"}
    data += [_line("Level", across, [level] * 2, dashes) for level in fan.levels]
    layout = {
        "xaxis": {"type": "date", "showgrid": False, "nticks": 6},
        "yaxis": {"title": {"text": escape(unit or "", quote=False)}},
        "showlegend": False,
    }
    caption = (
        f"{fan.name} to {fan.bands[0].day}, then its median, middle 50% and middle 80%. "
        f"On {end.day}: {figure(end.p50)} (80%: {figure(end.p10)} to {figure(end.p90)})."
    )
    return Chart({"data": data, "layout": layout}, caption, 300)


def _line(name: str, days: list[str], heights: list[float], line: Json) -> Json:
    shown = {"name": name, "mode": "lines", "line": line, "hovertemplate": _HOVER}
    return shown | {"x": days, "y": heights}
