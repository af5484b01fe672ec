import numpy as np
import pytest
from panels import adjusted, fitted

from oddsmith.scoring import effects
from oddsmith.scoring.effects import Effects, adjusted_means, is_connected, resamples


def ragged(seed, questions=30, forecasters=6):
    """Losses with gaps anywhere, and a pool that holds the first forecaster and some others."""
    rng = np.random.default_rng(seed)
    losses = rng.random((questions, forecasters)) + rng.random(forecasters)
    losses[:, 1:][rng.random((questions, forecasters - 1)) < 0.4] = np.nan
    pool = ~np.isnan(losses) & (rng.random(losses.shape) < 0.8)
    pool[:, 0], pool[:, -1] = True, False
    return losses, pool


def by_least_squares(losses, pool):
    cells = {(i, j): losses[j, i] for j, i in np.argwhere(~np.isnan(losses)).tolist()}
    difficulty = fitted({(i, j): loss for (i, j), loss in cells.items() if pool[j, i]})
    scores = adjusted(cells, difficulty)
    return [scores.get(i, np.nan) for i in range(losses.shape[1])]


@pytest.mark.parametrize("seed", range(5))
def test_scores_are_those_of_dense_least_squares(seed):
    losses, pool = ragged(seed)
    scores = Effects(losses, np.ones(len(losses), bool), pool).scores()
    assert scores == pytest.approx(by_least_squares(losses, pool), abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_replicate_is_a_fresh_fit_in_which_a_repeat_is_a_new_question(seed):
    losses, pool = ragged(seed, questions=8)  # so few that some forecasters draw nothing
    strata, rng = np.arange(8) % 2, np.random.default_rng
    replicated = Effects(losses, np.ones(8, bool), pool).bootstrap(strata, 20, rng(1))
    (weights,) = resamples(strata, 20, 20, rng(1))
    for scores, counts in zip(replicated, weights.T, strict=True):
        drawn = np.repeat(np.arange(8), counts.astype(int))
        expected = by_least_squares(losses[drawn], pool[drawn])
        assert scores == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_each_stratum_draws_as_many_as_it_has_evenly_and_in_any_batches(monkeypatch):
    strata = np.array([7, 2, 7, 7, 2, 9])
    weights = np.hstack(list(resamples(strata, 4_000, 300, np.random.default_rng(0))))
    assert weights.shape == (6, 4_000)
    for stratum in set(strata):
        assert (weights[strata == stratum].sum(axis=0) == (strata == stratum).sum()).all()
    assert weights.mean(axis=1) == pytest.approx(1, abs=0.05)
    assert weights[0].var() == pytest.approx(2 / 3, abs=0.05)  # binomial: 3 draws at 1/3

    monkeypatch.setattr(effects, "_BATCH_CELLS", 1)
    plain = Effects(np.eye(6), np.ones(6, bool))
    assert plain.bootstrap(strata, 3, np.random.default_rng(0)).shape == (3, 6)


def test_known_difficulty_is_taken_off_and_its_mean_over_the_anchor_put_back():
    losses = np.array([[0.1, np.nan], [0.3, 0.5], [np.nan, 0.9]])
    anchor, difficulty = np.array([True, True, False]), np.array([0.0, 0.2, 0.8])
    assert Effects(losses, anchor, difficulty=difficulty).scores() == pytest.approx([0.2, 0.3])
    assert Effects(losses, anchor).scores() == pytest.approx([0.2, 0.7])


def test_a_replicate_that_loses_the_only_link_has_no_scores():
    losses = np.array([[0.1, np.nan], [0.2, 0.4], [np.nan, 0.3]])
    fit = Effects(losses, np.ones(3, bool), ~np.isnan(losses))
    linked, split = fit.reweighted(np.array([[1.0, 2], [1, 0], [1, 1]]))
    assert linked[1] - linked[0] == pytest.approx(0.2)
    assert np.isnan(split).all()


def test_forecasters_are_connected_through_a_chain_and_absent_ones_do_not_matter():
    chain = np.array([[0, 1, 1, 0, 0], [0, 0, 0, 1, 1], [0, 0, 1, 1, 0]], bool)
    assert is_connected(chain)
    assert not is_connected(chain[:2])


@pytest.mark.parametrize("seed", range(5))
def test_sparse_means_are_those_of_dense_least_squares(seed):
    losses, _ = ragged(seed)
    answered = ~np.isnan(losses)
    questions = [np.flatnonzero(own) for own in answered.T]
    own = [losses[asked, n] for n, asked in enumerate(questions)]
    found = adjusted_means([3 * asked for asked in questions], own)  # with gaps in the numbering
    assert found == pytest.approx(by_least_squares(losses, answered), abs=1e-12)
