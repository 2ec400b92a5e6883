import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mlhet import InputError, site_heterogeneity
from mlhet.core.errors import Cancelled, in_python, worded
from mlhet.core.heterogeneity.sites.models.testing import wins_within
from mlhet.core.work import Work
from mlhet.views import report_of


def analyse(table, **options):
    return site_heterogeneity(table, "label", "site", **{"repeats": 1, **options})


def figures(result):
    return [result.f.value, result.f.low, result.f.high, result.homogeneity_p, result.new_site_auc.value]


def left_out(result):
    return {name: group.reason for group in result.audit.left_out for name in group.names}


def scikit_scores(train, test):
    sizes = pd.crosstab(train.site, train.label)
    weights = train.site.map(1 / (1 / sizes).sum(axis=1)) / train.groupby(["site", "label"]).label.transform(
        "size"
    )
    x = train.filter(like="x")
    model = make_pipeline(SimpleImputer(), StandardScaler(), SVC(kernel="linear", C=1 / x.shape[1], tol=1e-8))
    model.fit(x, train.label, svc__sample_weight=weights / weights.mean())
    return model.decision_function(test.filter(like="x"))


@pytest.mark.parametrize(
    ("p", "times"), [(5, 9), (40, 9), (60, 1), (2500, 1)], ids=["primal", "tall", "gram", "gram in blocks"]
)
def test_held_out_scores_equal_scikit_learns(consortium, p, times):
    sizes = times * np.array([(30, 12), (15, 28), (20, 20)])
    table = consortium(sizes, p=p).sample(frac=1, random_state=0, ignore_index=True)
    table.iloc[::9, 1] = table.iloc[::13, p - 1] = np.nan
    result = analyse(table, model="svm")
    for k, site in enumerate(result.sites):
        here = table.site == site.name
        expected = scikit_scores(table[~here], table[here])
        assert result.held_out.scores[here] == pytest.approx(expected, abs=0.01)
        assert site.auc.value == pytest.approx(roc_auc_score(table.label[here], result.held_out.scores[here]))
        if k:
            alone = scikit_scores(table[table.site == "s0"], table[here])
            assert result.transfer[0, k] == pytest.approx(roc_auc_score(table.label[here], alone), abs=0.01)
    weights = [30 * 12 / 42, 15 * 28 / 43, 10]
    assert result.new_site_auc.value == pytest.approx(
        np.average([s.auc.value for s in result.sites], weights=weights)
    )


def test_one_sort_gives_every_groups_auc():
    rng = np.random.default_rng(0)
    scores, is_case, group = 1.0 * rng.integers(-3, 4, 200), rng.random(200) < 0.4, rng.choice([0, 1, 3], 200)
    wins, pairs = wins_within(scores, is_case, group, 4)
    expected = [roc_auc_score(is_case[group == k], scores[group == k]) for k in (0, 1, 3)]
    assert wins[[0, 1, 3]] / pairs[[0, 1, 3]] == pytest.approx(expected) and pairs[2] == 0


def test_shuffled_labels_are_at_chance_though_site_predicts_them(consortium):
    results = []
    for seed in range(50):
        table = consortium(((45, 8), (8, 45), (30, 10), (12, 30)), seed=seed)
        shuffled = table.groupby("site").label.transform(np.random.default_rng(seed).permutation)
        results.append(analyse(table.assign(label=shuffled)))
    assert results[0].audit.site_auc > 0.8
    aucs = np.array([(r.new_site_auc.value, r.pooled.auc, r.own_site.auc) for r in results])
    assert np.all(np.abs(aucs.mean(axis=0) - 0.5) < 3 * aucs.std(axis=0) / math.sqrt(len(aucs)))
    assert np.mean([r.new_site_auc.low <= 0.5 <= r.new_site_auc.high for r in results]) >= 0.88
    assert np.mean(["cannot tell" in report_of(r).verdict for r in results]) >= 0.9


def test_units_origins_and_site_names_do_not_matter(consortium):
    table = consortium()
    changed = table.assign(
        x0=table.x0 * 1e150, x1=table.x1 * -1e-150, x2=table.x2 + 1e6, site="z" + table.site
    )
    assert figures(analyse(changed[::-1])) == pytest.approx(figures(analyse(table)), rel=1e-3)


def test_any_number_of_jobs_gives_the_same(consortium):
    one, three = (analyse(consortium(), jobs=jobs) for jobs in (1, 3))
    assert figures(one) == figures(three) and np.array_equal(one.transfer, three.transfer)


def test_arrays_series_and_names_agree(consortium):
    table = consortium()
    expected = figures(analyse(table))
    arrays = site_heterogeneity(table.filter(like="x").to_numpy(), table.label.to_numpy(), list(table.site))
    assert figures(arrays) == figures(site_heterogeneity(table, table.label, table.site)) == expected


def test_masks_frames_of_other_libraries_and_shuffled_series_agree(consortium):
    table = consortium(p=5)
    x, gaps = table.filter(like="x"), np.random.default_rng(0).random((len(table), 5)) < 0.03
    expected = figures(site_heterogeneity(x.mask(gaps), table.label, table.site))
    masked = np.ma.array(np.where(gaps, 50, x), mask=gaps)
    assert figures(site_heterogeneity(masked, table.label.to_numpy(), table.site.to_numpy())) == expected
    assert figures(site_heterogeneity(x.mask(gaps), table.label[::-1], table.site[::-1])) == expected
    arrow = pa.Table.from_pandas(x.mask(gaps).assign(label=table.label, site=table.site))
    assert figures(site_heterogeneity(arrow)) == expected


def test_a_third_diagnosis_is_left_out_or_joins_the_controls(consortium):
    table = consortium()
    named = table.assign(label=np.where(table.label, "SZ", np.where(np.arange(len(table)) % 4, "HC", "BD")))
    assert figures(analyse(named, positive="SZ", negative="rest")) == figures(analyse(table))
    result = analyse(named, positive="SZ", negative="HC")
    assert figures(result) == figures(analyse(table[named.label != "BD"])) and not result.audit.n_dropped


def test_a_site_stays_if_what_it_lacks_is_not_used_anyway(consortium):
    table = consortium(((20, 20),) * 4, p=7)
    table.loc[table.site == "s0", "x0":"x3"] = np.nan
    table.loc[table.site == "s1", "x0":"x1"] = table.loc[table.site == "s2", "x2":"x3"] = np.nan
    result = analyse(table)
    assert len(result.sites) == 4 and result.audit.features == ("x4", "x5", "x6")


def test_a_site_with_reversed_labels_is_named(consortium):
    table = consortium(((40, 40),) * 4, f=0.9)
    assert not analyse(table).cautions
    (caution,) = analyse(table.assign(label=table.label ^ (table.site == "s2"))).cautions
    assert caution.startswith("The model of s2 (0.") and "far below chance" in caution


def test_progress_ends_full_and_can_be_cancelled(consortium):
    work = Work()
    analyse(consortium(((20, 20),) * 6 + ((0, 4),)), work=work)
    assert work.done == work.total
    work.cancel()
    with pytest.raises(Cancelled):
        analyse(consortium(), work=work)


def test_columns_that_are_not_features_change_nothing(consortium):
    table = consortium()
    rows = np.arange(len(table))
    cluttered = table.assign(
        SUB_ID=50000 + np.random.default_rng(0).permutation(rows) * 3,
        enrolment=7 * (rows % 80),
        visit_date=[f"2020-{row}" for row in rows],
        species="human",
        version=0.1,
        scanner=table.site.map({"s0": "GE", "s1": "Philips", "s2": "GE"}),
        group=table.label.map({0: "control", 1: "patient"}),
        symptoms=table.x0.where(table.label == 1),
        iq=table.x1.where(table.site != "s2"),
    )
    result = analyse(cluttered)
    assert figures(result) == figures(analyse(table))
    assert left_out(result) == {
        "SUB_ID": "identifiers",
        "enrolment": "row numbers",
        "visit_date": "text with too many categories",
        "species": "constant",
        "version": "constant",
        "scanner=Philips": "constant within each site",
        "group=patient": "copies of the label",
        "symptoms": "mostly missing at a site",
        "iq": "mostly missing at a site",
    }


def test_sites_that_cannot_take_part_change_nothing(consortium):
    table = consortium(((2, 30), (30, 30), (0, 9), (25, 30), (20, 20), (30, 20)))
    table.loc[table.site == "s4", "x1":"x11"] = np.nan
    result = analyse(table)
    assert figures(result) == pytest.approx(figures(analyse(table[table.site.isin(["s1", "s3", "s5"])])))
    assert {site.name: site.left_out for site in result.audit.sites if site.left_out} == {
        "s0": "it has under 3 subjects in a class",
        "s2": "it has one class",
        "s4": "it lacks most features",
    }
    held = result.held_out
    assert list(held.sites) == list(table.site[table.site != "s4"]) and np.isfinite(held.scores).all()
    assert np.array_equal(held.labels, table.label[held.rows])


def test_scattered_gaps_in_many_features_leave_rows_for_f(consortium):
    table = consortium(((50, 50),) * 3, p=300, d=6, f=1)
    table.iloc[:, :300] = table.iloc[:, :300].mask(np.random.default_rng(0).random((300, 300)) < 0.02)
    result = analyse(table)
    assert result.n_complete >= 150 and len(result.audit.features) == 300
    assert result.f.high == 1 and "most complete features" in result.notes[0]


def test_codes_for_missing_values_are_not_measurements(consortium):
    table = consortium()
    table["x1"] = (4 * table.x1).round().clip(lower=-9)  # a true -9, among other negative values
    table.loc[::7, "x0"] = np.nan
    coded = table.fillna(-9999)
    result = analyse(coded)
    assert figures(result) == figures(analyse(table)) and coded.x0.min() == -9999
    assert table.x1.min() == -9 and result.understood == ("-9999 in x0 taken as missing",)


@pytest.mark.filterwarnings("error")
def test_a_site_where_nothing_varies(consortium):
    table = consortium(((20, 20),) * 2, p=3)
    table.loc[table.site == "s0", "x0":"x2"] = 1.0
    result = analyse(table)
    assert result.sites[0].auc.value == 0.5 and (result.f.low, result.f.high) == (0, 1)


def test_the_smallest_table(consortium):
    table = consortium(((3, 3),) * 2)
    result = analyse(table[["site", "label"]].assign(x=table.x0 + 30 * table.label))
    assert result.new_site_auc.low < result.new_site_auc.value == 1
    assert "almost gives away the label" in repr(result)


def test_features_are_sorted_into_kinds(consortium):
    table = consortium(((150, 150),) * 3, d=0)
    for name, effects in {"x0": (1, 1, 1), "x1": (1.5, 0, 0), "x2": (1, -1, 0)}.items():
        table[name] += table.label * table.site.map(dict(zip(("s0", "s1", "s2"), effects, strict=True)))
    features = {feature.name: feature for feature in analyse(table).features}
    assert [features[f"x{j}"].verdict for j in range(4)] == ["shared", "differs", "opposed", "unclear"]
    assert (features["x2"].highest_site, features["x2"].lowest_site) == ("s0", "s1")
    assert features["x0"].d == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("p", [4, 12, 40])
def test_rows_that_agree_by_chance_are_not_copies(consortium, p):
    table = consortium(p=p)
    table.iloc[:, :p] = 1.0 * (table.iloc[:, :p] > 2)
    assert table.iloc[:, :p].duplicated().mean() > 0.02
    assert analyse(table).n_complete == len(table)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda t: t.assign(site="one"), {}, "Two sites"),
        (lambda t: t.assign(site=range(len(t))), {}, "limit is 200"),
        (lambda t: t.assign(site=np.arange(len(t)) // 2), {}, "Two sites"),
        (lambda t: t.assign(label=1), {}, "one class"),
        (lambda t: t.assign(label=t.label + 1), {}, "--positive"),
        (lambda t: t.assign(x0=t.x0.map("{:.2f} mm".format)), {}, "is not a number"),
        (lambda t: pd.concat([t, t[:20]]), {}, "In 20 of the rows, every feature is a copy"),
        (lambda t: pd.concat([t, t[:80].assign(site="again")]), {}, "In 80 of the rows"),
        (lambda t: t.assign(x0=np.sign(t.x0) * 1e308), {}, "infinite values: x0"),
        (lambda t: t.assign(x0=np.inf), {}, "infinite"),
        (lambda t: t[["site", "label"]].assign(x=1), {}, "No feature is left"),
        (lambda t: t[["site", "label"]], {}, "No column is left"),
        (lambda t: t, {"features": ["y"]}, "has no column"),
        (lambda t: t, {"folds": 1}, "--folds"),
        (lambda t: t, {"folds": 2.5}, "--folds"),
        (lambda t: t, {"cost": 0}, "--cost"),
        (lambda t: t, {"model": "tree"}, "one of"),
        (lambda t: t, {"model": "forest", "cost": 1}, "linear models"),
        (lambda t: t, {"estimator": "svm"}, "scikit-learn classifier"),
        (lambda t: t, {"estimator": SVC(), "model": "lda"}, "does not go with"),
        (lambda t: t.assign(x0=t.x0.mask(t.x1 > 1)), {"estimator": SVC()}, "must encode any text and impute"),
        (lambda t: t, {"covariates": "label"}, "cannot be covariates"),
        (lambda t: t.assign(sex=t.label), {}, "covariates tell the classes apart"),
    ],
)
def test_refusals(consortium, change, options, words):
    with pytest.raises(InputError, match=worded(words, in_python)):
        analyse(change(consortium()), **options)
