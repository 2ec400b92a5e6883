"""A two-arm trial as the methods see it: complete, numeric, and with higher outcomes better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from mlhet.core.data.design import Design, encode, level_name

Arm: TypeAlias = str | int | float


@dataclass(frozen=True)
class Labels:
    """The user's words for the arms and the outcome."""

    arms: tuple[Arm, Arm] = (1, -1)
    """What the data call arm +1 and arm −1."""
    arm: str = "arm"
    outcome: str = "outcome"
    lower_is_better: bool = False
    good: str | None = None
    """The good value of a two-valued outcome, whose benefit is then 1 or 0."""
    propensity: str | None = None
    """The name of the given propensities, or None if each arm's share stands for them."""

    def arm_name(self, sign: float) -> str:
        return level_name(self.arms[0 if sign > 0 else 1])


@dataclass(frozen=True)
class Summary:
    """What a result keeps of its trial."""

    labels: Labels
    arm_sizes: tuple[int, int]

    @property
    def n(self) -> int:
        return sum(self.arm_sizes)


@dataclass(frozen=True, eq=False)
class Trial:
    """Markers are addressed by their position in `markers.variables`; a categorical one is a block."""

    markers: Design
    arm: np.ndarray
    """+1.0 or −1.0."""
    benefit: np.ndarray
    propensity: np.ndarray
    """The probability of the arm that each patient received."""
    labels: Labels = Labels()
    notes: tuple[str, ...] = ()
    n_existing: int = 0
    """The first so many markers are in the rule already."""

    @classmethod
    def simulated(cls, x: np.ndarray, arm: np.ndarray, benefit: np.ndarray) -> "Trial":
        """From arrays that need no checks, with `arm` already ±1. Users' data goes through `make_trial`."""
        return cls(encode(x), np.asarray(arm, dtype=float), benefit, arm_shares(arm))

    def __len__(self) -> int:
        return len(self.arm)

    @property
    def summary(self) -> Summary:
        return Summary(self.labels, (int((self.arm > 0).sum()), int((self.arm < 0).sum())))

    @property
    def existing(self) -> tuple[int, ...]:
        return tuple(range(self.n_existing))

    @property
    def candidates(self) -> tuple[int, ...]:
        return tuple(range(self.n_existing, len(self.markers.variables)))

    def names(self, markers: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.markers.names[marker] for marker in markers)

    def x(self, markers: Sequence[int]) -> np.ndarray:
        """Patients by the columns of these markers, in their own units."""
        return np.ascontiguousarray(self.markers.values[:, self.markers.columns(markers)])

    def rows(self, index: np.ndarray) -> "Trial":
        return replace(
            self,
            markers=self.markers.rows(index),
            arm=self.arm[index],
            benefit=self.benefit[index],
            propensity=self.propensity[index],
        )


def arm_shares(arm: np.ndarray) -> np.ndarray:
    """The share of patients in each patient's arm."""
    treated = arm > 0
    return np.where(treated, treated.mean(), (~treated).mean())


def deal_folds(arm: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each patient's fold, stratified by arm. Which arm is called +1 makes no difference."""
    order = rng.permutation(len(arm))
    order = order[np.argsort(arm[order] != arm[0], kind="stable")]
    fold = np.empty(len(arm), np.int64)
    fold[order] = np.arange(len(arm)) % folds
    return fold


def stream(seed: int, *purpose: int) -> np.random.Generator:
    """Random numbers for one purpose, whatever else is drawn and in whatever order."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def typical_values(markers: Design) -> np.ndarray:
    """For each column, a number's median or the commonest category, which is all zeros."""
    numeric = [j for j, variable in enumerate(markers.variables) if variable.levels is None]
    columns, typical = markers.columns(numeric), np.zeros(markers.values.shape[1])
    if numeric:
        typical[columns] = np.nanmedian(markers.values[:, columns], axis=0)
    return typical
