"""Sequential advantage selection (Fan, Lu and Song 2016).

Least squares in each arm predicts each patient's difference between the arms. A candidate's advantage
is the mean size of that difference, counting 0 where adding the candidate leaves the recommendation
as it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlhet.core.stats.standardising import Scaling
from mlhet.core.treatment.selection.method import Choice, Method, Replicated, Settings, Simulation
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work

LEAST_SHARE = 0.002
"""Fitted to the SAS rows of Table S.1 of Zhou, Song and Fu (2021), who do not state their rule."""


@dataclass(frozen=True, eq=False)
class Path:
    order: tuple[int, ...]
    advantages: np.ndarray
    """The starting rule's gain over the trial's mean outcome, then each step's advantage."""
    patients: int

    def size_by_bic(self) -> int:
        """As the R package ITRSelect chooses it."""
        if not self.order:
            return 0
        with np.errstate(divide="ignore"):
            fit = -np.log(np.cumsum(self.advantages))
        return int(np.argmin(fit + np.arange(len(fit)) * np.log(self.patients) / self.patients))

    def size_by_share(self) -> int:
        """The steps up to the last that adds at least `LEAST_SHARE` of the running total."""
        large = np.flatnonzero(self.advantages[1:] >= LEAST_SHARE * np.cumsum(self.advantages)[1:])
        return int(large[-1]) + 1 if len(large) else 0


class Sas(Method):
    name = "sas"
    summary = "Markers were chosen by sequential advantage selection (Fan et al. 2016), stopped by BIC."
    is_linear = True

    def size(self, path: Path) -> int:
        return path.size_by_bic()

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        path = advantage_path(trial, existing, candidates, work)
        notes = ["SAS makes no test: it can select a marker by chance."]
        if trial.labels.propensity is not None:
            notes.append("SAS does not use the propensities. It relies on its linear model for each arm.")
        return Choice(
            path.order[: self.size(path)],
            score_name="advantage",
            scores=dict(zip(path.order, path.advantages[1:].tolist(), strict=True)),
            notes=tuple(notes),
        )

    def replicate(self, simulation: Simulation, work: Work) -> list[Replicated]:
        trial, existing = simulation.trial, simulation.existing
        selected = self.select(trial, existing, simulation.candidates, simulation.settings, work).selected
        markers = [*existing, *selected]
        slopes = coefficients(trial, markers)
        scores = slopes[0] + simulation.new[:, markers] @ slopes[1:]
        return [Replicated(selected, np.where(scores > 0, 1.0, -1.0))]


class SasByShare(Sas):
    """Only for the studies, whose tables it was fitted to."""

    name = "sas-share"
    study_caution = (
        f"The paper does not say where SAS stops. Here it is after the last step that adds {LEAST_SHARE} "
        "of the total, a figure fitted to Table S.1. In small trials it selects fewer than the paper's."
    )

    def size(self, path: Path) -> int:
        return path.size_by_share()


def advantage_path(trial: Trial, existing: Sequence[int], candidates: Sequence[int], work: Work) -> Path:
    """Add the candidate with the greatest advantage, until none has any."""
    markers = trial.markers
    x = Scaling.standard(markers.values)(markers.values)
    arms = [_Regression(x, trial.benefit, trial.arm == sign) for sign in (1, -1)]
    noise = 1e-10 * trial.benefit.std()

    def difference(added: Sequence[int]) -> np.ndarray:
        columns = markers.columns(added)
        return arms[0].predicted_with(columns) - arms[1].predicted_with(columns)

    def advantage(added: Sequence[int]) -> float:
        new = difference(added)
        return float(np.abs(new) @ ((new > 0) != treats)) / len(trial)

    def add(added: Sequence[int]) -> np.ndarray:
        for arm in arms:
            arm.add(markers.columns(added))
        return difference([]) > 0

    treats = add([])
    start = max(arm.predicted[0] for arm in arms) - trial.benefit.mean()
    advantages = [max(start, 0) + advantage(existing)]
    treats = add(existing)
    order: list[int] = []
    while remaining := [marker for marker in candidates if marker not in order]:
        work.check()
        each = [advantage([marker]) for marker in remaining]
        if max(each) <= noise:
            break
        order.append(remaining[int(np.argmax(each))])
        advantages.append(max(each))
        treats = add(order[-1:])
    return Path(tuple(order), np.array(advantages), len(trial))


def coefficients(trial: Trial, markers: Sequence[int]) -> np.ndarray:
    """The rule on these markers, intercept first: arm +1 is better where the score is positive."""
    terms = np.column_stack([np.ones(len(trial)), trial.x(markers)])
    first, second = (
        np.linalg.lstsq(terms[trial.arm == a], trial.benefit[trial.arm == a])[0] for a in (1, -1)
    )
    return first - second


class _Regression:
    """One arm's least squares, grown a column at a time by Gram-Schmidt, and predicted for all patients."""

    def __init__(self, x: np.ndarray, outcome: np.ndarray, in_arm: np.ndarray) -> None:
        self._in_arm = in_arm.astype(float)
        self._outcome = outcome
        self._unexplained = np.ascontiguousarray((x - x[in_arm].mean(axis=0)).T)
        self.predicted = np.full(len(x), outcome[in_arm].mean())

    def predicted_with(self, columns: np.ndarray) -> np.ndarray:
        return self._swept(self._unexplained[columns], range(len(columns)))

    def add(self, columns: np.ndarray) -> None:
        self.predicted = self._swept(self._unexplained, columns.tolist())

    def _swept(self, unexplained: np.ndarray, columns: Sequence[int]) -> np.ndarray:
        predicted = self.predicted
        for j in columns:
            column = unexplained[j].copy()
            within = column * self._in_arm
            length = within @ within
            if length > 1e-14 * len(column):  # else the columns so far explain it, within this arm
                predicted = predicted + column * (within @ (self._outcome - predicted) / length)
                unexplained -= np.outer(unexplained @ within / length, column)
        return predicted
