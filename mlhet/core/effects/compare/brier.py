"""Tests between the Brier scores of probabilities for the same rows, which see what ranks cannot."""

import math
from collections.abc import Mapping

import numpy as np

from mlhet.core.effects.compare.differences import BrierTest
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.influence import correction
from mlhet.core.stats.intervals import wald

_ROUNDING = 1e-5
"""Squared errors that differ by less than this share are those of one model, saved with other digits."""


class SquaredErrors:
    """Each column's Brier score, and what each row or subject adds to its error."""

    def __init__(
        self,
        columns: Mapping[str, np.ndarray],
        classes: tuple[np.ndarray, np.ndarray],
        subjects: np.ndarray | None,
    ) -> None:
        """`classes` masks the positive and the negative rows, and `subjects` has a code for each row."""
        used = classes[0] | classes[1]
        outcome = classes[0][used]
        owners = None if subjects is None else np.unique(subjects[used], return_inverse=True)[1]
        self._means: dict[str, float] = {}
        self._influences: dict[str, np.ndarray] = {}
        for name, column in columns.items():
            errors = (column[used] - outcome) ** 2
            self._means[name] = float(errors.mean())
            errors = (errors - self._means[name]) / len(errors)
            self._influences[name] = errors if owners is None else np.bincount(owners, errors)

    def test(self, first: str, second: str) -> BrierTest | None:
        """The paired t-test of the squared errors. None unless both are among the columns."""
        if first not in self._means or second not in self._means:
            return None
        one, other = self._means[first], self._means[second]
        apart = self._influences[first] - self._influences[second]
        se = math.sqrt(float(apart @ apart) * correction(len(apart)))
        if math.hypot(one - other, se * math.sqrt(len(apart))) < _ROUNDING * max(one, other, 1e-100):
            return BrierTest(one, other, Estimate(0.0), 1.0)
        if not se > 1e-14 * max(one, other):
            return BrierTest(one, other, Estimate(one - other), math.nan)
        df = len(apart) - 1
        return BrierTest(one, other, wald(one - other, se, df), two_sided_p((one - other) / se, df))
