"""Subjects with several rows, and features that give the label away."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from mlhet import InputError, site_heterogeneity


def analyse(table, **options):
    return site_heterogeneity(table, "label", "site", **{"repeats": 1, **options})


def scanned_again(table, **changes):
    """The noise has another seed than the table, or it would copy the table's values."""
    again = table.assign(**changes)
    again.loc[:, "x0" : table.filter(like="x").columns[-1]] += np.random.default_rng(1).normal(
        0, 0.2, table.filter(like="x").shape
    )
    return pd.concat([table, again], ignore_index=True)


@pytest.mark.parametrize("options", [{}, {"estimator": KNeighborsClassifier(1)}])
@pytest.mark.parametrize("travels", [False, True])
def test_a_second_scan_does_not_make_noise_pass_for_signal(consortium, travels, options):
    table = consortium(((40, 40),) * 3, p=200, d=0).assign(subject=np.arange(240))
    elsewhere = table.site.map({"s0": "s1", "s1": "s2", "s2": "s0"})
    twice = scanned_again(table, site=elsewhere if travels else table.site)
    result, leaky = analyse(twice, **options), analyse(twice.drop(columns="subject"), **options)
    assert leaky.pooled.auc > 0.7 and "240 subjects (subject) in 480 rows" in result.understood
    aucs = [result.new_site_auc.value, result.pooled.auc, result.own_site.auc, result.transfer.mean()]
    assert aucs == pytest.approx([0.5] * 4, abs=0.09)
    assert max(point.auc for point in result.pilot.learning_curve) < 0.62 and result.n_complete == 240


def test_second_scans_do_not_narrow_the_intervals(consortium):
    table = consortium(((40, 40),) * 4).assign(subject=np.arange(320))
    once, twice = analyse(table), analyse(scanned_again(table))
    assert twice.new_site_auc.se == pytest.approx(once.new_site_auc.se, rel=0.1)
    assert twice.f.high - twice.f.low == pytest.approx(once.f.high - once.f.low, rel=0.1)


def test_numbers_that_start_again_at_each_site_are_other_subjects(consortium):
    table = consortium()
    numbered = analyse(table.assign(subject=np.arange(len(table)) % 40))
    assert np.array_equal(numbered.held_out.scores, analyse(table).held_out.scores)


@pytest.mark.parametrize(
    "leak",
    [
        lambda t, rng: np.where(t.label, rng.choice(["cancer", "other cause"], len(t)), "alive"),
        lambda t, rng: np.where(t.label, rng.choice([1, 3], len(t)), rng.choice([2, 4], len(t))),
        lambda t, rng: t.label + rng.random(len(t)),
    ],
    ids=["finer text", "finer codes", "a cut-off"],
)
def test_a_feature_that_fixes_the_label_stops_unless_it_is_named(consortium, leak):
    table = consortium(p=4)
    table["fate"] = leak(table, np.random.default_rng(0))
    with pytest.raises(InputError, match="fate gives away the label"):
        analyse(table)
    assert analyse(table, exclude=["fate"]).new_site_auc == analyse(table.drop(columns="fate")).new_site_auc
    assert any(name.startswith("fate") for name in analyse(table, features=["x0", "fate"]).audit.features)


def test_a_strong_feature_may_split_a_small_site(consortium):
    table = consortium(((6, 6),) * 2, p=4)
    assert "x0" in analyse(table.assign(x0=table.x0 + 9 * table.label)).audit.features


def test_a_serial_number_stops_only_if_it_predicts_the_label(consortium):
    table, rng = consortium(p=4).sample(frac=1, random_state=0), np.random.default_rng(0)
    cases_later = (table.label + rng.normal(size=len(table))).rank()
    with pytest.raises(InputError, match="visit looks like a serial number"):
        analyse(table.assign(visit=1000 + 2 * cases_later + rng.integers(2, size=len(table))))
    volume = rng.normal(1_500_000 + 100_000 * table.label, 100_000).round()
    assert "volume" in analyse(table.assign(volume=volume)).audit.features
