"""What sites and clusters do to the test of a modifier."""

import numpy as np
import pandas as pd
import pytest

from mlhet import explore_trial, nbi_test
from mlhet.core.treatment.modifiers.nulls import Flipped, Signs
from mlhet.core.treatment.modifiers.regression import without


def p_values(table, **options):
    """Of the marker x, by `explore` and by `test`."""
    explored = explore_trial(table, "arm", "y", markers="x", **options)
    tested = nbi_test(table, "arm", "y", candidates="x", **options)
    return explored.markers[0].p_value, tested.markers[0].p_modifier


@pytest.mark.parametrize(("slope", "modifies"), [(0, False), (0.6, True)])
def test_a_marker_must_modify_the_effect_within_sites(slope, modifies):
    rng, place = np.random.default_rng(0), np.arange(600) % 4
    table = pd.DataFrame({"place": place, "x": rng.normal(place), "arm": rng.integers(2, size=600)})
    table["y"] = rng.normal(table.arm * (place + slope * table.x))
    assert max(p_values(table, site="none")) < 1e-6
    assert [p < 0.01 for p in p_values(table, site="place")] == [modifies] * 2


def test_a_marker_of_clusters_has_only_as_much_evidence_as_there_are_clusters():
    rng, ward = np.random.default_rng(0), np.arange(800) % 8
    table = pd.DataFrame({"ward": ward, "x": ward // 4, "arm": ward % 2})
    table["y"] = rng.normal(2 * table.arm * table.x)
    assert max(p_values(table, cluster="none")) < 1e-6
    assert min(p_values(table, cluster="ward")) >= 2**-8


def test_with_few_clusters_a_score_allows_for_what_the_regression_used_up():
    """Without that, the mean square would be about 1.4."""
    rng, units = np.random.default_rng(0), np.arange(60) % 12
    signs, squares = Signs(units, 0), []
    for _ in range(400):
        basis = np.linalg.qr(rng.normal(size=(12, 5))[units])[0]
        term, residual = without(basis, rng.normal(size=(12, 2))[units]).T
        squares.append(Flipped(signs, residual[None], basis).squares(term[:, None]).observed[0])
    assert np.mean(squares) < 1.05
