"""Patients without an outcome: similar patients stand in for them.

How wrong may that be before it matters?
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.treatment.trial.allocation import LEAST_SHARE, Enrolled
from mlhet.core.treatment.trial.chance_model import fit_chance, screened
from mlhet.core.treatment.trial.imbalance import imbalance
from mlhet.core.treatment.trial.prognosis import outlook_terms

_FEWEST_TO_MODEL = 10


def outcome_chances(patients: Enrolled, has_outcome: np.ndarray) -> np.ndarray:
    """Patients by arms: the chance of having an outcome if given that arm. Each arm has its own model."""
    terms, chances = outlook_terms(patients.markers), np.ones((len(has_outcome), len(patients.arms)))
    for code, chance in enumerate(chances.T):
        own = patients.given == code
        arm, has = patients.rows(own), has_outcome[own]
        chance[:] = has.mean()
        if np.count_nonzero(~has) < _FEWEST_TO_MODEL:
            continue
        found = imbalance(arm.markers, terms._replace(values=terms.values[own]), has * 1, None, arm.clusters)
        x = terms.values[:, screened(found, arm.markers, terms)[1]]
        model = fit_chance(x[own], has, chance[own], arm.sites, arm.clusters)
        intercepts = np.full(len(own), model.intercepts.mean())
        if patients.sites is not None and arm.sites is not None:
            by_site = np.full(patients.sites.max() + 1, intercepts[0])
            by_site[arm.sites] = model.intercepts
            intercepts = by_site[patients.sites]
        chance[:] = expit(intercepts + x @ model.slopes)
        chance[own] = model.left_out
        np.maximum(chance, LEAST_SHARE * has.mean(), out=chance)
    return chances


def differs_by_arm(lost: np.ndarray, enrolled: np.ndarray) -> bool:
    """Pearson's test at 5%, from each arm's counts."""
    share = lost.sum() / enrolled.sum()
    if not share:
        return False
    statistic = ((lost - share * enrolled) ** 2 / (enrolled * share * (1 - share))).sum()
    return chi_squared_tail(statistic, len(lost) - 1) < 0.05


class Tipping(NamedTuple):
    """A finding is no longer clear if this arm's lost outcomes differ this much from those of similar
    patients.
    """

    arm: int
    shift: float
    """In the outcome's units. Below 0 is worse."""
    is_possible: bool
    """False if they would have to lie beyond the best or the worst outcome that there is."""


class Leverage(NamedTuple):
    """How the lost outcomes bear on a difference between two policies. Each part is by arm."""

    slopes: np.ndarray
    """What the difference gains if that arm's lost outcomes are all one unit better than supposed."""
    room: np.ndarray
    """How far they can move in the direction that shrinks the difference."""

    def tipping(self, margin: float) -> Tipping | None:
        """`margin` is the lower limit of the difference. The arm that most easily uses it up is taken."""
        with np.errstate(divide="ignore"):
            shifts = -margin / self.slopes
        found = [
            Tipping(arm, shift, abs(shift) <= room)
            for arm, (shift, room) in enumerate(zip(shifts.tolist(), self.room.tolist(), strict=True))
            if np.isfinite(shift)
        ]
        return easiest(found)


def easiest(tippings: Iterable[Tipping | None]) -> Tipping | None:
    return min(filter(None, tippings), key=lambda each: (not each.is_possible, abs(each.shift)), default=None)
