"""What a marker test and a selection method implement.

A module with a test has `marker_tests(trial, settings, work) -> list[MarkerTest]`: one test that
uses all patients, or one for each fold where, as published, folds answer separately. Forward
selection turns a test into a selection method.

Any other selection method is a module with `select(trial, existing, candidates, settings, work) -> Choice`.

Markers are positions in `trial.markers.variables`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import nan
from typing import TypeAlias

import numpy as np


@dataclass(frozen=True)
class Settings:
    kernel: str = "linear"
    """`linear` or `gaussian`."""
    permutations: int = 999
    fdr: float = 0.05
    splits: int = 5
    seed: int = 0
    jobs: int | None = None
    decide_only: bool = False
    """Only the selected markers are wanted, so a method may skip work that cannot change them."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a test found for one candidate, added to some existing markers."""

    marker: int
    statistic: float
    p_value: float
    null: np.ndarray
    """The statistic under each permutation that was made."""
    nbi: float
    n_gain: float
    n_loss: float
    """The sizes of the gain and loss groups; means, if there are several splits."""
    reallocated: float = nan
    """The share of held-out patients whose recommendation changes."""
    value_gain: float = nan
    """The new rule's held-out value less the old rule's."""
    stopped_early: bool = False
    """The p-value is a sequential estimate (Besag and Clifford 1991)."""
    rests_on_ties: bool = False
    """Nulls equal to the statistic were not counted against it."""
    p_interaction: float = nan
    """The default test's check that the candidate changes which arm is better; a floor under `p_value`."""


MarkerTest: TypeAlias = Callable[[tuple[int, ...], int], Evidence]
"""`test(existing, candidate)`. It is called from several threads, so its random numbers depend only on
the seed and its arguments. It calls `work.check()` often, and leaves the counting of steps to its caller."""


@dataclass(frozen=True, eq=False)
class Step:
    """One round of forward selection: every remaining candidate against the markers so far."""

    existing: tuple[int, ...]
    evidence: tuple[Evidence, ...]
    p_adjusted: tuple[float, ...]
    added: int | None


@dataclass(frozen=True, eq=False)
class Choice:
    selected: tuple[int, ...]
    """Candidates only, in the order of their selection or importance."""
    steps: tuple[Step, ...] = ()
    """The rounds of a forward selection by tests."""
    score_name: str = ""
    scores: dict[int, float] = field(default_factory=dict)
    """For a method without tests, what it ranks candidates by, in the order to show them."""
    notes: tuple[str, ...] = ()
