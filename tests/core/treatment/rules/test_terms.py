import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal

from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.treatment.rules.learners.terms import sum_of_terms
from mlhet.core.treatment.terms import posterior
from mlhet.core.treatment.terms.dictionary import Dictionary, one_marker_block, pair_block
from mlhet.core.work import Work

EFFECTS = {
    "a is higher": lambda x: x.a,
    "a is above 2": lambda x: np.where(x.a > 2, 1.5, -0.5),
    "a is nearer either end": lambda x: (x.a**2 - 7) / 5,
    "a is above -2 but at most 1": lambda x: np.where(x.a.between(-1, 1), 1.0, -1.0),
    "site is B or D": lambda x: np.where(x.site.isin(["B", "D"]), 1.0, -1.0),
    "yes is 1": lambda x: 2.0 * x.yes - 1,
    # A pair has ten bins here, so its line is flat within the outer tenths.
    "a is higher, where yes is 1": lambda x: (x.a.clip(-4, 4) + 0.5) * x.yes - 0.25,
    "yes is 0 and site is A": lambda x: np.where((x.yes == 0) & (x.site == "A"), 2.5, -0.5),
}


def learned(markers, scores):
    return sum_of_terms(markers, scores, posterior.fit_terms(markers, scores, Work()))


@pytest.mark.parametrize("words", EFFECTS)
def test_each_kind_of_effect_is_found_and_named(words):
    rng, n = np.random.default_rng(0), 900
    site = np.repeat(list("ABCDE"), [200, 190, 180, 170, 160])
    x = pd.DataFrame(
        {
            "a": rng.binomial(20, 0.5, n) - 10,
            "b": rng.normal(size=n),
            "yes": rng.integers(2, size=n),
            "site": site,
        }
    )
    effect, markers = np.asarray(EFFECTS[words](x)), encode(as_table(x))
    contrast = rng.normal(effect)
    rule = learned(markers, np.column_stack([contrast, np.zeros(n)]))
    benefit = rule.by_arm(markers) @ [1, -1]
    assert np.mean((benefit - effect) ** 2) < 0.05 * effect.var()
    assert (rule.leading[0].words, rule.leading[0].favours) == (words, 0)
    assert rule.importance["b"] < 0.2


def test_one_effects_posterior_is_bayes_rule_over_the_terms_written_out():
    rng, n = np.random.default_rng(0), 40
    x = rng.integers(3, size=(n, 2))
    markers, y = encode(as_table(x)), rng.normal(0.5 * x[:, 0] - 0.5)
    terms = Dictionary([one_marker_block(markers), pair_block(markers, [(0, 1)])])
    covariances = [
        [np.eye(n) + v * np.outer(t, t) for v in posterior.VARIANCES[1:]]
        for t in terms.combination(np.eye(len(terms)))
    ]
    likelihood = np.array([[multivariate_normal.pdf(y, cov=each) for each in row] for row in covariances])
    odds = 0.25 * terms.prior * likelihood.mean(axis=1) * (terms.support >= n / 5)
    part = posterior._SingleEffect(terms, 1, n, np.ones(len(terms))).fit(y[None])
    of_none = multivariate_normal.pdf(y, cov=np.eye(n))
    assert part.chances == pytest.approx(odds / (odds.sum() + 0.75 * of_none))
    assert part.log_factor == pytest.approx(np.log(4 * odds.sum() / of_none))


def test_many_weak_markers_add_up():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 30))
    effect, markers = 0.06 * x.sum(axis=1), encode(as_table(x))
    rule = learned(markers, np.column_stack([rng.normal(effect), np.zeros(1500)]))
    assert np.corrcoef(rule.by_arm(markers)[:, 0], effect)[0, 1] > 0.85


def test_among_many_markers_it_finds_two_that_matter_only_together():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 80))
    contrast = rng.normal(np.sign(x[:, 7] * x[:, 70]))
    rule = learned(encode(as_table(x)), np.column_stack([contrast, -contrast]))
    assert {name for name, chance in rule.importance.items() if chance > 0.5} == {"X8", "X71"}


def test_an_arm_that_wins_by_a_hair_for_a_few_is_given_to_nobody(monkeypatch):
    x = np.arange(1000.0)
    markers = encode(as_table(x))

    def arms(harm):
        scores = np.column_stack([np.where(x < 50, -harm, 2) + np.tile([1, -1], 500), np.zeros(1000)])
        return set(learned(markers, scores).by_arm(markers).argmax(axis=1))

    assert (arms(0.03), arms(0.3)) == ({0}, {0, 1})
    monkeypatch.setattr("mlhet.core.treatment.rules.learners.terms._IDLE", 0)
    assert arms(0.03) == {0, 1}


def test_a_few_large_scores_in_a_small_group_make_no_rule():
    group, contrast = np.arange(1000) < 20, 0.3 + np.tile([1.0, -1.0], 500)
    contrast[:2] = -15
    markers = encode(as_table(group))
    rule = learned(markers, np.column_stack([contrast, np.zeros(1000)]))
    assert rule.importance["X1"] < 0.3


@pytest.mark.parametrize("seed", range(6))
def test_two_markers_that_add_up_are_not_taken_for_corners(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((800, 2))
    effect, markers = 2 * (x[:, 0] - x[:, 1]), encode(as_table(x))
    rule = learned(markers, np.column_stack([rng.normal(effect), np.zeros(800)]))
    assert {term[:2] for term in rule.leading[:2]} == {("X1 is higher", 0), ("X2 is higher", 1)}
    assert np.mean((rule.by_arm(markers) @ [1, -1] - effect) ** 2) < 0.02 * effect.var()


def test_a_terms_chance_counts_the_pairs_that_hold_its_marker():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    effect = (x[:, 0] > 0) * (1 + 0.6 * (x[:, 1] > -1))
    rule = learned(encode(as_table(x)), np.column_stack([rng.normal(effect), np.zeros(400)]))
    assert "X2" not in rule.leading[0].words
    assert rule.importance["X2"] > 0.01  # ten times the tolerance below
    assert rule.leading[0].chance == pytest.approx(rule.importance["X1"], abs=1e-3)


def test_what_clusters_share_by_chance_is_no_term():
    named = {"allowed for": 0, "ignored": 0}
    for seed in range(5):
        rng, ward = np.random.default_rng(seed), np.repeat(np.arange(20), 30)
        markers = encode(as_table(rng.normal(size=(20, 2))[ward]))
        scores = np.column_stack([rng.normal(rng.normal(0, 0.7, 20)[ward]), np.zeros(600)])
        for how, clusters in zip(named, (ward, None), strict=True):
            chances = posterior.fit_terms(markers, scores, Work(), clusters).chances
            named[how] += chances.sum(axis=1).max() > 0.9
    assert named == {"allowed for": 0, "ignored": 5}
