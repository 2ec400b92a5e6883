from itertools import combinations

import numpy as np
import pytest

from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.treatment.rules.learners.tree import learn_tree
from mlhet.core.treatment.terms.bins import round_cut
from mlhet.core.work import Work


def best_by_brute_force(questions, scores, patients, depth, leaf, price):
    if patients.sum() < leaf:
        return -np.inf
    split = [
        sum(
            best_by_brute_force(questions, scores, patients & side, depth - 1, leaf, price)
            for side in (yes, ~yes)
        )
        for yes in (questions if depth else [])
    ]
    return max(scores[patients].sum(axis=0).max(), max(split, default=-np.inf) - price)


@pytest.mark.parametrize(
    ("arms", "leaf", "price"), [(2, 1, 0), (3, 1, 0), (2, 15, 0), (4, 8, 0.5), (2, 5, 0.6)]
)
@pytest.mark.parametrize("seed", range(3))
def test_the_tree_is_the_best_of_all_on_numbers_gaps_and_categories(arms, leaf, price, seed):
    rng, n = np.random.default_rng(seed), 90
    number, site = rng.integers(6, size=n), rng.choice(list("ABCDE"), n)
    gappy = np.where(rng.random(n) < 0.2, np.nan, rng.integers(4, size=n))
    questions = [number > cut for cut in range(5)] + [gappy > cut for cut in range(-1, 3)]
    questions += [gappy <= cut for cut in range(3)]
    questions += [np.isin(site, levels) for size in (1, 2) for levels in combinations("ABCDE", size)]
    scores, markers = rng.normal(size=(n, arms)), encode(as_table({"a": number, "b": gappy, "c": site}))

    tree = learn_tree(markers, scores, leaf=leaf, price=price, work=Work())
    variances = [np.var(first - second) for first, second in combinations(scores.T, 2)]
    each = price * np.sqrt(n * np.mean(variances))
    worth = (scores * tree.by_arm(markers)).sum() - each * len(tree.questions)
    assert worth == pytest.approx(best_by_brute_force(questions, scores, np.ones(n, bool), 2, leaf, each))


def test_among_many_markers_it_finds_two_that_matter_only_together():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 80))
    contrast = rng.normal(np.sign(x[:, 7] * x[:, 70]))
    tree = learn_tree(encode(as_table(x)), np.column_stack([contrast, -contrast]), work=Work())
    assert {question.marker for question in tree.questions} == {"X8", "X71"}


def test_a_tree_reads_as_sentences_with_round_cut_offs():
    rng = np.random.default_rng(0)
    age, smoker = rng.choice([31.7, 44.2, 58.9, 73.1], 400), rng.integers(2, size=400)
    markers, treat = encode(as_table({"age": age, "smoker": smoker})), (age > 50) & (smoker == 1)
    tree = learn_tree(markers, np.column_stack([treat, ~treat]) * 1.0, work=Work()).rounded(markers)
    text = tree.describe(markers, ["drug", "placebo"]).text
    assert text == "Give drug if age is above 50 and smoker is 1. Otherwise give placebo."


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (55, 56, 55),
        (4.31, 4.72, 4.5),
        (-0.02, 0.3, 0),
        (1234, 2900, 2000),
        (-7.4, -6.1, -7),
        (3e-7, 8e-7, 5e-7),
    ],
)
def test_a_cut_is_the_roundest_number_between_its_neighbours(low, high, cut):
    assert round_cut(low, np.array([low, high], dtype=float)) == cut
