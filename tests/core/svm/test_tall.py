import numpy as np
import pytest

from mlhet.core.svm import tall
from mlhet.core.svm.active_set import fit_linear
from mlhet.core.work import Work


def problem(d, cost, share=0.5, binary=False, n=2000, p=40):
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(n) < share, 1.0, -1.0)
    x = (
        rng.standard_t(3, (n, p))
        + rng.normal(size=(n, 1))
        + np.outer(labels, rng.normal(size=p)) * d / p**0.5
    )
    x = (x > 1).astype(float) if binary else x
    costs = np.where(labels > 0, 1 / np.mean(labels > 0), 1 / np.mean(labels < 0)) * cost / 2
    return (x - x.mean(axis=0)) / x.std(axis=0), labels, costs


def assert_exact(x, labels, costs):
    (w, b), (exact_w, exact_b) = tall.fit_tall(x, labels, costs, Work()), fit_linear(x, labels, costs)
    assert x @ w + b == pytest.approx(x @ exact_w + exact_b, abs=1e-4)


@pytest.mark.parametrize("d", [0, 1, 8])
@pytest.mark.parametrize("cost", [1e-6, 0.025, 100])
@pytest.mark.parametrize("kind", [{}, {"share": 0.03}, {"binary": True}], ids=str)
def test_the_rule_is_that_of_all_rows(d, cost, kind):
    assert_exact(*problem(d, cost, **kind))


@pytest.mark.parametrize("rounds", [1, 6])
def test_a_useless_rough_rule_changes_nothing(monkeypatch, rounds):
    monkeypatch.setattr(tall, "_ROUNDS", rounds)
    monkeypatch.setattr(tall, "_rough_slacks", lambda x, *_: x[:, 0])
    assert_exact(*problem(1, 0.025))
