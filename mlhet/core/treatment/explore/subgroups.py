"""The outcome under each arm in the subgroups along a marker. The cuts do not depend on the outcome."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np

from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import wald
from mlhet.core.treatment.rules.value import as_outcome
from mlhet.core.treatment.terms.bins import Bins, bin_markers, cut_text, marker_values, round_cut
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.treatment.trial.scores import value_scores

_PER_ARM = 75
"""About so many of each arm are in a group, unless that would make under 3 groups or over 10."""
_MOST_LEVELS = 12
_FEWEST_IN_ARM = 3


@dataclass(frozen=True)
class Subgroup:
    label: str
    """Such as "age > 55"."""
    n: int
    median: float
    """Of a numeric marker; NaN for a category, or where the marker is missing."""
    everyone: tuple[Estimate, ...]
    """The mean outcome if all of them had one arm, by its code. It is NaN where too few did."""
    leads: tuple[Estimate, ...]
    """By how much the trial's best arm beats each arm here. Positive favours it, for any outcome."""


class Subgroups:
    def __init__(self, trial: Trial) -> None:
        self._trial, scores = trial, value_scores(trial)
        self.best, self.runner_up = np.argsort(-scores.mean(axis=0), kind="stable")[:2].tolist()
        self._columns = np.hstack([scores, scores[:, [self.best]] - scores]).T.copy()

    def overall(self) -> Subgroup:
        return self._groups(np.zeros(len(self._trial), np.intp), {0: ("All patients", nan)})[0]

    def of_candidates(self) -> dict[str, tuple[Subgroup, ...]]:
        return {self._trial.measured.names[marker]: self.along(marker) for marker in self._trial.candidates}

    def along(self, marker: int) -> tuple[Subgroup, ...]:
        trial, design = self._trial, self._trial.measured.select([marker])
        values = marker_values(design)[0]
        ascending = np.sort(values[~np.isnan(values)])
        count = int(np.clip(len(trial) // (_PER_ARM * trial.n_arms), 3, 10))
        bins = bin_markers(design, count, most_levels=_MOST_LEVELS).bins[0]
        cuts = [round_cut(cut, ascending, len(trial) // (10 * count)) for cut in bins.cuts]
        bins = replace(bins, cuts=np.unique(cuts))
        states = bins.states(values)
        sizes = np.bincount(states, minlength=bins.size + 1)
        parts = np.split(ascending, np.cumsum(sizes[:-1]))
        described = {state: _described(bins, state, parts[state]) for state in np.flatnonzero(sizes).tolist()}
        return self._groups(states, described)

    def _groups(self, states: np.ndarray, described: dict[int, tuple[str, float]]) -> tuple[Subgroup, ...]:
        trial, arms, sizes = self._trial, self._trial.n_arms, np.bincount(states)
        given = np.bincount(states * arms + trial.given, minlength=len(sizes) * arms).reshape(-1, arms)
        means = np.array([np.bincount(states, column) for column in self._columns]) / np.maximum(sizes, 1)
        pairs = zip(self._columns, means, strict=True)
        squares = np.array([np.bincount(states, (column - mean[states]) ** 2) for column, mean in pairs])
        errors = np.sqrt(squares / np.maximum(sizes * (sizes - 1), 1))

        def estimate(column: int, state: int, *compared: int) -> Estimate:
            patients = given[state, compared]
            if patients.min() < _FEWEST_IN_ARM:
                return Estimate(nan)
            return wald(float(means[column, state]), float(errors[column, state]), int(np.sum(patients - 1)))

        return tuple(
            Subgroup(
                label,
                int(sizes[state]),
                median,
                tuple(as_outcome(trial, estimate(arm, state, arm)) for arm in range(arms)),
                tuple(estimate(arms + arm, state, arm, self.best) for arm in range(arms)),
            )
            for state, (label, median) in described.items()
        )


def _described(bins: Bins, state: int, ascending: np.ndarray) -> tuple[str, float]:
    """A label that is short enough for a forest plot, and the median."""
    name = bins.variable.name
    if bins.is_category or state == bins.size:
        return bins.words(np.arange(bins.size + 1) == state), nan
    cuts, median = [cut_text(cut) for cut in bins.cuts], float(ascending[len(ascending) // 2])
    if ascending[0] == ascending[-1] or not cuts:
        return f"{name} is {cut_text(median) if ascending[0] == ascending[-1] else 'known'}", median
    if state == len(cuts):
        return f"{name} > {cuts[-1]}", median
    return f"{cuts[state - 1]} < " * bool(state) + f"{name} ≤ {cuts[state]}", median
