"""The classifier that an analysis judges, and the features that it sees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.options import Modelling
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.discriminant import DiscriminantLearner
from mlhet.core.heterogeneity.sites.models.estimator import EstimatorLearner, Prepared, inputs_like
from mlhet.core.heterogeneity.sites.models.forest import ForestLearner
from mlhet.core.heterogeneity.sites.models.learner import Learner
from mlhet.core.heterogeneity.sites.models.linear import LinearLearner
from mlhet.core.stats.standardising import standardise
from mlhet.core.work import Work

LARGE = (12_000, 1_200)
"""Limits on subjects and features. Beyond both, only lda is quick enough, as its many fits share their sums.
"""


@dataclass(frozen=True, eq=False)
class ChosenModel:
    name: str
    """One of `ModelName`, or the class of the user's estimator."""
    learner: Callable[[np.ndarray], Learner]
    """For `values`, or a changed copy of them."""
    values: np.ndarray
    is_covariate: np.ndarray


def built_in_model(subjects: SiteSubjects, modelling: Modelling, seed: int, work: Work) -> ChosenModel:
    n_rows, n_features = subjects.values.shape
    name = modelling.model or "lda"
    if n_rows > LARGE[0] and n_features > LARGE[1] and name != "lda":
        raise InputError(
            f"With over {LARGE[0]:,} subjects and {LARGE[1]:,} features, only --model=lda is quick enough. "
            "Or choose fewer --features.",
            "--model",
        )

    def learner(values: np.ndarray) -> Learner:
        if name == "forest":
            return ForestLearner(subjects, values, seed)
        if name == "lda":
            return DiscriminantLearner(subjects, values, modelling.cost, work)
        return LinearLearner(subjects, values, name, modelling.cost, work)

    return ChosenModel(name, learner, subjects.values, subjects.is_covariate)


def users_model(subjects: SiteSubjects, estimator: Any, data: Any, seed: int) -> ChosenModel:
    design = subjects.as_given
    assert design is not None
    inputs = inputs_like(data, design, subjects.rows)
    is_covariate = np.repeat(np.isin(design.names, subjects.audit.covariates), np.diff(design.starts))
    last_step = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    prepared = Prepared.of(estimator, subjects.audit.positive, subjects.audit.negative, seed)
    return ChosenModel(
        type(last_step).__name__,
        lambda values: EstimatorLearner(subjects, values, prepared, inputs),
        design.values,
        is_covariate,
    )


def harmonised(values: np.ndarray, site: np.ndarray) -> np.ndarray:
    """Each site standardised by its own means and SDs. No label is used, so a new site can do the same."""
    result = values.copy()
    for rows in np.split(result, np.flatnonzero(np.diff(site)) + 1):
        gaps = np.isnan(rows)
        standardise(rows)
        rows *= np.sqrt(1 - gaps.mean(axis=0))  # the gaps stood at the mean, and made the SD too small
        rows[gaps] = np.nan
    return result
