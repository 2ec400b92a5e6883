import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.evidence import judged
from mlhet.core.treatment.modifiers.nulls import (
    Draws,
    Flipped,
    PartlyPermuted,
    Permuted,
    Shuffles,
    Signs,
    Weights,
)
from mlhet.core.treatment.modifiers.resampling import Effort, sequential_p
from mlhet.core.treatment.trial.patients import Trial, share_chances
from mlhet.core.work import Work


def test_permutations_stay_within_cells_and_are_uniform():
    cells = np.array([0, 1, 0, 1, 0])
    donors = np.vstack([Shuffles(cells, 0).batches[number] for number in range(8)])
    assert_array_equal(cells[donors], np.broadcast_to(cells, donors.shape))
    kinds, counts = np.unique(donors, axis=0, return_counts=True)
    assert len(kinds) == 12
    assert stats.chisquare(counts).pvalue > 0.001


def test_a_marker_gets_no_credit_for_going_with_the_arm():
    """It fails without the permutation's cells: the contrasts differ by arm, which the marker foretells."""
    rng = np.random.default_rng(0)
    marker = rng.normal(size=300)
    given = (rng.normal(marker) > 0).astype(int)
    contrasts = rng.normal(2.0 * given - 1)[None]
    term = (marker - marker.mean())[:, None].astype(np.float32)
    squares = Permuted(
        Shuffles(given, 0), contrasts, Weights(np.full((300, 2), 0.5), given), np.zeros(300)
    ).squares(term)
    assert squares.observed[0] > 25
    assert judged(squares, np.ones(1), 1, Effort(999), Work()).p_value > 0.01


def test_a_score_is_the_sandwich_score_test_and_its_null_is_chi_squared():
    rng = np.random.default_rng(1)
    terms, contrasts = rng.normal(size=(500, 3)).astype(np.float32), rng.normal(size=(1, 500))
    terms -= terms.mean(axis=0)
    products = terms * contrasts.T
    given, signs = rng.integers(2, size=500), Signs(np.arange(500), 0)
    weights = Weights(np.full((500, 2), 0.5), given)
    for resampler in (
        Permuted(Shuffles(given, 0), contrasts, weights, np.zeros(500)),
        PartlyPermuted(signs, given, contrasts, weights, 0),
        Flipped(signs, contrasts, np.zeros((500, 0))),
    ):
        squares = resampler.squares(terms)
        assert_allclose(squares.observed, products.sum(axis=0) ** 2 / (products**2).sum(axis=0), atol=1e-4)
        assert stats.kstest(squares.null(3)[:, 0], stats.chi2(1).cdf).pvalue > 0.001


def test_a_large_trials_null_keeps_the_skew_of_rare_events_in_unequal_arms():
    """Its tail is that of permuting every patient, which flipped signs make too thin."""
    rng, given = np.random.default_rng(4), (np.arange(3_000) % 3 > 0).astype(int)
    weights, events = np.where(given, 1.5, 3), (np.arange(3_000) < 24) - 0.008
    contrasts, signs = (events * weights * (2 * given - 1))[None], Signs(np.arange(3_000), 0)
    terms = (rng.random((3_000, 100)) < 0.2).astype(np.float32)
    terms -= terms.mean(axis=0)
    in_full, partly, flipped = (
        np.mean(resampler.squares(terms).null(3) > 5)
        for resampler in (
            Permuted(Shuffles(given, 0), contrasts, Weights(share_chances(given, 2), given), np.zeros(3_000)),
            Draws(Trial.simulated(terms[:, :1], 1 - 2 * given, events), 0).resampler(
                contrasts, np.zeros((3_000, 0))
            ),
            Flipped(signs, contrasts, np.zeros((3_000, 0))),
        )
    )
    assert partly == pytest.approx(in_full, rel=0.15)
    assert flipped < 0.85 * in_full


@pytest.mark.parametrize(("arm", "variance"), [(0, 6 * 3**2), (1, 6 * 4.5)])
def test_with_unequal_arms_the_larger_of_the_sandwich_and_the_score_tests_variance_counts(arm, variance):
    """Six events in one arm. In the larger arm the sandwich would be only 6 × 1.5²."""
    given, signs = (np.arange(3_000) % 3 > 0).astype(int), Signs(np.arange(3_000), 0)
    contrasts, weights = np.zeros((1, 3_000)), Weights(share_chances(given, 2), given)
    contrasts[0, np.flatnonzero(given == arm)[:6]] = [3, 1.5][arm]
    for resampler in (
        Permuted(Shuffles(given, 0), contrasts, weights, np.zeros(3_000)),
        PartlyPermuted(signs, given, contrasts, weights, 0),
    ):
        score = resampler.squares(np.ones((3_000, 1), np.float32)).observed[0]
        assert score == pytest.approx(contrasts.sum() ** 2 / variance)


def test_a_score_allows_for_the_error_in_the_arms_means_where_a_marker_foretells_who_is_capped():
    """The sandwich of Huber's estimator, whose equation for a mean has slope 0 at a capped residual."""
    rng = np.random.default_rng(3)
    marker, arm = rng.normal(size=(1_000, 1)), rng.choice([-1, 1], 1_000)
    trial = Trial.simulated(marker, arm, rng.normal(0, np.exp(marker[:, 0])))
    background, size = (
        Background(trial, (), Draws(trial, 0), Work()),
        np.abs(trial.learning_scores.residual),
    )
    term = marker - marker.mean()
    parts = (term - term[size < size.max()].mean())[:, 0] * background.contrasts[0]
    score = background.squares(term.astype(np.float32)).observed[0]
    assert score == pytest.approx(parts.sum() ** 2 / (parts @ parts), rel=0.005)


def test_a_large_trial_flips_groups_that_hold_every_patient_once():
    rng = np.random.default_rng(2)
    terms, values = rng.normal(size=(5_001, 2)).astype(np.float32), rng.normal(size=5_001)
    sums = Signs(np.arange(5_001), 0).sums(terms, values)
    assert sums.shape == (1_024, 2)
    assert_allclose(sums.sum(axis=0), values @ terms, rtol=1e-4)


@pytest.mark.parametrize(
    ("every", "bound", "expected", "drawn"),
    [(4, 1, 50 / 197, 197), (100, 1, 11 / 1000, 999), (0, 1, 1 / 1000, 999), (0, 1e-12, 1e-12, 128)],
)
def test_resampling_stops_once_p_is_plain(every, bound, expected, drawn):
    nulls = (np.arange(1_024) % every == 0) * 1.0 if every else np.zeros(1_024)
    batches = np.split(nulls, [128, 256, 512])
    tested = sequential_p(0.5, batches.__getitem__, bound, Effort(999), Work())
    assert (tested.p_value, len(tested.null)) == (pytest.approx(expected, abs=0), drawn)


@pytest.mark.parametrize("known", [0.0, 0.004, 0.02, 0.1, 0.6])
def test_fewer_draws_for_a_p_that_is_outweighed_leave_the_larger_p_as_it_was(known):
    rng, full = np.random.default_rng(0), Effort(9_999)
    for chance in np.geomspace(0.001, 0.9, 60):
        batches = (rng.random((79, 128)) < chance) * 1.0
        every, fewer = (
            sequential_p(0.5, batches.__getitem__, 1, effort, Work())
            for effort in (full, full.down_to(known))
        )
        assert max(fewer.p_value, known) == max(every.p_value, known)
        assert (len(fewer.null) - 1) * known < 50
