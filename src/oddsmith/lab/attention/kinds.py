"""Each kind of item: what to call it, and what to do about it."""

from typing import NamedTuple

POOR = "poor_resolved_forecast"
MISMATCH = "calibration_mismatch"
TREND = "worsening_trend"


class Kind(NamedTuple):
    title: str
    action: str


def miss(alert: str) -> str:
    """The kind of a poor forecast on which a dimension's alert fires."""
    return f"{alert}_miss"


# fmt: off
_CAUSES = {
    "baseline_sanity": Kind("Far from the base rate",
        "Check whether the evidence justified leaving the base rate."),
    "market_anchor": Kind("Far from the market",
        "Look for what the market knew that the forecaster did not."),
    "resolution_boundary": Kind("Unclear wording",
        "Compare the outcome with each reading of the criteria, and tighten them."),
    "uncertainty_range": Kind("Ranges too narrow",
        "Read the premortems for the risk that the ranges left out."),
    "component_weighting": Kind("A researcher was weighed down",
        "See whether the researcher that the evaluator weighed down was right."),
    "binary_confidence": Kind("Confident and wrong",
        "See whether it is a habit: oddsmith score --by binary_confidence"),
    "aggregate_panel_confidence": Kind("The panel was confident",
        "Look for a source or an assumption that the whole panel shared."),
    "component_disagreement": Kind("The panel disagreed",
        "Read the reasons of the member that came closest."),
    "inside_view_shift": Kind("The inside view left the base rate",
        "Check whether this case was as special as the inside view held."),
    "median_adjustment": Kind("Far from the panel's median",
        "Look for one outlier that pulled the pool, and compare it with the median's record."),
    "aggregate_adjustment": Kind("Far from the inside view",
        "Check whether pooling washed out what was particular to this case."),
    "aggregate_confidence": Kind("Bolder than the panel",
        "Compare this way of pooling with the plain mean, using oddsmith compare."),
    "component_envelope": Kind("Outside the panel's range",
        "Find the step that took the answer beyond every member's."),
    "aggregate_side_flip": Kind("On the other side from the panel",
        "Find the step that took the answer across 50%."),
    "aggregate_direction": Kind("Against the inside view",
        "Read why the others moved the opposite way from the base rate."),
    "numeric_distribution": Kind("Numeric range missed",
        "Check the unit and the latest value, and see whether the ranges run narrow."),
    "date_distribution": Kind("Date range missed",
        "Check the timetable that it trusted against how such timetables slip."),
    "categorical_distribution": Kind("Options misjudged",
        "Read the case for the winner, and leave every option some chance."),
    "thresholded_curve": Kind("Thresholds misjudged",
        "Check that the thresholds span the plausible values, and that the panel read them alike."),
    "conditional_branch": Kind("Branches misjudged",
        "Check whether the condition really bears on the event as the forecast held."),
    "evidence_coverage": Kind("Thin evidence or reasons",
        "Ask for fuller reasons, and give any research more and newer sources from several sites."),
    "aggregate_quality": Kind("Not approved by the reviewer",
        "Read the reviewer's issues, and consider --depth deep for such questions."),
    "aggregate_quality_rounds": Kind("Many rounds",
        "See whether the later rounds brought evidence or only moved the answer."),
    "aggregate_quality_issues": Kind("Many review issues",
        "See which of the reviewer's issues foretold the miss."),
    "aggregate_attempt": Kind("A large panel",
        "See whether larger panels do better: oddsmith score --by aggregate_attempt"),
    "run_metadata": Kind("A very short or long run",
        "Read the trace for lookups that failed or calls that stalled."),
    "input_context": Kind("A thinly put question",
        "Give such questions fuller wording and criteria, a type and a fresh price."),
}
KINDS = {
    MISMATCH: Kind("Calibration gap",
        "Read the forecasts in this bucket, and see the guard that it drafts: oddsmith lab guards"),
    TREND: Kind("Worsening trend",
        "Compare it with another forecaster on the same questions, as these may just be harder."),
    **{miss(alert): kind for alert, kind in _CAUSES.items()},
    POOR: Kind("No likely cause", "Read its reasons beside the outcome. It may be bad luck."),
}
# fmt: on

#: Every kind. An item about a guard comes with actions of its own.
TITLES = {
    "calibration_guard_regression": "A correction does harm",
    "calibration_guard_follow_up": "A guard awaits its next step",
} | {name: kind.title for name, kind in KINDS.items()}
