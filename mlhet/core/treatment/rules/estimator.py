"""Outcome weighted learning as a scikit-learn estimator. Only this module imports scikit-learn."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mlhet.core.data.design import as_numbers, categories, level_key
from mlhet.core.data.frames import as_column as column_of
from mlhet.core.data.labels import as_column
from mlhet.core.data.names import name_of, same_name
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.rules.boundary import TIE, Gaussian, arm_of
from mlhet.core.treatment.rules.learning import WEIGHTS, learn, trial_contrasts
from mlhet.core.treatment.selection.choice import check_choice, check_common
from mlhet.core.treatment.trial.arms import chances_of
from mlhet.core.treatment.trial.gaps import missing_counts
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.work import Work, one_blas_thread


class OutcomeWeightedLearner(BaseEstimator):
    """Learns which of two arms to give a patient, from the markers, arms and outcomes of a trial.

    Call `fit(X, outcome, arm=arm)`. A search also needs the arms in order to score. Either give it
    `y = np.column_stack([arm, outcome])` (or a data frame; a third column is the propensity), or turn on
    scikit-learn's metadata routing: `arm` and `propensity` are requested already.

    Parameters
    ----------
    kernel : "linear", "gaussian" or "auto"
        "auto" takes the Gaussian rule only if it beats the linear one by more than a standard error.
    C, gamma : float or None
        The cost and the Gaussian kernel's coefficient, for standardised markers and weights of mean 1.
        None tunes them on the cross-validated value.
    weights : "residual" or "shifted"
        The outcome less what the markers predict of it, or, as published, the outcome made positive.
    lower_is_better : bool
    good : value or None
        The good value of an outcome that has only two.
    treated : value or None
        The arm of which `propensity` is the probability.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads for tuning. None is one, and -1 is all that the process may use.

    Attributes
    ----------
    classes_ : the two arms, sorted. `decision_function` is positive for the second.
    kernel_, C_, gamma_ : what was used. `C_` is None where tuning preferred the squared loss to the hinge.
    coef_, intercept_ : a linear rule, in the markers' own units.
    """

    __metadata_request__fit: ClassVar = {"arm": True, "propensity": True}
    __metadata_request__score: ClassVar = {"arm": True, "propensity": True}

    def __init__(
        self,
        *,
        kernel: str = "linear",
        C: float | None = None,
        gamma: float | None = None,
        weights: str = "residual",
        lower_is_better: bool = False,
        good: Any = None,
        treated: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.weights = weights
        self.lower_is_better = lower_is_better
        self.good = good
        self.treated = treated
        self.random_state = random_state
        self.n_jobs = n_jobs

    @one_blas_thread()
    def fit(self, X: Any, y: Any, arm: Any = None, propensity: Any = None) -> Self:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        jobs = None if self.n_jobs == -1 else self.n_jobs or 1
        check_common(self.kernel, seed, jobs)
        check_choice(self.weights, WEIGHTS, "weights")
        for name, number in (("C", self.C), ("gamma", self.gamma)):
            if number is not None and (isinstance(number, str) or not 0 < number < np.inf):
                raise InputError(f"{name} must be a positive number or None, not {number!r}.")
        x = validate_data(self, X, dtype=np.float64)
        arm, outcome, propensity = _unpacked(y, arm, propensity)
        if (count := len(categories(arm)[1])) > 2:
            raise InputError(
                f"The arms must have two values, and have {count:,}. Call fit(X, outcome, arm=arm), "
                "or give a y whose first column is the arm."
            )
        trial = make_trial(
            x,
            arm,
            outcome,
            propensity=propensity,
            treated=self.treated,
            lower_is_better=self.lower_is_better,
            good=self.good,
        ).as_given()
        contrast = trial_contrasts(trial, self.weights)
        learned = learn(
            x,
            contrast,
            trial.arm,
            kernel=self.kernel,
            C=self.C,
            gamma=self.gamma,
            seed=seed,
            jobs=jobs,
            work=Work(),
        )
        self.boundary_, self.labels_, self.C_ = learned.boundary, trial.labels, learned.C
        self.classes_ = np.sort(np.array(trial.labels.arms))
        self._direction = 1.0 if np.array(trial.labels.arms)[0] == self.classes_[1] else -1.0
        self.kernel_ = "gaussian" if isinstance(learned.boundary, Gaussian) else "linear"
        self.gamma_ = getattr(learned.boundary, "gamma", None)
        return self

    @property
    def coef_(self) -> np.ndarray:
        return self._direction * self._linear().weights

    @property
    def intercept_(self) -> float:
        return self._direction * (self._linear().intercept - TIE)

    def decision_function(self, X: Any) -> np.ndarray:
        return (self._scores(X) - TIE) * self._direction

    def predict(self, X: Any) -> np.ndarray:
        """The recommended arm."""
        scores = self._scores(X)
        return self.classes_[(arm_of(scores) == self._direction).astype(int)]

    def score(
        self, X: Any, y: Any, arm: Any = None, propensity: Any = None, sample_weight: Any = None
    ) -> float:
        """The rule's value on these patients, by normalised inverse probability weighting.

        Higher is better: a lower-is-better outcome is negated, and a two-valued one counts 1 where good.
        """
        recommended, labels = arm_of(self._scores(X)), self.labels_
        arm, outcome, propensity = _unpacked(y, arm, propensity)
        if len(arm) != len(recommended) or len(outcome) != len(recommended):
            raise InputError("X, the arms and the outcomes differ in length.")
        first, second = (_equals(arm, each) for each in labels.arms)
        if not np.all(first | second):
            raise InputError(f"Each arm must be one of those fitted: {listing(labels.arms)}.")
        if (gap := column_of(outcome, "outcome").is_missing()).any():
            raise InputError(
                f"Values are missing in {missing_counts({'the outcome': gap})}. Leave those patients out."
            )
        sign = np.where(first, 1.0, -1.0)
        if labels.good is None:
            benefit = as_numbers(outcome, "The outcome") * (-1 if labels.lower_is_better else 1)
        else:
            benefit = _equals(outcome, labels.good)
        chance = None if propensity is None else np.broadcast_to(propensity, len(sign))
        given, rows = (sign < 0).astype(int), np.arange(len(sign))
        treated = same_name(name_of(self.treated), labels.names) or 0
        columns = {} if chance is None else {treated: column_of(chance, "propensity")}
        received = chances_of(columns, rows, given, labels.names)[rows, given]
        weights = (sign == recommended) / received
        if sample_weight is not None:
            weights = weights * np.asarray(sample_weight, dtype=float)
        return float(weights @ benefit / weights.sum()) if weights.any() else np.nan

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.boundary_(validate_data(self, X, dtype=np.float64, reset=False))

    def _linear(self) -> Any:
        check_is_fitted(self)
        if self.kernel_ != "linear":
            raise AttributeError("Only a linear rule has coefficients.")
        return self.boundary_


def _unpacked(y: Any, arm: Any, propensity: Any) -> tuple[np.ndarray, np.ndarray, Any]:
    if arm is not None:
        return as_column(arm, "arm"), as_column(y, "y"), propensity
    if np.ndim(y) != 2 or np.shape(y)[1] not in (2, 3):
        raise InputError(
            "The arms are needed: pass arm=, or a y whose columns are the arm and the outcome. "
            "In a search, use such a y or turn on scikit-learn's metadata routing."
        )
    table = y.iloc if hasattr(y, "iloc") else np.asarray(y)
    columns = [np.asarray(table[:, j]) for j in range(np.shape(y)[1])]
    return columns[0], columns[1], columns[2] if len(columns) == 3 else propensity


def _equals(column: np.ndarray, value: Any) -> np.ndarray:
    codes, levels = categories(column)
    return np.isin(codes, [k for k, level in enumerate(levels) if level_key(level) == level_key(value)])
