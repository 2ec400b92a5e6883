import numpy as np
import pytest
from scipy.linalg import block_diag

from mlhet.core.heterogeneity.sites.patterns.likelihood import SiteRows
from mlhet.core.heterogeneity.sites.patterns.surface import LIKELY, Surface
from mlhet.core.work import Work


def sites(count, n, p, f, signal=2.0):
    """Each site's features and label, with sums of squares of about n."""
    rng = np.random.default_rng(0)
    shared, features = rng.normal(size=p), rng.normal(size=(count, n, p)) / np.sqrt(p)
    weights = signal * (np.sqrt(f) * shared + np.sqrt(1 - f) * rng.normal(size=(count, p)))
    labels = np.einsum("kij,kj->ki", features, weights) + rng.normal(size=(count, n))
    return features, labels / np.sqrt(np.mean(labels**2, axis=1, keepdims=True))


def rows_of(features, labels):
    ones, freedom = np.ones(features.shape[2]), np.full(len(labels), labels.shape[1])
    return SiteRows.of(list(zip(features, labels, strict=True)), freedom, ones, ones)


@pytest.mark.parametrize("p", [5, 40, 300], ids=["tall", "wide at each site", "wide"])
@pytest.mark.parametrize("own", [0, 0.3, 20])
def test_a_slice_is_the_deviance_of_the_full_covariance(p, own):
    features, labels = sites(3, 20, p, 0.5)
    z, t, shared = np.vstack(features), labels.ravel(), np.array([0, 0.1, 50])
    spreads = [np.eye(60) + s * z @ z.T + own * block_diag(*(x @ x.T for x in features)) for s in shared]
    expected = [np.linalg.slogdet(v)[1] + 60 * np.log(t @ np.linalg.solve(v, t)) for v in spreads]
    rows = rows_of(features, labels)
    assert rows.at(own)(shared) == pytest.approx(expected)
    assert rows.without_shared(np.array([own])) == pytest.approx(expected[:1])


@pytest.mark.parametrize("f", [0, 0.5, 0.9, 1])
@pytest.mark.parametrize("shape", [(4, 40, 10), (5, 30, 1000), (20, 1500, 100)], ids=str)
def test_the_surface_holds_the_whole_region_and_is_true_within_it(shape, f):
    rows = rows_of(*sites(*shape, f))
    surface = Surface(rows, Work())
    likely = np.flatnonzero(surface.deviance.min(axis=1) <= surface.least + LIKELY)
    for i in likely[[0, len(likely) // 2, -1]]:
        j = surface.deviance[i].argmin()
        exact = rows.at(surface.own[i, j])(surface.shared[i, j : j + 1])
        assert surface.deviance[i, j] == pytest.approx(exact[0], abs=0.3)
    shared, low, high = np.append(0, np.geomspace(1e-3, 1e4, 400)), *surface.own[likely[[0, -1]], 0]
    for own in np.append(0, np.geomspace(1e-3, 99, 12)):
        if not low <= own <= high:
            assert rows.at(own)(shared).min() > surface.least + LIKELY - 0.3
