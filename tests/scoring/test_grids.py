import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from oddsmith.core.errors import BadInput
from oddsmith.scoring.grids import Grid, floored

LEVELS = [0.1, 0.25, 0.5, 0.75, 0.9]


def accepted(grid, quantiles):
    """The CDF, once it has passed Metaculus's checks."""
    cdf = grid.cdf(quantiles)
    rises = np.round(np.diff(cdf), 9)
    assert len(cdf) == grid.steps + 1
    assert rises.min() >= 0.01 / grid.steps
    assert rises.max() <= 0.2 * 200 / grid.steps
    assert cdf[0] >= 0.001 if grid.open_low else cdf[0] == 0
    assert cdf[-1] <= 0.999 if grid.open_high else cdf[-1] == 1
    return cdf


def test_the_middle_of_a_log_scale():
    points = Grid(1, 10_000, zero_point=0).points()
    assert (points[0], points[100], points[200]) == approx((1, 100, 10_000))


@pytest.mark.parametrize("zero", [-50, 9.5, 200])
def test_points_follow_the_platforms_formula(zero):
    ratio, x = (110 - zero) / (10 - zero), np.linspace(0, 1, 201)
    assert Grid(10, 110, zero).points() == approx(10 + 100 * (ratio**x - 1) / (ratio - 1))


@pytest.mark.parametrize("zero", [None, 0, 2_000])
def test_the_cdf_passes_through_the_quantiles(zero):
    grid, quantiles = Grid(1, 1_000, zero), [50, 120, 300, 500, 800]
    assert np.interp(quantiles, grid.points(), accepted(grid, quantiles)) == approx(
        LEVELS, abs=0.01
    )


def test_a_narrow_peak_is_spread_no_more_than_the_limits_demand():
    cdf = accepted(Grid(0, 1_000), [499, 499.5, 500, 500.5, 501])
    assert len(cdf) == 201
    assert cdf[100] == approx(0.5, abs=0.001)
    assert cdf[103] - cdf[97] > 0.99


@pytest.mark.parametrize("low", [-0.5, 0])
@pytest.mark.parametrize("open_low", [False, True])
def test_a_count_with_ties_keeps_half_its_mass_at_zero(low, open_low):
    cdf = accepted(Grid(low, 7.5, steps=8, open_low=open_low, open_high=True), [0, 0, 0, 1, 3])
    assert cdf[1] - cdf[0] >= 0.5


def test_mass_beyond_an_open_bound_stays_there():
    cdf = accepted(Grid(0, 100, open_high=True), [50, 80, 100, 150, 300])
    assert cdf[-1] == approx(0.5, abs=0.01)


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from([0, 1, 50, 100]) | st.floats(-50, 200) | st.floats(-1e100, 1e100),
        min_size=5,
        max_size=5,
    ),
    st.sampled_from([None, 0, 101]),
    st.sampled_from([1, 3, 8, 41, 199, 200]),
    st.booleans(),
    st.booleans(),
)
def test_any_rising_quantiles_make_an_acceptable_cdf(quantiles, zero, steps, open_low, open_high):
    accepted(Grid(1, 100, zero, steps, open_low, open_high), sorted(quantiles))


@pytest.mark.parametrize("quantiles", [[40, 38, 35, 50, 60], [1, 2, 3], [1, 2, 3, 4, math.inf]])
def test_crossed_or_missing_quantiles_are_refused(quantiles):
    with pytest.raises(BadInput, match="quantiles"):
        Grid(0, 100).cdf(quantiles)


@pytest.mark.parametrize("fields", [(5, 5), (0, math.nan), (0, 10, 0), (0, 10, None, 0)])
def test_an_impossible_grid_is_refused(fields):
    with pytest.raises(BadInput):
        Grid(*fields)


def test_an_option_at_zero_is_kept_and_raised_to_the_floor():
    raised = floored({"A": 0.6, "B": 0.4, "C": 0})
    assert raised == approx({"A": 0.5994, "B": 0.3996, "C": 0.001}, abs=1e-5)


def test_options_above_the_floor_are_left_alone():
    assert floored({"A": 0.7, "B": 0.3}) == approx({"A": 0.7, "B": 0.3})


@given(st.lists(st.sampled_from([0, 0.001, 0.0011]) | st.floats(0, 1), min_size=1, max_size=49))
def test_floored_options_are_within_the_limits_and_sum_to_one(weights):
    weights = [1, *weights]
    raised = floored({str(n): weight / sum(weights) for n, weight in enumerate(weights)}).values()
    assert len(raised) == len(weights)
    assert 0.001 <= min(raised) <= max(raised) <= 0.999
    assert sum(raised) == approx(1, abs=1e-12)


def test_options_that_do_not_sum_to_one_are_refused():
    with pytest.raises(BadInput, match="sum to 1"):
        floored({"A": 60, "B": 40})
