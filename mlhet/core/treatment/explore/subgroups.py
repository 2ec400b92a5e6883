"""In a subgroup: the patients, events and outcome by arm, and the arms' differences and ratios."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import nan
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import welch_df
from mlhet.core.stats.intervals import wald
from mlhet.core.treatment.explore.cuts import Stratum, strata_along
from mlhet.core.treatment.rules.value import as_outcome
from mlhet.core.treatment.trial.patients import Trial

FEWEST_IN_ARM = 10
"""With fewer patients, or with one cluster, an arm gets no estimate in a subgroup."""

RatioOf = Literal["risk", "chance of the good outcome", "time after the event", "mean"]


class ArmPair(NamedTuple):
    arm: int
    against: int


@dataclass(frozen=True)
class Subgroup:
    label: str
    """Such as "age > 55"."""
    median: float
    """Of a numeric marker; NaN for a category, or where the marker is missing."""
    arm_sizes: tuple[int, ...]
    events: tuple[int, ...]
    """The number of events in each arm. Empty for a numeric outcome."""
    everyone: tuple[Estimate, ...]
    """The mean outcome if all of them had one arm, by its code. It is NaN where too few did."""
    effects: tuple[Estimate, ...]
    """For each comparison, the arm's advantage. Positive favours it, for any outcome."""
    ratios: tuple[Estimate, ...]
    """For each comparison, the arm's amount of `RatioOf` over the other's. Costs are left out."""

    @property
    def n(self) -> int:
        return sum(self.arm_sizes)


class _Means(NamedTuple):
    """Of the benefit under each arm."""

    values: np.ndarray
    covariance: np.ndarray
    units: np.ndarray
    """The patients or clusters in each arm."""


class Subgroups:
    """Each other arm is compared with `control`. Without one, the best arm is compared with each other."""

    def __init__(self, trial: Trial, control: int | None = None) -> None:
        self._trial = trial
        self.ranking = np.argsort(-trial.influences(trial.value_scores)[0], kind="stable").tolist()
        """The arms, best first."""
        best, *others = self.ranking
        self.comparisons = tuple(
            [ArmPair(best, other) for other in others]
            if control is None
            else [ArmPair(arm, control) for arm in self.ranking if arm != control]
        )
        self.tried = len(others) * trial.n_arms // 2 if control is None else len(others)
        """How many comparisons could have been shown, given that the best arm was picked from the data."""
        self.ratio_of, self._origin, self._direction = _ratio_scale(trial)
        self._events = trial.had_event
        if self._events is not None and trial.labels.good is not None and self.ratio_of != "risk":
            self._events = ~self._events
        self._errors = trial.value_scores - trial.expected_benefit
        self._weights = (trial.given[:, None] == np.arange(trial.n_arms)) / trial.propensity[:, None]

    def overall(self) -> Subgroup:
        """The comparisons' intervals hold all at once, by Bonferroni's bound."""
        trial, everyone = self._trial, np.ones(len(self._trial), bool)
        values, parts = trial.influences(trial.value_scores)
        means = _Means(values, parts.T @ parts, self._units_by_arm(everyone))
        return self._described(Stratum("All patients", nan, everyone), means, is_overall=True)

    def along(self, marker: int, cuts: np.ndarray | None = None) -> tuple[Subgroup, ...]:
        return tuple(map(self.within, strata_along(self._trial, marker, cuts)))

    def within(self, stratum: Stratum) -> Subgroup:
        """An arm's weights are scaled to a mean of 1 here, where by chance it may have few patients."""
        trial, units = self._trial, self._units_by_arm(stratum.members)
        shares = stratum.members * (1.0 if trial.weights is None else trial.weights)
        shares /= shares.sum()
        totals = np.where(units, shares @ self._weights, 1)
        correction = shares @ self._errors / totals
        bessel = np.sqrt(units / np.maximum(units - 1, 1))
        errors = (self._errors - self._weights * correction) * (bessel / totals)
        values, parts = trial.influences(trial.expected_benefit + correction + errors, stratum.members)
        covariance = parts.T @ parts
        if trial.is_bounded:
            # Add one event to each arm's variance, or an arm with none would seem certain (Agresti and Caffo
            # 2000).
            event = np.ptp(trial.labels.limits)
            covariance += np.diag((event / np.maximum(self._by_arm(stratum.members), 1)) ** 2)
        return self._described(stratum, _Means(values, covariance, units))

    def _by_arm(self, marked: np.ndarray) -> np.ndarray:
        return np.bincount(self._trial.given[marked], minlength=self._trial.n_arms)

    def _units_by_arm(self, members: np.ndarray) -> np.ndarray:
        trial = self._trial
        if not trial.clusters:
            return self._by_arm(members)
        present = np.unique(trial.units[members] * trial.n_arms + trial.given[members])
        return np.bincount(present % trial.n_arms, minlength=trial.n_arms)

    def _described(self, stratum: Stratum, means: _Means, *, is_overall: bool = False) -> Subgroup:
        trial, sizes, basis = self._trial, self._by_arm(stratum.members), np.eye(self._trial.n_arms)
        events = None if self._events is None else self._by_arm(stratum.members & self._events)
        is_known = is_overall | ((sizes >= FEWEST_IN_ARM) & (means.units > 1))
        amounts = self._origin + self._direction * (means.values + (trial.labels.costs or 0))
        has_amount = (amounts > 0) & (events is None or events > 0) & (self.ratio_of is not None)

        def estimate(value: float, slopes: np.ndarray) -> Estimate:
            arms = np.flatnonzero(slopes)
            if not is_known[arms].all():
                return Estimate(nan)
            se = float(np.sqrt(max(slopes @ means.covariance @ slopes, 0)))
            if is_overall:
                tests = self.tried if len(arms) > 1 else 1
                reach = se * float(stdtrit(trial.degrees_of_freedom() or np.inf, 1 - 0.025 / tests))
                return Estimate(float(value), float(value - reach), float(value + reach), se)
            variances = (slopes**2 * means.covariance.diagonal())[arms]
            return wald(float(value), se, welch_df(variances.tolist(), means.units[arms].tolist()))

        def ratio(arm: int, against: int) -> Estimate:
            if not (has_amount[arm] and has_amount[against]):
                return Estimate(nan)
            slopes = basis[arm] / amounts[arm] - basis[against] / amounts[against]
            logarithm = estimate(np.log(amounts[arm] / amounts[against]), slopes)
            return logarithm.through(lambda x: float(np.exp(np.minimum(x, 700))))

        return Subgroup(
            stratum.label,
            stratum.median,
            tuple(sizes.tolist()),
            () if events is None else tuple(events.tolist()),
            tuple(as_outcome(trial, estimate(*each)) for each in zip(means.values, basis, strict=True)),
            tuple(
                estimate(means.values[a] - means.values[b], basis[a] - basis[b]) for a, b in self.comparisons
            ),
            tuple(ratio(*comparison) for comparison in self.comparisons),
        )


class CandidatesSubgroups(Mapping[str, tuple[Subgroup, ...]]):
    """By a candidate's name. They are made when asked for, since a report shows few of hundreds."""

    def __init__(self, trial: Trial) -> None:
        self._subgroups = Subgroups(trial)
        self._markers = dict(zip(trial.names(trial.candidates), trial.candidates, strict=True))

    def __getitem__(self, name: str) -> tuple[Subgroup, ...]:
        return self._subgroups.along(self._markers[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._markers)

    def __len__(self) -> int:
        return len(self._markers)


def _ratio_scale(trial: Trial) -> tuple[RatioOf | None, float, float]:
    """What ratios are of; and its origin and direction, which turn a benefit before costs into it.

    Of two outcomes it is the rarer, as in a journal. A number that can be negative has no ratio.
    """
    labels = trial.labels
    sign = -1 if labels.lower_is_better else 1
    if labels.scale and labels.horizon:
        # The outcome is the time or the chance without the event; with a competing event, that with it.
        origin, direction = (0, sign) if labels.competing else (np.ptp(labels.limits), -sign)
        of_chances: RatioOf = "chance of the good outcome" if labels.sooner_is_better else "risk"
        return of_chances if labels.is_chance else "time after the event", origin, direction
    if trial.had_event is not None:
        return ("risk", 1, -1) if trial.had_event.mean() <= 0.5 else ("chance of the good outcome", 0, 1)
    outcomes = sign * (trial.benefit + (np.take(labels.costs, trial.given) if labels.costs else 0))
    return "mean" if outcomes.min() >= 0 else None, 0, sign
