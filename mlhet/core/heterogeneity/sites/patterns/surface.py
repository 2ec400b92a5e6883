"""The search of the likelihood for its best point and its 95% region, in few decompositions."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias, TypeVar

import numpy as np

from mlhet.core.heterogeneity.sites.patterns.likelihood import SiteRows
from mlhet.core.stats.normal import Z95
from mlhet.core.work import Work

SHARED = np.append(0, np.geomspace(1e-5, 1e7, 120))
"""The values of `shared` that are searched first. A dominant direction without weight can make it huge."""
_MOST_OWN = 100.0
"""There the noise is 1% of what a site's own weights explain, and f has all but reached its limit."""
LIKELY = Z95**2
"""A deviance within this much of the least belongs to the 95% profile interval."""
_STEEP = 6 * LIKELY
"""A cubic errs by about 1% of the rise over its slices. Past this rise, that would move the limits."""

Deviances: TypeAlias = Callable[[np.ndarray], np.ndarray]
"""At some values of `shared`, and one of `own`."""
Variance = TypeVar("Variance", float, np.ndarray)

_FINE = np.linspace(0, 1, 120)
_CUBIC = np.linalg.inv(np.vander(np.arange(4.0)))


class Ladder:
    """The values of `own` at which slices may be cut. The even rungs are at about 0, 1, 3, 7, ... SEs.

    In a wide table own weights add at least `own × floor` to the variance of every row, just as more noise
    would. The rungs are spaced by the size of `own` beside the two together, so that they do not crowd where
    the deviance has stopped changing.
    """

    def __init__(self, rows: SiteRows) -> None:
        self.step = math.sqrt(2 / (rows.squares @ rows.squares))
        self._floor = rows.squares.min() if len(rows.label) >= rows.freedom.sum() else 0.0
        self._height = math.log1p(_MOST_OWN / self.noise(_MOST_OWN) / self.step)
        self.top = 2 * max(round(self._height / math.log(2)), 3)

    def own(self, rung: np.ndarray) -> np.ndarray:
        """Also between the rungs."""
        relative = self.step * np.expm1(self._height * rung / self.top)
        return relative / (1 - relative * self._floor)

    def noise(self, own: Variance) -> Variance:
        """The variance that all rows have, over that of the noise alone."""
        return 1 + own * self._floor


class Surface:
    """The deviance on a fine grid of both variances, which covers their 95% region.

    A slice costs a decomposition, so there are only a few. They are cut at every second rung of the ladder
    until the deviance has risen past the region on both sides. Between them it follows a cubic. In a large
    study it rises too steeply for that, and the rungs between are used too.
    """

    def __init__(self, rows: SiteRows, work: Work, without_own: Deviances | None = None) -> None:
        """`without_own` saves the slice at 0, where the caller has a formula for it."""
        ladder = Ladder(rows)
        owns = ladder.own(np.arange(ladder.top + 1))
        slices: dict[int, Deviances] = {0: without_own or rows.at(0)}

        def deviances(rung: int, shared: np.ndarray) -> np.ndarray:
            if rung not in slices:
                work.check()
                slices[rung] = rows.at(owns[rung])
            return slices[rung](shared * ladder.noise(owns[rung]))

        coarse = cache(lambda rung: deviances(rung, SHARED))

        def profile(rung: int) -> float:
            return float(coarse(rung).min())

        def is_steep(rungs: range) -> bool:
            return bool(np.ptp(list(map(profile, rungs))) > _STEEP)

        # Where the sites differ much, `own` is near half of the value that it would have alone.
        guess, every = 2 * max(int(rows.without_shared(owns[::2]).argmin()) - 1, 0), range(len(owns))
        rungs = _around_the_least(profile, (0, guess), every[::2], fewest=1)
        if not is_steep(rungs):
            rungs = _around_the_least(profile, rungs, every[::2], fewest=4)
        if is_steep(rungs):
            rungs = _around_the_least(profile, rungs, every, fewest=4)

        places = _FINE * (len(rungs) - 1)
        deviance = _between(np.array(list(map(coarse, rungs))), places)
        is_likely = deviance <= deviance.min() + LIKELY
        places = _finer(places, is_likely.any(axis=1))
        shared = ladder.step * np.expm1(_finer(np.log1p(SHARED / ladder.step), is_likely.any(axis=0)))
        self.shared, self.own = np.meshgrid(shared, ladder.own(rungs[0] + rungs.step * places))
        self.shared *= ladder.noise(self.own)
        self.deviance = _between(np.array([deviances(rung, shared) for rung in rungs]), places)
        self.least = float(self.deviance.min())
        self.least_without_own = float(deviances(0, _finer(SHARED, coarse(0) == coarse(0).min())).min())


def _around_the_least(
    deviance: Callable[[int], float], starts: Sequence[int], rungs: range, fewest: int
) -> range:
    """The neighbours among `rungs` that span the 95% region, found downhill from the best of `starts`."""
    low = high = min(starts, key=deviance)
    while True:
        found = range(low, high + 1, rungs.step)
        onward = (low, low - rungs.step), (high, high + rungs.step)
        ends = [(deviance(end), beyond) for end, beyond in onward if beyond in rungs]
        if not ends or (len(found) >= fewest and min(ends)[0] >= min(map(deviance, found)) + 1.2 * LIKELY):
            return found
        low, high = min(low, min(ends)[1]), max(high, min(ends)[1])


def _between(nodes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional `places`, each from the cubic through the four nearest rows of `nodes`."""
    first = np.clip(places.astype(int) - 1, 0, len(nodes) - 4)
    weights = np.zeros((len(places), len(nodes)))
    np.put_along_axis(weights, first[:, None] + np.arange(4), np.vander(places - first, 4) @ _CUBIC, axis=1)
    return weights @ nodes


def _finer(grid: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """An even grid from the point before the first `wanted` one to the point after the last."""
    first, last = np.flatnonzero(wanted)[[0, -1]]
    low, high = grid[max(first - 1, 0)], grid[min(last + 1, len(grid) - 1)]
    return low + (high - low) * _FINE
