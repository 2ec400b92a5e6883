"""Learning a rule beside a causal forest, and the search for a tree."""

import warnings
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, best_time
from mlhet import TermsLearner, fit_rule
from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.treatment.rules.learners.tree import learn_tree
from mlhet.core.work import Work, allowed_cores, one_blas_thread
from validation.treatment.designs import draw

FOREST_TREES = 2_000
"""As in grf by default."""


def rows() -> Iterator[Row]:
    yield _one_rule()
    yield _tree()
    yield _many_categories()


def _one_rule() -> Row:
    from econml.dml import CausalForestDML

    (x, arm, outcome, new), cores = draw("Corner", 0), allowed_cores()
    ours = TermsLearner()
    forest = CausalForestDML(discrete_treatment=True, n_estimators=FOREST_TREES, n_jobs=cores, random_state=0)
    seconds = best_time(lambda: ours.fit(x, outcome, arm=arm))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of econml's use of scikit-learn
        theirs = best_time(lambda: forest.fit(outcome, arm, X=x), 1)
    agreement = np.mean(ours.predict(new) == (forest.effect(new) > 0))
    work, peer = (
        "One default rule, 500 patients by 10 markers",
        f"econml's `CausalForestDML`, {FOREST_TREES:,} trees",
    )
    return Row(work, seconds, peer, theirs, 20, f"{agreement:.0%} the same recommendations")


@one_blas_thread()
def _tree() -> Row:
    """The peer, policytree, needs R. Three such sorts take about a hundredth of the time of its search."""
    rng = np.random.default_rng(0)
    x = rng.integers(32, size=(10_000, 10)) * 1.0
    better = (x[:, 0] > 11) & (x[:, 1] < 20)
    scores, markers = rng.normal(np.column_stack([better, ~better])), encode(as_table(x))
    seconds = best_time(lambda: learn_tree(markers, scores, work=Work()), 20)
    theirs = best_time(lambda: [np.argsort(column, kind="stable") for column in markers.values.T], 20)
    assert np.array_equal(learn_tree(markers, scores, work=Work()).by_arm(markers)[:, 0], better)
    work = "The best tree of depth 2, 10,000 patients by 10 markers of 32 values"
    return Row(work, seconds, "A stable `argsort` of each column", theirs, 1 / 3)


def _many_categories() -> Row:
    """With the tree and both held-out values, on one core."""
    rng = np.random.default_rng(0)
    x, arm = rng.integers(100, size=(4_000, 20)), rng.integers(2, size=4_000)
    outcome, names = rng.normal(arm * (x[:, 0] < 30)), [f"X{j + 1}" for j in range(20)]
    seconds = best_time(lambda: fit_rule(x, arm, outcome, categorical=names, jobs=1), 1)
    return Row("`itr fit`, 4,000 patients, 20 markers of 100 categories", seconds, "The time allowed", 10, 1)
