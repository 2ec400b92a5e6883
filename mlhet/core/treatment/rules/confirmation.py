"""How many patients a new trial needs to confirm a rule's gain.

Against one arm that is (1.96 + 0.84)² × variance / gain². But the new trial compares the rule with whichever
arm does best in it, so each arm that is nearly as good is a further chance to fail: two tied arms would
bring the power from 80% down to 64%. The size here allows for that.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from mlhet.core.stats.normal import Z95, quantile
from mlhet.core.stats.search import crossing
from mlhet.core.treatment.trial.patients import stream

POWER = 0.8
_DRAWS = 10_000


@dataclass(frozen=True, eq=False)
class Rivals:
    """The arms that a rule must beat, the best one first."""

    behind: np.ndarray
    """How far each arm's value lies behind the best one's."""
    covariance: np.ndarray
    """The covariance of a patient's differences in score between the rule and each arm."""

    def patients_to_confirm(self, gain: float) -> float:
        """For the gain's 95% interval to lie above 0. Infinite if there is no gain."""
        spread = np.sqrt(np.diag(self.covariance))
        if not (gain > 0 and spread[0] > 0):
            return math.inf
        errors = self._errors()

        def lacks_power(root_n: float) -> bool:
            gains = root_n * (gain + self.behind[:, None]) + errors
            # A trial reports its least gain: that over the arm which did best in it.
            confirmed = (gains == gains.min(axis=0)) & (gains > Z95 * spread[:, None])
            return bool(np.count_nonzero(confirmed.any(axis=0)) < POWER * _DRAWS)

        against_one = (Z95 + quantile(POWER)) * spread[0] / gain
        plenty = 3 * against_one * spread.max() / spread[0]
        return math.ceil(crossing(lacks_power, against_one / 2, plenty, steps=18) ** 2)

    def _errors(self) -> np.ndarray:
        """Arms by simulated trials: the error of the gain over that arm, times √patients."""
        draws = stream(0).standard_normal((_DRAWS, len(self.behind)))
        draws[:, 0] = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS)  # exact where only the best arm matters
        jitter = np.diag(1e-9 * np.diag(self.covariance) + 1e-300)  # two arms may have the same scores
        return np.linalg.cholesky(self.covariance + jitter) @ draws.T
