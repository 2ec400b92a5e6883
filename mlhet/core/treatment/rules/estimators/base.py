"""What the estimators share: reading a trial, answering for new patients, and scoring."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from mlhet.core.data.design import Design
from mlhet.core.data.frames import as_table, column_for
from mlhet.core.data.names import Levels, same_name
from mlhet.core.data.reading import Na
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.rules.learning import as_rule, ready_to_save
from mlhet.core.treatment.rules.shapes.shape import Shape
from mlhet.core.treatment.trial.arms import MAX_ARMS, chances_of, propensity_columns
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Arm, Trial
from mlhet.core.work import one_blas_thread

_SHARED_DOCS = """
    Call `fit(X, outcome, arm=arm)`. A search also needs the arms in order to score. Either give it
    `y = np.column_stack([arm, outcome])` (or a data frame; a third column is the propensity), or turn on
    scikit-learn's metadata routing: `arm` and `propensity` are requested already.

    Parameters of every learner
    ---------------------------
    lower_is_better : bool
    good : value or None
        The good value of an outcome that has only two.
    treated : value or None
        The arm of which `propensity` is the probability.
    na : values, or "none"
        What stands for a missing value, as in `mlhet.fit_rule`.

    Attributes of every learner
    ---------------------------
    classes_ : the arms, sorted. Of two, `decision_function` is positive for the second.
    rule_ : the rule, which `mlhet.save_rule` saves.
"""


class RuleLearner(BaseEstimator, ABC):
    __metadata_request__fit: ClassVar = {"arm": True, "propensity": True}
    __metadata_request__score: ClassVar = {"arm": True, "propensity": True}

    lower_is_better: bool
    good: Arm | None
    treated: Arm | None
    na: Na

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = (cls.__doc__ or "") + _SHARED_DOCS

    @abstractmethod
    def _learn(self, trial: Trial) -> tuple[Shape, Trial]:
        """The shape, and the trial in whose order of arms it answers."""

    @one_blas_thread()
    def fit(self, X: Any, y: ArrayLike, arm: ArrayLike | None = None, propensity: Any = None) -> Self:
        markers = self._checked(X, reset=True)
        arm, outcome, propensity = _unpacked(y, arm, propensity)
        if (count := len(column_for(as_table(markers), arm, "--arm").levels().names)) > MAX_ARMS:
            raise InputError(
                f"The arms have {count:,} different values. Call fit(X, outcome, arm=arm), "
                "or give a y whose first column is the arm."
            )
        trial = make_trial(
            markers,
            arm,
            outcome,
            propensity=propensity,
            treated=self.treated,
            lower_is_better=self.lower_is_better,
            good=self.good,
            missing="impute",
            na=self.na,
        )
        if len(trial) < len(markers):
            raise InputError("An arm, outcome or propensity is missing. Leave those patients out.")
        shape, trial = self._learn(trial)
        self.rule_ = ready_to_save(as_rule(shape, trial, trial.candidates), trial)
        self._marker_names = trial.measured.names
        self._order = np.argsort(trial.labels.arms)
        self.classes_ = np.array(trial.labels.arms)[self._order]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Of two arms, one number for each patient. Of more, a column for each of `classes_`."""
        by_arm = self._by_arm(self._encoded(X))[:, self._order]
        return by_arm[:, 1] - by_arm[:, 0] if len(self.classes_) == 2 else by_arm

    def predict(self, X: Any) -> np.ndarray:
        """The recommended arm."""
        markers = self._encoded(X)
        return np.array(self.rule_.labels.arms)[self.rule_.shape.choose(self._by_arm(markers))]

    def score(
        self,
        X: Any,
        y: ArrayLike,
        arm: ArrayLike | None = None,
        propensity: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """The rule's value on these patients, by normalised inverse probability weighting.

        Higher is better: a lower-is-better outcome is negated, and a two-valued one counts 1 where good.
        """
        markers, table = self._encoded(X), as_table(_by_position(X), self.na)
        advised, labels = self.rule_.shape.choose(self._by_arm(markers)), self.rule_.labels
        arm, outcome, propensity = _unpacked(y, arm, propensity)
        levels = column_for(table, arm, "--arm").levels(labels.names)
        codes = [same_name(name, labels.names) for name in levels.names]
        if None in codes or (levels.codes < 0).any():
            raise InputError(f"Each arm must be one of those fitted: {listing(self.classes_)}.")
        given, patients = np.array(codes)[levels.codes], np.arange(len(advised))

        outcomes = column_for(table, outcome, "--outcome")
        if missing := np.count_nonzero(outcomes.is_missing()):
            raise InputError(f"Values are missing in the outcome ({missing:,}). Leave those patients out.")
        if labels.good is None:
            benefit = outcomes.numbers() * (-1 if labels.lower_is_better else 1)
        else:
            benefit = outcomes.levels().codes == outcomes.levels().position(labels.good)

        arms = Levels(levels.column, given, labels.names, labels.names)
        columns = propensity_columns(table, arms, propensity, self.treated)
        weights = (given == advised) / chances_of(columns, patients, given, labels.names)[patients, given]
        if sample_weight is not None:
            weights = weights * np.asarray(sample_weight, dtype=float)
        return float(weights @ benefit / weights.sum()) if weights.any() else np.nan

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = True
        return tags

    def _by_arm(self, markers: Design) -> np.ndarray:
        return self.rule_.shape.by_arm(self.rule_.completed(markers))

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """A data frame stays one, so that its text columns are categories."""
        checked = X if hasattr(X, "columns") else check_array(X, dtype=None, ensure_all_finite=False)
        validate_data(self, checked, skip_check_array=True, reset=reset)
        return _by_position(checked)

    def _encoded(self, X: Any) -> Design:
        """scikit-learn finds columns by their places, and a rule by their names."""
        check_is_fitted(self)
        columns = as_table(self._checked(X, reset=False)).columns.values()
        named = {name: each.cells for name, each in zip(self._marker_names, columns, strict=True)}
        return self.rule_.encode(as_table(named, self.na))


def _unpacked(y: Any, arm: Any, propensity: Any) -> tuple[Any, Any, Any]:
    """The arms, the outcomes and the propensities."""
    if arm is not None:
        return _by_position(arm), _by_position(y), _by_position(propensity)
    if np.ndim(y) != 2 or np.shape(y)[1] not in (2, 3):
        raise InputError(
            "The arms are needed: pass arm=, or a y whose columns are the arm and the outcome. "
            "In a search, use such a y or turn on scikit-learn's metadata routing."
        )
    table = y.iloc if hasattr(y, "iloc") else np.asarray(y)
    columns = [table[:, j] for j in range(np.shape(y)[1])]
    return _unpacked(columns[1], columns[0], columns[2] if len(columns) == 3 else propensity)


def _by_position(values: Any) -> Any:
    """scikit-learn pairs rows by their places, where the rest of mlhet follows a pandas index."""
    if isinstance(values, Mapping):
        return {name: _by_position(each) for name, each in values.items()}
    return values.reset_index(drop=True) if hasattr(values, "iloc") else values
