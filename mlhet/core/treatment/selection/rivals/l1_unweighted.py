"""What the NBI paper's l1-OWL (Table S.5) seems to have been: an l1 SVM that ignores the outcome.

The paper's selection is no better than chance. scikit-learn's `LinearSVC` is its one SVM with an l1
penalty, and until late 2019 it dropped `sample_weight` in silence (scikit-learn issue 10873). Without
its weights OWL predicts a randomised arm, and so keeps markers at random. This is an inference from the
figures: the authors' public program has no l1 code. It is for the studies only.
"""

import warnings
from collections.abc import Sequence
from threading import Lock

import numpy as np

from mlhet.core.stats.folds import out_of_fold
from mlhet.core.treatment.selection.method import Choice, Settings
from mlhet.core.treatment.selection.published.owl import WithPublishedOwl
from mlhet.core.treatment.selection.published.rules import GRID, folds_of, training_set
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import Work

_LIBLINEAR = Lock()
"""It has one random generator for the whole process, so fits on several threads would not be repeatable."""


class UnweightedL1(WithPublishedOwl):
    name = "l1-unweighted"
    summary = "Markers were selected by a support vector machine with an l1 penalty and no outcome weights."
    study_caution = (
        "That the paper's l1-OWL ignored the outcome is inferred from its figures, not stated. "
        "This method selects at random; l1-owl is the weighted one."
    )
    is_linear = True

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        training = training_set(trial, np.arange(len(trial)), stream(settings.seed, 0))
        x, arm = trial.x([*existing, *candidates])[training.patients], training.arm

        def is_right(fitted_on: np.ndarray, held: np.ndarray) -> np.ndarray:
            """Patients by values of C."""
            work.check()
            fits = (_fit(x[fitted_on], arm[fitted_on], C) for C in GRID)
            return np.column_stack([(x[held] @ w + b > 0) == (arm[held] > 0) for w, b in fits])

        correct = out_of_fold(folds_of(training), is_right).sum(axis=0)
        w, _ = _fit(x, arm, GRID[correct.argmax()])
        return Choice(tuple(m for m, weight in zip(candidates, w[len(existing) :], strict=True) if weight))


def _fit(x: np.ndarray, arm: np.ndarray, C: float) -> tuple[np.ndarray, float]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    with _LIBLINEAR, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = LinearSVC(penalty="l1", dual=False, C=C, random_state=0).fit(x, arm)
    return fit.coef_[0], fit.intercept_[0]
