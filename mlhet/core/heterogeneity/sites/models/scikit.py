"""scikit-learn classifiers: the user's own, and the random forest."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from mlhet.core.data.design import Design
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import UnfittableError, cells_and_balance
from mlhet.core.stats.logistic import fit_logistic

Inputs = Callable[[np.ndarray, np.ndarray], Any]
"""From a matrix and some of its rows, what the estimator is handed."""

_TREES = 100
_SURE = 6.0
"""Log odds. Beyond it scores are squeezed, so that one probability of 0 does not set a class's mean."""


@dataclass(frozen=True, eq=False)
class ScikitScorer:
    fitted: Any
    inputs: Inputs
    weights = None

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The decision function where there is one, as in scikit-learn's own AUC, and else the log odds."""
        if hasattr(self.fitted, "decision_function"):
            with _failures_reported():
                return np.ravel(self.fitted.decision_function(self.inputs(values, rows)))
        return _finite_log_odds(self.probabilities(values, rows))

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if not hasattr(self.fitted, "predict_proba"):
            return np.full(len(rows), np.nan)
        with _failures_reported():
            return np.asarray(self.fitted.predict_proba(self.inputs(values, rows)), dtype=float)[:, 1]


class EstimatorLearner:
    """A clone for each fit, on rows in the table's order and without weights, as in scikit-learn."""

    takes_any_site = True

    def __init__(self, subjects: SiteSubjects, values: np.ndarray, estimator: Any, inputs: Inputs) -> None:
        self.values, self._subjects, self._estimator, self._inputs = values, subjects, estimator, inputs

    def fit(self, rows: np.ndarray) -> ScikitScorer:
        from sklearn.base import clone

        rows = rows[np.argsort(self._subjects.rows[rows])]
        with _failures_reported():
            fitted = clone(self._estimator)
            fitted.fit(self._inputs(self.values, rows), self._subjects.is_case[rows].astype(int))
        return ScikitScorer(fitted, self._inputs)


@dataclass(frozen=True, eq=False)
class ForestScorer:
    votes: ScikitScorer
    trained_on: np.ndarray
    is_case: np.ndarray
    weights = None

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.votes.scores(values, rows)

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The trees weigh the classes equally, which makes a rare class seem common.

        So the log odds are moved until the training rows, each judged by the trees that did not draw it,
        average their share of cases.
        """
        forest, training = self.votes.fitted, values[self.trained_on].astype(np.float32)
        sums, counts = np.zeros((2, len(training)))
        for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
            unseen = np.bincount(drawn, minlength=len(training)) == 0
            sums += unseen * tree.predict_proba(training)[:, 1]
            counts += unseen
        judged = counts > 0
        offset = _finite_log_odds(sums[judged] / counts[judged])
        shift = fit_logistic(np.ones((len(offset), 1)), 1.0 * self.is_case[judged], offset=offset, ridge=1e-4)
        return expit(self.scores(values, rows) + shift.coefficients[0])


class ForestLearner:
    takes_any_site = False

    def __init__(self, subjects: SiteSubjects, values: np.ndarray, seed: int) -> None:
        self.values, self._subjects, self._seed = values, subjects, seed

    def fit(self, rows: np.ndarray) -> ForestScorer:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(_TREES, min_samples_leaf=3, random_state=self._seed % 2**32)
        is_case = self._subjects.is_case[rows]
        forest.fit(self.values[rows], is_case, cells_and_balance(self._subjects, rows)[1])
        return ForestScorer(ScikitScorer(forest, _plain_rows), rows, is_case)


def check_estimator(estimator: object) -> None:
    scores = any(hasattr(estimator, method) for method in ("decision_function", "predict_proba"))
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and scores):
        raise InputError(
            "--estimator must be a scikit-learn classifier or pipeline that has decision_function or "
            "predict_proba, such as LogisticRegression().",
            "--estimator",
        )


def inputs_like(data: Any, design: Design, source_rows: np.ndarray) -> Inputs:
    """An array for an array, and for named columns a pandas frame, in which categories stay as they were."""
    if not (hasattr(data, "columns") or isinstance(data, Mapping)):
        return _plain_rows
    import pandas as pd

    own = {str(name): name for name in getattr(data, "column_names", getattr(data, "columns", data))}

    def original(name: str) -> Any:
        column = data[own[name]]
        return (column if isinstance(column, pd.Series) else pd.Series(np.asarray(column))).iloc[source_rows]

    categories = {
        variable.name: column.array
        for variable in design.variables
        if (column := original(variable.name)).dtype == "category" or variable.levels is not None
    }

    def frame(values: np.ndarray, rows: np.ndarray) -> Any:
        table = pd.DataFrame(values[np.ix_(rows, design.starts[:-1])], columns=list(design.names))
        for name, column in categories.items():
            # A covariate that is blanked in the matrix is one category throughout.
            is_blanked = not values[:, design.columns([design.names.index(name)])].any()
            table[name] = column[np.zeros_like(rows) if is_blanked else rows]
        return table

    # A pipeline may choose its columns by type, so whole numbers and truth values stay what they were.
    types = {
        name: dtype
        for name, has_gaps in zip(design.names, map(np.any, design.missing().T), strict=True)
        if not has_gaps and (dtype := original(name).dtype).kind in "iub"
    }
    if not types:
        return frame
    given = frame(design.values, np.arange(len(design.values))).astype(types).copy()
    return lambda values, rows: given.iloc[rows] if values is design.values else frame(values, rows)


def _finite_log_odds(probabilities: np.ndarray) -> np.ndarray:
    log_odds = np.clip(logit(probabilities), -800, 800)
    near = np.clip(log_odds, -_SURE, _SURE)
    return near + np.arcsinh(log_odds - near) / 10


def _plain_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return values[rows]


@contextmanager
def _failures_reported() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError) as error:
        cause = " ".join(str(error).split())[:300].rstrip(".")
        raise UnfittableError(
            f"The estimator failed: {cause}. It gets the features as they are, so a pipeline must encode any "
            "text and impute any missing values (a code such as -999 comes as NaN); "
            "or choose other --features.",
            "--estimator",
        ) from error
