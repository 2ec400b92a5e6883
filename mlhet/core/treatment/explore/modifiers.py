"""The tests of `itr explore`: risk and each marker as modifiers, all together, and the better arm."""

import numpy as np

from mlhet.core.stats.multiplicity import benjamini_hochberg, screened
from mlhet.core.treatment.explore.risk import prognosis_p, risk_ranks, weighted_line
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.nulls import Draws
from mlhet.core.treatment.modifiers.overall import heterogeneity
from mlhet.core.treatment.modifiers.resampling import PERMUTATIONS, Effort
from mlhet.core.treatment.modifiers.reversal import reversal_p
from mlhet.core.treatment.modifiers.shapes import MarkerShapes, evenly, shapes_of
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, parallel_map

LEVEL = 0.05
MOST_SCANNED = 50
"""Beyond the modifiers, only the strongest so many markers are scanned for a change of the better arm."""


class Modifiers:
    """Each of a trial's markers, tested by itself. The arrays are in the order of the markers."""

    def __init__(
        self, trial: Trial, seed: int, jobs: int | None, work: Work, permutations: int = PERMUTATIONS
    ) -> None:
        work.start("Removing the prognosis", None)
        self._background = background = Background(trial, (), Draws(trial, seed), work)
        self.risk = risk_ranks(trial, seed, work)
        self._trend = evenly(weighted_line(trial, self.risk)[:, None])
        self._p_prognosis = prognosis_p(trial, self.risk)
        self._jobs, self._permutations, count = jobs, permutations, len(trial.measured.variables)
        # Enough permutations that a single real modifier can still pass after adjusting for all the markers.
        effort = Effort(max(permutations, round(2 * count / LEVEL)))

        def test(marker: int) -> tuple[MarkerShapes, float, float]:
            shapes, statistic, p = shapes_of(trial.measured, marker), -np.inf, 1.0
            if background.can_test(shapes.terms):
                statistic, p, _ = background.modifies(shapes.terms.terms(), effort)
            work.advance()
            return shapes, statistic, p

        work.start("Testing markers", count)
        tested = parallel_map(test, range(count), jobs=jobs, work=work)
        self._shapes, statistics, p_values = zip(*tested, strict=True)
        self.p_values = np.array(p_values)
        self.p_adjusted = benjamini_hochberg(self.p_values)
        self.strongest_first = np.lexsort((-np.array(statistics), self.p_values))

    def risk_p(self) -> float:
        """The p-value for no trend in the effect along baseline risk.

        The markers must also predict the outcome. If they do not, the ranks are no risk, and a trend along
        them would only be some marker's own.
        """
        if not (np.ptp(self.risk) and len(self._background.contrasts)):
            return 1.0
        tested = self._background.modifies(self._trend, Effort(10 * self._permutations, self._permutations))
        return max(tested.p_value, self._p_prognosis)

    def together_p(self) -> float:
        """The p-value for the effect varying with neither the risk nor any marker, alone or with others."""
        self._background.work.start("Testing the markers together", None)
        markers = [each.terms for each in self._shapes]
        risk = self._trend if self._p_prognosis <= LEVEL else None
        return heterogeneity(self._background, risk, markers, self._permutations, self._jobs).p_value

    def better_arm(self) -> tuple[np.ndarray, np.ndarray]:
        """The p that one arm is best all along each marker, NaN if untested; and whether that is refuted."""
        background, modifies = self._background, self.p_adjusted <= LEVEL
        strongest = self.strongest_first[: max(MOST_SCANNED, modifies.sum())]
        scanned = [marker for marker in strongest if background.can_test(self._shapes[marker].terms)]
        p_values = np.full(len(modifies), np.nan)
        p_values[scanned] = parallel_map(
            lambda marker: reversal_p(background, self._shapes[marker], Effort(self._permutations)),
            scanned,
            jobs=self._jobs,
            work=background.work,
        )
        adjusted = screened(self.p_values, np.nan_to_num(p_values, nan=1), modifies, len(modifies))
        return p_values, adjusted <= LEVEL
