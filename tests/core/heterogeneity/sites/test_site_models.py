from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mlhet import InputError, site_heterogeneity
from mlhet.core.heterogeneity.sites.models import choice, forest
from mlhet.core.heterogeneity.sites.models.new_site import model_based_concordance
from mlhet.views import report_of
from validation.heterogeneity import confounds


def analyse(table, **options):
    return site_heterogeneity(table, "label", "site", **{"folds": 2, "repeats": 1, **options})


def analyse_study(study, **options):
    return analyse(study.columns | {"label": study.label, "site": study.site}, **options)


def balance(table):
    sizes = table.groupby(["site", "label"]).label.transform("size")
    weights = table.site.map(1 / (1 / pd.crosstab(table.site, table.label)).sum(axis=1)) / sizes
    return (weights / weights.mean()).to_numpy()


@pytest.fixture
def messy(consortium):
    """Shuffled, with gaps, text, a constant, a feature that a site lacks and a site that is too small."""
    table = consortium(((30, 12), (15, 28), (20, 20), (2, 9)), p=5).sample(frac=1, random_state=0)
    rng = np.random.default_rng(0)
    table.iloc[::9, 1] = np.nan
    age, sex = rng.normal(40 + 5 * table.label, 9).round(), rng.choice(["F", "M"], len(table))
    return table.assign(age=age, sex=sex, one=1.0, x4=table.x4.where(table.site != "s1"))


@pytest.mark.parametrize(
    "last",
    [LogisticRegression(solver="newton-cholesky"), ExtraTreesClassifier(5, random_state=0), GaussianNB()],
    ids=["decision function", "depends on the order of rows", "extreme probabilities"],
)
def test_an_estimators_aucs_equal_leave_one_group_out(messy, last):
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["sex"]), remainder=SimpleImputer(keep_empty_features=True)
    )
    pipeline = make_pipeline(columns, last)
    result = analyse(messy, estimator=pipeline)
    x, folds = messy.drop(columns=["site", "label"]), {"groups": messy.site, "cv": LeaveOneGroupOut()}
    expected = cross_val_score(pipeline, x, messy.label, scoring="roc_auc", **folds)
    assert [site.auc.value for site in result.sites] == pytest.approx(expected[:3], abs=1e-12)
    risks = cross_val_predict(pipeline, x, messy.label, method="predict_proba", **folds)[:, 1]
    assert result.held_out.probabilities == pytest.approx(risks, abs=1e-9)
    assert not hasattr(last, "classes_") and result.model == type(last).__name__


def test_an_estimator_gets_an_array_for_an_array_and_may_fail_at_a_small_site(consortium):
    table = consortium(((4, 4), (30, 30), (30, 30)))
    x, estimator = table.filter(like="x").to_numpy(), KNeighborsClassifier(15)
    result = site_heterogeneity(x, table.label, table.site, estimator=estimator, repeats=1)
    expected = cross_val_score(
        estimator, x, table.label, groups=table.site, cv=LeaveOneGroupOut(), scoring="roc_auc"
    )
    assert [site.auc.value for site in result.sites] == pytest.approx(expected)
    assert np.isnan(result.transfer[0]).all() and "could not be fitted" in repr(result)


def test_an_estimator_that_cannot_take_adjusted_features_is_still_judged(consortium):
    table = consortium(p=4)
    table.iloc[:, :4] = table.iloc[:, :4].clip(lower=0).round()
    table["age"] = np.random.default_rng(0).uniform(20, 60, len(table))
    result = analyse(table, estimator=MultinomialNB())
    assert result.adjusted_auc is None and "no adjusted AUC" in result.cautions[-1]
    assert "Covariates alone" in repr(result) and result.new_site_auc.value > 0.5


@pytest.mark.parametrize("harmonise", [False, True])
@pytest.mark.parametrize("model", ["svm", "logistic", "lda", "forest"])
def test_a_held_out_sites_labels_do_not_reach_its_model(messy, monkeypatch, model, harmonise):
    monkeypatch.setattr(forest, "_TREES", 2)
    options = {"model": model, "harmonise": harmonise}
    table = messy[messy.site != "s3"]
    here, rng = (table.site == "s0").to_numpy(), np.random.default_rng(1)
    relabelled = table.assign(label=np.where(here, rng.integers(2, size=len(table)), table.label))
    before, after = (analyse(each, **options).held_out.scores for each in (table, relabelled))
    assert after[here] == pytest.approx(before[here], abs=1e-4)
    assert np.abs(after - before)[~here].max() > 0.05


def test_nor_do_they_reach_an_estimator_that_is_adjusted_for_covariates(messy):
    """Whatever the model of s0 is fitted on or is asked to score is the same under other labels at s0."""
    seen = []

    class Recording(LogisticRegression):
        def fit(self, x, y):
            self.training_ = (len(x), np.sum(x.to_numpy() ** 2), np.sum(y @ x.to_numpy()))
            return super().fit(x, y)

        def decision_function(self, x):
            if (self.training_[0], len(x)) == (83, 42):
                seen.append((*self.training_, np.sum(x.to_numpy() ** 2)))
            return super().decision_function(x)

    table = messy[messy.site != "s3"].drop(columns=["x1", "x4", "sex"])
    for labels in table.label, table.label ^ ((table.site == "s0") & (table.age > 42)):
        analyse(table.assign(label=labels), estimator=Recording(max_iter=1000), jobs=1)
    before, after = np.split(np.array(seen), 2)
    assert len(np.unique(before[:, 1])) == 2 and after == pytest.approx(before)


@pytest.mark.parametrize("p", [5, 150], ids=["tall", "wide"])
def test_logistic_and_lda_equal_their_definitions(consortium, p):
    table = consortium(((30, 12), (15, 28), (20, 20)), p=p)
    table.iloc[::9, 1] = np.nan
    here = table.site == "s0"
    train = table[~here]
    scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(train.filter(like="x"))
    x, new = (scaler.transform(each.filter(like="x")) for each in (train, table[here]))
    logistic = LogisticRegression(C=1 / p, tol=1e-10).fit(x, train.label, balance(train))
    assert analyse(table, model="logistic").held_out.scores[here] == pytest.approx(
        logistic.decision_function(new), abs=1e-4
    )

    # The discriminant fills a gap in training with its own site's mean.
    filled = train.filter(like="x").fillna(train.filter(like="x").groupby(train.site).transform("mean"))
    x, new = (scaler.fit(filled).transform(each) for each in (filled, table[here].filter(like="x")))
    residuals = (
        x - pd.DataFrame(x, train.index).groupby([train.site, train.label]).transform("mean").to_numpy()
    )
    cases, controls = (np.average(x, axis=0, weights=balance(train) * (train.label == y)) for y in (1, 0))
    covariance = residuals.T @ residuals / (len(x) - 4) + 4 * p / len(x) * np.eye(p)
    expected = (new - (cases + controls) / 2) @ np.linalg.solve(covariance, cases - controls)
    assert analyse(table, model="lda").held_out.scores[here] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("p", [20, 400], ids=["tall", "wide"])
def test_a_large_tables_short_cuts_give_the_same_discriminant(consortium, monkeypatch, p):
    table = consortium(((30, 12), (15, 28), (20, 20), (40, 40)), p=p, d=4)
    plain = analyse(table, folds=3)
    monkeypatch.setattr("mlhet.core.heterogeneity.sites.intake.subjects._SINGLE_PRECISION_FROM", 0)
    monkeypatch.setattr(choice, "LARGE", (100, 10))
    large = analyse(table, folds=3)
    assert large.held_out.scores == pytest.approx(plain.held_out.scores, rel=1e-3, abs=1e-4)
    assert large.transfer == pytest.approx(plain.transfer, abs=0.03)
    assert large.pooled.auc == pytest.approx(plain.pooled.auc, abs=0.01)
    with pytest.raises(InputError, match="quick enough"):
        analyse(table, model="svm")


def test_the_discriminant_removes_noise_that_thousands_of_features_share(consortium):
    table = consortium(((30, 30),) * 4, p=6000, d=0)
    rng = np.random.default_rng(1)
    table.iloc[:, :6000] = rng.normal(0.1 * np.outer(table.label, np.tile([1.2, -1], 3000)))
    table.iloc[:, :6000] += rng.normal(size=(240, 5)) @ rng.normal(size=(5, 6000)) / np.sqrt(5)
    default, more_ridge = (analyse(table, cost=cost).new_site_auc.value for cost in (None, 1 / 6000))
    assert default > 0.98 and default > more_ridge + 0.1


def test_a_search_by_site_gets_the_sites_as_groups(consortium):
    table = consortium(((30, 30),) * 4, p=5)
    search = GridSearchCV(
        LogisticRegression(), {"C": [1e-3, 1]}, cv=LeaveOneGroupOut(), scoring="neg_log_loss"
    )
    x, here = table.filter(like="x"), table.site == "s0"
    expected = sklearn.clone(search).fit(x[~here], table.label[~here], groups=table.site[~here])
    found = analyse(table, estimator=search).held_out.scores[here]
    assert found == pytest.approx(expected.decision_function(x[here]))


def test_the_seed_reaches_an_unseeded_estimator(consortium):
    pipeline = make_pipeline(StandardScaler(), ExtraTreesClassifier(2))
    first, again, other = (
        analyse(consortium(), estimator=pipeline, seed=s).held_out.scores for s in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert pipeline[-1].random_state is None


@pytest.mark.parametrize("names", [("control", "patient"), ("well", "ill")])
def test_a_frozen_model_is_read_by_its_classes(consortium, names):
    table = consortium(f=1)
    table["label"] = np.array(names)[table.label]
    frozen = FrozenEstimator(LogisticRegression().fit(table.filter(like="x"), table.label))
    held = (result := analyse(table, estimator=frozen, positive=names[1])).held_out
    assert result.new_site_auc.value > 0.85 and np.corrcoef(held.probabilities, held.labels)[0, 1] > 0.5


def test_scikit_learns_settings_and_one_openmp_thread_reach_the_workers(consortium):
    from threadpoolctl import ThreadpoolController

    seen, openmp = set(), ThreadpoolController().select(user_api="openmp")

    class Recording(GaussianNB):
        def fit(self, x, y):
            seen.add((sklearn.get_config()["working_memory"], *{p["num_threads"] for p in openmp.info()}))
            return super().fit(x, y)

    with sklearn.config_context(working_memory=7):
        analyse(consortium(), estimator=Recording(), jobs=2)
    assert seen == {(7, 1)}


def test_harmonising_mends_other_units_and_reports_both(consortium):
    table = consortium(((60, 60),) * 4, f=1)
    changed = table.copy()
    changed.loc[table.site == "s1", "x0":"x5"] *= 1000
    result, clean = analyse(changed, harmonise=True), analyse(table, harmonise=True)
    assert result.new_site_auc.value == pytest.approx(clean.new_site_auc.value, abs=0.001)
    assert (
        result.unharmonised_auc.value == analyse(changed).new_site_auc.value < clean.new_site_auc.value - 0.03
    )


def test_features_that_only_tell_age_add_nothing():
    study = confounds.brains(
        np.random.default_rng(0), d=0, gaps=1, n=100, ageing=lambda age: age + age**2 / 2
    )
    result, unadjusted = analyse_study(study), analyse_study(study, covariates="none")
    assert (
        result.new_site_auc.value == unadjusted.new_site_auc.value > 0.7 and unadjusted.adjusted_auc is None
    )
    assert result.covariates_auc.value == pytest.approx(0.76, abs=0.03)
    assert result.adjusted_auc.low < 0.5 < result.adjusted_auc.high
    assert [sum(f.verdict == "shared" for f in each.features) for each in (result, unadjusted)] == [0, 41]
    assert "add nothing evident to age and sex" in report_of(result).verdict
    ages = pd.Series(study.covariates["age"]).groupby([study.site, study.label]).mean()
    assert (result.balance[0].positive, result.balance[0].negative) == pytest.approx((ages[0, 1], ages[0, 0]))


def test_adjusting_keeps_a_real_effect():
    rng = np.random.default_rng
    confounded = analyse_study(confounds.brains(rng(0), gaps=1, n=100))
    matched = analyse_study(confounds.brains(rng(0), n=100, ageing=np.zeros_like))
    assert confounded.adjusted_auc.value == pytest.approx(matched.new_site_auc.value, abs=0.02)


def test_which_columns_are_covariates(messy):
    def covariates(table=messy, **options):
        return analyse(table, model="lda", **options).audit.covariates

    assert covariates(features=["x0", "x2"]) == covariates(exclude=["age", "sex"]) == ("age", "sex")
    assert covariates(covariates=["x3"]) == ("x3",) and covariates(features=["age"]) == ()
    renamed = messy.rename(columns={"age": "AGE_AT_SCAN", "sex": "Gender", "x0": "brain_age"})
    assert covariates(renamed) == ("AGE_AT_SCAN", "Gender")


def test_a_site_without_a_covariate_or_without_overlap_is_named(messy):
    lacking = analyse(messy.assign(age=messy.age.where(messy.site != "s2")))
    assert lacking.compared == ("s0", "s1") and lacking.cautions[-1].endswith("no part in f: s2.")
    apart = analyse(messy.assign(sex=messy.sex.where(messy.site != "s2", messy.label.map({0: "F", 1: "M"}))))
    assert apart.compared == ("s0", "s1") and apart.cautions[-1].endswith("no part in f: s2.")


def test_a_site_without_ages_does_not_pass_for_another_pattern():
    study = confounds.brains(np.random.default_rng(0), gaps=1, n=100)
    table = pd.DataFrame(study.columns | {"label": study.label, "site": study.site})
    result = analyse(table.assign(age=table.age.where(table.site != 5)), model="lda")
    assert result.homogeneity_p == pytest.approx(analyse(table[table.site != 5], model="lda").homogeneity_p)
    assert result.sites[5].adjusted_auc is None
    assert report_of(result).verdict.count("at 5 of the 6 sites") == 2


def test_a_covariate_that_only_cases_have_is_not_said_to_be_adjusted_for(messy):
    table = messy.assign(age=messy.age.where(messy.label == 1))
    result = analyse(table, model="lda")
    assert result.audit.covariates == ("sex",) and "age" not in report_of(result).verdict.split()
    assert result.cautions[0].startswith("Nothing is adjusted for age")
    with pytest.raises(InputError, match="too few subjects have values"):
        analyse(table, model="lda", covariates="age")


def test_a_pipeline_may_choose_its_columns_by_type(consortium):
    table, rng = consortium(p=4), np.random.default_rng(0)
    table = table.assign(grade=rng.integers(1, 4, len(table)), smoker=rng.random(len(table)) < 0.3, one=1.0)
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include=float)),
        (OneHotEncoder(), make_column_selector(dtype_exclude=float)),
    )
    pipeline = make_pipeline(columns, LogisticRegression())
    x, folds = table.drop(columns=["site", "label"]), {"groups": table.site, "cv": LeaveOneGroupOut()}
    expected = cross_val_predict(pipeline, x, table.label, method="decision_function", **folds)
    result = analyse(table, estimator=pipeline)
    assert result.held_out.scores == pytest.approx(expected)
    assert "The estimator still gets one." in result.notes


@pytest.mark.parametrize("model", ["logistic", "lda", "forest"])
def test_probabilities_of_a_rare_class_average_its_share(model, monkeypatch):
    monkeypatch.setattr(forest, "_TREES", 25)
    rng = np.random.default_rng(0)
    x, label = rng.normal(size=(600, 3)), np.arange(600) % 5 == 0
    held = site_heterogeneity(
        x + 0.6 * label[:, None], label, np.arange(600) % 2, model=model, folds=2, repeats=1
    ).held_out
    assert held.probabilities.mean() == pytest.approx(0.2, abs=0.025)


def test_model_based_concordance_equals_the_sum_over_pairs():
    risks = np.random.default_rng(0).integers(1, 9, 30) / 10
    pairs = [(p * (1 - q), (np.sign(p - q) + 1) / 2) for p, q in permutations(risks, 2)]
    weights, wins = np.transpose(pairs)
    assert model_based_concordance(risks) == pytest.approx(np.average(wins, weights=weights))


def test_case_mix_spreads_the_aucs_but_is_no_other_pattern():
    rng, site = np.random.default_rng(0), np.repeat(np.arange(8), 600)
    x = rng.normal(size=(len(site), 3)) * np.geomspace(0.5, 2, 8)[site, None]
    label = 1 * (rng.logistic(size=len(site)) < x[:, 0])
    result = site_heterogeneity(x, label, site, repeats=1)
    assert result.spread.i_squared > 0.8 and not result.measured.pattern.differs
    for each in result.sites:
        assert result.new_site_range.low < each.auc.value < result.new_site_range.high
        assert each.case_mix_auc == pytest.approx(each.auc.value, abs=3 * each.auc.se)


def test_adjusted_and_unadjusted_aucs_are_compared_on_the_same_sites(consortium):
    table = consortium(((100, 100),) * 4, f=1)
    table.loc[table.site == "s0", "x0":"x11"] = np.random.default_rng(1).normal(size=(200, 12))
    age = np.random.default_rng(0).normal(50, 10, len(table))
    result = analyse(table.assign(age=np.where(table.site == "s0", np.nan, age)), features=["x*"])
    others = np.mean([site.auc.value for site in result.sites[1:]])
    assert (
        result.unadjusted_auc.value == pytest.approx(others, abs=0.002) and others > result.new_site_auc.high
    )
    assert result.adjusted_auc.value == pytest.approx(others, abs=0.02)
