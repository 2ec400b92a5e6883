from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from mlhet.core.data import encoding
from mlhet.core.data.frames import as_table
from mlhet.core.treatment.terms.bins import bin_markers, bin_scores
from mlhet.core.treatment.terms.dictionary import Dictionary, one_marker_block, pair_block
from mlhet.core.treatment.terms.families import Family


def encode(data):
    return encoding.encode(as_table(data))


def all_terms(data):
    markers = encode(data)
    pairs = list(combinations(range(len(markers.variables)), 2))
    return Dictionary([one_marker_block(markers), pair_block(markers, pairs)])


@pytest.fixture(scope="module")
def frame():
    rng, n = np.random.default_rng(0), 200
    return pd.DataFrame(
        {
            "skewed": rng.lognormal(size=n),
            "gappy": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
            "yes": rng.integers(2, size=n),
            "site": rng.choice(list("ABCDEFGHI"), n),
            "constant": 1.0,
        }
    )


def test_sums_from_tables_are_those_of_the_matrix_of_standardised_terms(frame):
    terms = all_terms(frame)
    matrix = terms.combination(np.eye(len(terms)))
    values = np.random.default_rng(1).normal(1, 1, (3, len(frame)))
    assert set(terms.family) == set(Family)
    assert matrix.mean(axis=1) == pytest.approx(0, abs=1e-9)
    assert matrix.var(axis=1) == pytest.approx(1)
    assert terms.sums(values) == pytest.approx(values @ matrix.T)
    assert terms.sums(values[0]) == pytest.approx(matrix @ values[0])
    assert terms.squared_sums(values**2) == pytest.approx(values**2 @ matrix.T**2)


def test_the_dictionary_holds_a_corner_and_a_missing_value_as_written_out(frame):
    terms = all_terms(frame)
    corner = (frame.skewed > frame.skewed.median()) & (frame.yes == 0)
    for group, family, markers in (
        (corner, Family.CORNER, [0, 2]),
        (frame.gappy.isna(), Family.MISSING, [1, 1]),
    ):
        correlations = terms.sums(group.to_numpy(float)) / len(frame) / group.std(ddof=0)
        best = correlations.argmax()
        assert (correlations[best], terms.family[best]) == (pytest.approx(1), family)
        assert terms.markers[best].tolist() == markers


def test_each_marker_has_the_same_prior_whatever_its_type(frame):
    terms = all_terms(frame.drop(columns="constant"))
    alone = terms.markers[:, 0] == terms.markers[:, 1]
    assert terms.prior.sum() == pytest.approx(1)
    assert np.bincount(terms.markers[alone, 0], terms.prior[alone]) == pytest.approx([0.75 / 4] * 4)


def test_bins_depend_on_ranks_alone(frame):
    logged = frame.assign(skewed=np.log(frame.skewed))
    assert np.array_equal(bin_markers(encode(frame), 20).states, bin_markers(encode(logged), 20).states)


def test_a_marker_that_is_nearly_always_at_its_ceiling_keeps_a_cut():
    saturation = np.minimum(np.arange(1000.0), 30)
    assert bin_markers(encode(saturation), 20).counts[0].tolist() == [30, 970, 0]


def test_a_bin_scores_the_mean_of_its_part_of_the_normal():
    quantiles = norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    means = [part.mean() for part in np.split(quantiles, [10_000, 70_000])]
    assert bin_scores(np.array([1, 6, 3])) == pytest.approx(means, abs=1e-4)
