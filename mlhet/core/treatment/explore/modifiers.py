"""The tests of `itr explore`: each marker as a modifier, all of them together, and the better arm."""

import numpy as np

from mlhet.core.stats.multiplicity import benjamini_hochberg, screened
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.overall import PERMUTATIONS, heterogeneity
from mlhet.core.treatment.modifiers.resampling import Draws, Effort
from mlhet.core.treatment.modifiers.reversal import reversal_p
from mlhet.core.treatment.modifiers.shapes import MarkerShapes, shapes_of
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, parallel_map

LEVEL = 0.05
MOST_SCANNED = 50
"""Beyond the modifiers, only the strongest so many markers are scanned for a change of the better arm."""


class Modifiers:
    """Each of a trial's markers, tested by itself. The arrays are in the order of the markers."""

    def __init__(self, trial: Trial, seed: int, jobs: int | None, work: Work) -> None:
        work.start("Removing the prognosis", None)
        self._background = background = Background(trial, (), Draws(trial.given, seed), work)
        self._jobs, count = jobs, len(trial.measured.variables)
        # Enough for a lone modifier's p to survive its adjustment.
        effort = Effort(max(PERMUTATIONS, round(2 * count / LEVEL)))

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

    def together_p(self) -> float:
        """That no marker, alone or with others, modifies the effect."""
        self._background.work.start("Testing the markers together", None)
        return heterogeneity(self._background, [each.terms for each in self._shapes], self._jobs).p_value

    def better_arm(self) -> tuple[np.ndarray, np.ndarray]:
        """The p that one arm is best all along each marker, NaN if untested; and whether that is refuted."""
        background, modifies = self._background, self.p_adjusted <= LEVEL
        strongest = self.strongest_first[: max(MOST_SCANNED, modifies.sum())]
        scanned = [marker for marker in strongest if background.can_test(self._shapes[marker].terms)]
        p_values = np.full(len(modifies), np.nan)
        p_values[scanned] = parallel_map(
            lambda marker: reversal_p(background, self._shapes[marker], Effort(PERMUTATIONS)),
            scanned,
            jobs=self._jobs,
            work=background.work,
        )
        adjusted = screened(self.p_values, np.nan_to_num(p_values, nan=1), modifies, len(modifies))
        return p_values, adjusted <= LEVEL
