"""The sum of terms and the tree."""

from numbers import Integral, Real

import numpy as np

from mlhet.core.data.reading import Na
from mlhet.core.errors import InputError
from mlhet.core.treatment.rules.estimators.base import RuleLearner
from mlhet.core.treatment.rules.learners.terms import learn_terms
from mlhet.core.treatment.rules.learners.tree import PRICE, learn_tree
from mlhet.core.treatment.rules.learning import scores_to_learn
from mlhet.core.treatment.rules.shapes.shape import Shape
from mlhet.core.treatment.trial.patients import Arm, Trial
from mlhet.core.work import Work


class TermsLearner(RuleLearner):
    """Learns which arm to give a patient, as a sum of a few plain terms: the default of `mlhet.fit_rule`.

    It takes up to ten arms, missing markers, and text columns in a data frame. `decision_function` is the
    predicted benefit, and `feature_importances_` is each marker's posterior chance of changing it.
    """

    def __init__(
        self,
        *,
        lower_is_better: bool = False,
        good: Arm | None = None,
        treated: Arm | None = None,
        na: Na = (),
    ) -> None:
        self.lower_is_better = lower_is_better
        self.good = good
        self.treated = treated
        self.na = na

    def _learn(self, trial: Trial) -> tuple[Shape, Trial]:
        terms = learn_terms(trial, trial.measured, scores_to_learn(trial), Work())
        self.feature_importances_ = np.array(list(terms.importance.values()))
        return terms, trial


class TreeLearner(RuleLearner):
    """Learns which arm to give a patient, as the best tree of depth 2.

    It takes up to ten arms, missing markers, and text columns in a data frame.

    Parameters
    ----------
    min_samples_leaf : int or None
        None is 25, or an eighth of the patients in a small trial.
    price : float
        What a question must add to the value, in standard errors of the difference between two arms.
    """

    def __init__(
        self,
        *,
        min_samples_leaf: int | None = None,
        price: float = PRICE,
        lower_is_better: bool = False,
        good: Arm | None = None,
        treated: Arm | None = None,
        na: Na = (),
    ) -> None:
        self.min_samples_leaf = min_samples_leaf
        self.price = price
        self.lower_is_better = lower_is_better
        self.good = good
        self.treated = treated
        self.na = na

    def _learn(self, trial: Trial) -> tuple[Shape, Trial]:
        leaf, price = self.min_samples_leaf, self.price
        if leaf is not None and not (isinstance(leaf, Integral) and leaf > 0):
            raise InputError(f"min_samples_leaf must be a positive whole number or None, not {leaf!r}.")
        if not (isinstance(price, Real) and 0 <= price < np.inf):
            raise InputError(f"price must be a number of at least 0, not {price!r}.")
        tree = learn_tree(trial.measured, scores_to_learn(trial), leaf=leaf, price=price, work=Work())
        return tree, trial
