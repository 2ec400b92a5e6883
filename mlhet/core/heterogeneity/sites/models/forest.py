"""The random forest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.estimator import finite_log_odds
from mlhet.core.heterogeneity.sites.models.learner import cells_and_balance
from mlhet.core.stats.logistic import fit_logistic

_TREES = 100


@dataclass(frozen=True, eq=False)
class ForestScorer:
    forest: Any
    trained_on: np.ndarray
    is_case: np.ndarray
    weights = None

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return finite_log_odds(self.forest.predict_proba(values[rows])[:, 1])

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The trees weigh the classes equally, which makes a rare class seem common.

        So the log odds are moved until the training rows, each judged by the trees that did not draw it,
        average their share of cases.
        """
        forest, training = self.forest, values[self.trained_on].astype(np.float32)
        sums, counts = np.zeros((2, len(training)))
        for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
            unseen = np.bincount(drawn, minlength=len(training)) == 0
            sums += unseen * tree.predict_proba(training)[:, 1]
            counts += unseen
        judged = counts > 0
        offset = finite_log_odds(sums[judged] / counts[judged])
        shift = fit_logistic(np.ones((len(offset), 1)), 1.0 * self.is_case[judged], offset=offset, ridge=1e-4)
        return expit(self.scores(values, rows) + shift.coefficients[0])


class ForestLearner:
    takes_any_site = False

    def __init__(self, subjects: SiteSubjects, values: np.ndarray, seed: int) -> None:
        self.values, self._subjects, self._seed = values, subjects, seed

    def fit(self, rows: np.ndarray, *, roughly: bool = False) -> ForestScorer:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(_TREES, min_samples_leaf=3, random_state=self._seed % 2**32)
        is_case = self._subjects.is_case[rows]
        forest.fit(self.values[rows], is_case, cells_and_balance(self._subjects, rows)[1])
        return ForestScorer(forest, rows, is_case)
