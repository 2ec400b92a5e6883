"""Outcome weighted learning."""

from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from mlhet.core.data.design import Design
from mlhet.core.data.reading import Na
from mlhet.core.errors import InputError
from mlhet.core.treatment.rules.estimators.base import RuleLearner
from mlhet.core.treatment.rules.learners import owl
from mlhet.core.treatment.rules.learning import arranged
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.rules.shapes.shape import TIE, Shape
from mlhet.core.treatment.trial.gaps import gaps_of, missing_counts
from mlhet.core.treatment.trial.patients import Arm, Trial
from mlhet.core.work import Work, allowed_cores


class OutcomeWeightedLearner(RuleLearner):
    """Learns which of two arms to give a patient, by outcome weighted learning on complete numeric markers.

    Parameters
    ----------
    kernel : "linear", "gaussian" or "auto"
        "auto" takes the Gaussian rule only if it beats the linear one by more than a standard error.
    C, gamma : float or None
        The cost and the Gaussian kernel's coefficient, for standardised markers and weights of mean 1.
        None tunes them on the cross-validated value.
    weights : "residual" or "shifted"
        The outcome less what the markers predict of it, or, as published, the outcome made positive.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads. None is one, -1 is all that the process may use, and -2 is all but one.

    Attributes
    ----------
    kernel_, C_, gamma_ : what was used. `C_` is None where tuning preferred the squared loss to the hinge.
    coef_, intercept_ : a linear rule, in the markers' own units.
    boundary_ : the exact SVM, by which it predicts. A Gaussian one holds patients, its support vectors.
        `rule_` does not, and so differs a little.
    """

    def __init__(
        self,
        *,
        kernel: Literal["auto", "linear", "gaussian"] = "linear",
        C: float | None = None,
        gamma: float | None = None,
        weights: Literal["residual", "shifted"] = "residual",
        lower_is_better: bool = False,
        good: Arm | None = None,
        treated: Arm | None = None,
        random_state: int | np.random.RandomState | None = 0,
        na: Na = (),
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
        self.na = na
        self.n_jobs = n_jobs

    def _learn(self, trial: Trial) -> tuple[Shape, Trial]:
        generator = check_random_state(self.random_state)
        seed = int(self.random_state) if isinstance(self.random_state, Integral) else generator.randint(2**31)
        for name, number in (("C", self.C), ("gamma", self.gamma)):
            if number is not None and not (isinstance(number, Real) and 0 < number < np.inf):
                raise InputError(f"{name} must be a positive number or None, not {number!r}.")
        learning = Learning(learner="owl", kernel=self.kernel, weights=self.weights)
        if counts := missing_counts(gaps_of(trial.measured)):
            raise InputError(f"Values are missing in {counts}. Impute them, or use TermsLearner.")
        trial = arranged(trial, learning)
        learned = owl.learn(
            trial.x(trial.candidates),
            owl.trial_contrasts(trial, learning.weights or "residual"),
            trial.arm,
            kernel=learning.kernel or "auto",
            C=self.C,
            gamma=self.gamma,
            seed=seed,
            jobs=_threads(self.n_jobs),
            work=Work(),
        )
        shape = self.boundary_ = learned.boundary
        self.kernel_, self.C_, self.gamma_ = shape.name, learned.C, getattr(shape, "gamma", None)
        return owl.without_patients(shape, trial.x(trial.candidates), seed), trial

    def _by_arm(self, markers: Design) -> np.ndarray:
        return self.boundary_.by_arm(markers)

    def decision_function(self, X: Any) -> np.ndarray:
        return super().decision_function(X) - self._direction * TIE

    @property
    def coef_(self) -> np.ndarray:
        return self._direction * np.array(list(self._linear()["weights"].values()))

    @property
    def intercept_(self) -> float:
        return self._direction * (self._linear()["intercept"] - TIE)

    @property
    def _direction(self) -> float:
        """1 if the rule's score is positive for the second of `classes_`."""
        check_is_fitted(self)
        return 1.0 if self._order[1] == 0 else -1.0

    def _linear(self) -> dict[str, Any]:
        if not (formula := self.rule_.shape.reported(self.rule_.layout)):
            raise AttributeError("Only a linear rule has coefficients.")
        return formula

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags

    def _checked(self, X: Any, *, reset: bool) -> Any:
        check_array(X, dtype=np.float64)
        return super()._checked(X, reset=reset)


def _threads(n_jobs: object) -> int:
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return int(n_jobs) if int(n_jobs) > 0 else max(allowed_cores() + 1 + int(n_jobs), 1)
