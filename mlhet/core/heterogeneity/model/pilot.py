"""A multi-site pilot's learning curve, and its continuation to a larger study."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import linear_regression
from typing import Protocol

from mlhet.core.result import Account, Estimate
from mlhet.core.stats.scales import d_of_auc

_MOST_AUC = 0.9999


def _usual(size: float) -> float:
    return -(size**-0.25)


def _soon_level(size: float) -> float:
    return -(size**-0.5)


_SHAPES = _usual, _soon_level, math.log
"""Three shapes for the learning curve. The first gives the forecast, and the other two its limits."""


@dataclass(frozen=True)
class LearningPoint:
    """The mean AUC of models that were trained on some of a pilot's sites and tested on the others."""

    sites: int
    per_class: float
    """The effective subjects per class and site: balanced sites of this size are as informative as the real
    ones.
    """
    auc: float


@dataclass(frozen=True)
class Pilot:
    learning_curve: tuple[LearningPoint, ...]
    """The last point is for all sites but one, with all their subjects."""
    auc: Estimate
    """At that last point. Its limits are for the population of sites, since a plan is about others."""
    f: Estimate
    crowding: float
    """n subjects per class at one site count as n / (1 + crowding·n), as they all share that site's pattern.
    """
    account: Account = Account()  # noqa: RUF009
    """What every plan that is made from it must say."""

    @property
    def per_class(self) -> float:
        return self.learning_curve[-1].per_class

    def size(self, sites: float, per_class: float) -> float:
        """The study's effective size: the subjects per class that it is worth if drawn from one
        population.
        """
        return sites * per_class / (1 + self.crowding * per_class)

    def effect(self, sites: float, per_class: float) -> Estimate:
        """The effect size d at a new site. Its limits extend the last point's by the flattest and steepest
        shape.
        """
        last = self.learning_curve[-1]
        before, after = self.size(last.sites, last.per_class), self.size(sites, per_class)
        rises = [slope and slope * (shape(after) - shape(before)) for shape, slope in self._slopes]
        start = self.auc.through(_effect)
        value, low, high = start.value + rises[0], start.low + min(rises), start.high + max(rises)
        return Estimate(max(value, 0), max(low, 0), max(high, 0))

    @cached_property
    def _slopes(self) -> list[tuple[Callable[[float], float], float]]:
        """By least squares. More subjects cannot do harm, so a slope below 0 is taken as 0."""
        sizes = [self.size(point.sites, point.per_class) for point in self.learning_curve]
        effects = [_effect(point.auc) for point in self.learning_curve]
        if len(set(sizes)) < 2:
            return [(shape, 0.0) for shape in _SHAPES]
        return [
            (shape, max(linear_regression(list(map(shape, sizes)), effects).slope, 0.0)) for shape in _SHAPES
        ]


class HasPilot(Protocol):
    """The result of `site_heterogeneity`."""

    @property
    def pilot(self) -> Pilot: ...


def _effect(auc: float) -> float:
    return d_of_auc(min(max(auc, 1 - _MOST_AUC), _MOST_AUC))
