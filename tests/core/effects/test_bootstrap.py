from itertools import product

import numpy as np
import pytest
from pytest import approx

from mlhet import compare_paired, effect_sizes
from mlhet.core.effects.measures.auc import auc_value
from mlhet.core.effects.measures.bootstrap import resample
from mlhet.core.effects.measures.separation import Centred
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.errors import Cancelled
from mlhet.core.work import Work


def test_resamples_follow_the_exact_bootstrap_distribution():
    cases, controls = np.array([2.0, 3, 7]), np.array([1.0, 3, 4])
    every = list(product(product(cases, repeat=3), product(controls, repeat=3)))
    exact = np.array([auc_value(np.array(a), np.array(b)) for a, b in every])
    drawn = resample(SortedScores(cases, controls), 100_000, 0, jobs=1, work=Work())
    for value in np.unique(exact):
        assert np.isclose(drawn.auc, value).mean() == approx((exact == value).mean(), abs=0.005)
    assert (drawn.sums[0].rows == 3).all()
    unit = Centred.of(SortedScores(cases, controls)).unit
    assert drawn.sums[0].residuals.var() * unit**2 == approx(3 * cases.var(), rel=0.02)
    assert drawn.sums[1].squares.mean() * unit**2 == approx(3 * controls.var(), rel=0.02)


@pytest.mark.parametrize("by_subject", [False, True])
def test_errors_are_near_the_analytic_ones(drawn, by_subject):
    labels, first, second, ids = drawn
    results = [
        compare_paired(labels, {"a": first, "b": second}, id=ids if by_subject else None, ci=ci)
        for ci in ("bootstrap", "logit")
    ]
    ours, analytic = (
        (result.sizes.overall[0].auc.se, result.sizes.overall[0].d_ml1.se, result.pairs[0].auc_difference.se)
        for result in results
    )
    assert ours == approx(analytic, rel=0.15) and ours[2] != analytic[2]


def test_the_seed_decides_and_the_cores_do_not():
    labels = np.arange(5000) % 2
    scores = np.random.default_rng(0).normal(labels)
    one, two, other = (
        effect_sizes(labels, scores, ci="bootstrap", jobs=jobs, seed=seed)
        for jobs, seed in ((1, 0), (2, 0), (2, 1))
    )
    assert (one.auc, one.d_ml1) == (two.auc, two.d_ml1) and one.auc != other.auc


def test_cancelling_stops_it():
    work = Work()
    work.cancel()
    with pytest.raises(Cancelled):
        effect_sizes([0, 1] * 10, np.arange(20), ci="bootstrap", work=work)
