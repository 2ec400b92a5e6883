"""The classifier that an analysis judges, and the features that it sees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.options import Modelling
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Learner
from mlhet.core.heterogeneity.sites.models.linear import LinearLearner, standardise
from mlhet.core.heterogeneity.sites.models.scikit import EstimatorLearner, ForestLearner, inputs_like
from mlhet.core.heterogeneity.sites.models.shared_sums import SharedSumsLearner
from mlhet.core.work import Work

LARGE = (12_000, 1_200)
"""Subjects and features. Past both, hundreds of fits take too long unless they share their sums."""

_SHARED_SUMS_FROM = 5_000_000
"""Cells of the table."""


@dataclass(frozen=True, eq=False)
class ChosenModel:
    name: str
    """One of `ModelName`, or the class of the user's estimator."""
    learner: Callable[[np.ndarray], Learner]
    """For `values`, or a changed copy of them."""
    values: np.ndarray
    is_covariate: np.ndarray
    cautions: tuple[str, ...] = ()


def built_in_model(subjects: SiteSubjects, modelling: Modelling, seed: int, work: Work) -> ChosenModel:
    n_rows, n_features = subjects.values.shape
    is_large = n_rows > LARGE[0] and n_features > LARGE[1]
    name = modelling.model or ("lda" if is_large else "svm")
    past = f"over {LARGE[0]:,} subjects and {LARGE[1]:,} features"
    if is_large and name != "lda":
        raise InputError(
            f"With {past}, only --model=lda is quick enough. Or choose fewer --features.", "--model"
        )

    def learner(values: np.ndarray) -> Learner:
        if name == "forest":
            return ForestLearner(subjects, values, seed)
        if name == "lda" and values.size > _SHARED_SUMS_FROM and n_rows > 2 * n_features:
            return SharedSumsLearner(subjects, values, modelling.cost, work)
        return LinearLearner(subjects, values, name, modelling.cost, work)

    switched = (
        f"With {past}, the model is a linear discriminant (lda), whose folds share their sums, not the SVM."
    )
    cautions = (switched,) * (is_large and modelling.model is None)
    return ChosenModel(name, learner, subjects.values, subjects.is_covariate, cautions)


def users_model(subjects: SiteSubjects, estimator: Any, data: Any) -> ChosenModel:
    design = subjects.as_given
    assert design is not None
    inputs = inputs_like(data, design, subjects.rows)
    is_covariate = np.repeat(np.isin(design.names, subjects.audit.covariates), np.diff(design.starts))
    last_step = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return ChosenModel(
        type(last_step).__name__,
        lambda values: EstimatorLearner(subjects, values, estimator, inputs),
        design.values,
        is_covariate,
    )


def harmonised(values: np.ndarray, site: np.ndarray) -> np.ndarray:
    """Each site in its own means and SDs. No label is used, so a new site can do the same."""
    result = values.copy()
    for rows in np.split(result, np.flatnonzero(np.diff(site)) + 1):
        gaps = np.isnan(rows)
        standardise(rows)
        rows *= np.sqrt(1 - gaps.mean(axis=0))  # the gaps stood at the mean, and made the SD too small
        rows[gaps] = np.nan
    return result
