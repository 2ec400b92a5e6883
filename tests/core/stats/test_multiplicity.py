import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from mlhet.core.stats.multiplicity import benjamini_hochberg, screened


def test_benjamini_hochberg_agrees_with_scipy():
    p = np.random.default_rng(0).random(40).round(1) ** 3
    assert_allclose(benjamini_hochberg(p), stats.false_discovery_control(p))


@pytest.mark.parametrize("seed", range(20))
def test_screened_findings_are_the_most_that_pass_both_tests_at_their_own_number(seed):
    rate, (first, second) = 0.1, np.random.default_rng(seed).random((2, 30)) ** [[5], [3]]
    passed = stats.false_discovery_control(first) <= rate
    within = [(first <= count * rate / 30) & (second <= count * rate / passed.sum()) for count in range(31)]
    most = max(count for count, each in enumerate(within) if each.sum() >= count)
    assert list(screened(first, second, passed, 30) <= rate) == list(within[most])


def test_findings_that_pass_only_the_screen_do_not_ease_the_way_for_another():
    first, second = np.array([[1e-9] * 9 + [0.004] + [0.5] * 90, [0.9] * 9 + [0.004] + [0.5] * 90])
    passed = benjamini_hochberg(first) <= 0.05
    assert passed.sum() == 10
    assert screened(first, second, passed, 100).min() > 0.05
