"""One linear OWL fit, and one replicate of the published selection study."""

import time
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from rehline import ReHLine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, best_time
from mlhet.core.studies.nbi.trials import ten_candidates
from mlhet.core.studies.select import STUDY, Select
from mlhet.core.svm.active_set import fit_linear
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.published.fold_test import Permutations, fold_tests
from mlhet.core.treatment.selection.published.rules import FOLDS, GRID
from mlhet.core.treatment.trial.baseline import Scaling, contrasts, unit_costs
from mlhet.core.work import Work

MARKERS = 5
GRID_SEARCHES = 5 * 501 * (10 + 9 + 8)
"""In the authors' program: five folds, and in each of three rounds 501 for every candidate left."""

Rule = tuple[np.ndarray, float]


def rows() -> Iterator[Row]:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", ".*sample_weight")
        for n in (200, 1_000, 10_000, 100_000):
            yield _one_fit(n)
        yield from _published()


def _liblinear(x: np.ndarray, y: np.ndarray, cost: np.ndarray) -> Rule:
    fit = LinearSVC(loss="hinge", random_state=0).fit(x, y, sample_weight=cost)
    return fit.coef_[0], fit.intercept_[0]


def _rehline(x: np.ndarray, y: np.ndarray, cost: np.ndarray) -> Rule:
    fit = ReHLine(U=-(cost * y)[None], V=cost[None])
    fit.fit(np.column_stack([x, np.ones(len(x))]))
    return fit.coef_[:-1], fit.coef_[-1]


def _one_fit(n: int) -> Row:
    trial = ten_candidates("linear", True).trial(n, np.random.default_rng(n))
    markers = trial.x(range(MARKERS))
    x, contrast = Scaling.standard(markers)(markers), unit_costs(contrasts(trial))
    y, cost = np.where(contrast > 0, 1.0, -1.0), np.abs(contrast)

    def objective(w: np.ndarray, b: float) -> float:
        return w @ w / 2 + cost @ np.maximum(1 - y * (x @ w + b), 0)

    least, times = objective(*fit_linear(x, y, cost)), {}
    for name, peer in {"LinearSVC": _liblinear, "ReHLine": _rehline}.items():
        # Both peers penalise the intercept and stop at a tolerance, so they end a little higher.
        assert -1e-5 < objective(*peer(x, y, cost)) / least - 1 < 1e-2, name
        times[name] = best_time(partial(peer, x, y, cost), 3 if n > 1_000 else 20)
    fastest = min(times, key=times.__getitem__)
    return Row(
        f"One linear OWL fit, {n:,} patients by {MARKERS} markers",
        best_time(partial(fit_linear, x, y, cost), 20),
        fastest,
        times[fastest],
        target=5 if n <= 1_000 else 2,
    )


def _published() -> Iterator[Row]:
    trial = ten_candidates("linear", True).trial(1_000, np.random.default_rng(0))
    folds = fold_tests(trial, Settings(permutations=500), Work())
    theirs = ours = 0.0
    for fold in folds:
        x, training = fold.trial.x([0, 1, 2, 8]), fold.training
        splits = PredefinedSplit(np.repeat(np.arange(FOLDS), np.diff(training.starts)))
        start = time.process_time()
        search = GridSearchCV(SVC(kernel="linear"), {"C": GRID}, cv=splits)
        search.fit(x[: fold.size], training.arm, sample_weight=training.costs[FOLDS])
        theirs += (time.process_time() - start) / len(folds)

        # The authors' scikit-learn scored folds without the weights, and today's uses them.
        search.set_params(scoring=lambda rule, x, arm: np.sum(rule.predict(x) == arm))
        search.fit(x[: fold.size], training.arm, sample_weight=training.costs[FOLDS])
        assert np.mean(search.predict(x[fold.size :]) == fold.recommend(x)) > 0.99

        Permutations(fold, (0, 1, 2), 8).run_until(1)
        test = Permutations(fold, (0, 1, 2), 8)
        start = time.process_time()
        test.run_until(501)
        ours += (time.process_time() - start) / 500 / len(folds)
    yield Row("One permutation of the published test, 1,000 patients", ours, "GridSearchCV(SVC)", theirs)

    study, replicates = Select(n=1_000, existing=True, method="published"), 10
    STUDY.replicate(study, np.random.default_rng(replicates), Work())
    start = time.process_time()
    for seed in range(replicates):
        STUDY.replicate(study, np.random.default_rng(seed), Work())
    yield Row(
        "One replicate of the published selection study, 1,000 patients",
        (time.process_time() - start) / replicates,
        f"{GRID_SEARCHES:,} GridSearchCV(SVC) calls",
        theirs * GRID_SEARCHES,
        target=4_000,
        note="CPU time. The peer's is five calls, multiplied. Ours stops permuting once a round is settled.",
    )
