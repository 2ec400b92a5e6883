"""What every selection method implements. Each has a module of its own, which `methods.py` lists.

A method owns its name, its defaults, its wording and its JSON, so nothing else asks which one it is.
Markers are positions in `trial.markers.variables`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.treatment.selection.findings import Round
from mlhet.core.treatment.selection.options import Search
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


@dataclass(frozen=True)
class Settings:
    """The user's `Search`, with the method's defaults filled in."""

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
class Choice:
    selected: tuple[int, ...]
    """Candidates only, in the order of their selection or importance."""
    steps: tuple[Round, ...] = ()
    """The rounds of a forward selection by tests."""
    score_name: str = ""
    scores: dict[int, float] = field(default_factory=dict)
    """For a method without tests, what it ranks candidates by, in the order to show them."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Simulation:
    """One simulated trial of `mlhet run select`, and new patients to try the final rule on."""

    trial: Trial
    existing: Sequence[int]
    candidates: Sequence[int]
    settings: Settings
    rule_kernel: str
    new: np.ndarray
    """Patients by markers."""


@dataclass(frozen=True)
class Replicated:
    selected: Sequence[int]
    arms: np.ndarray
    """What the rule on the existing and selected markers recommends for the new patients, as ±1."""


Watch: TypeAlias = Callable[[Callable[[], tuple[Round, ...]]], None]
"""Is handed a function that gives the rounds so far, for another thread to call."""


class Method(ABC):
    name: str
    """As in `--method`."""
    summary: str
    """How it selects, in sentences for a paper's methods."""
    cautions: tuple[str, ...] = ()
    study_caution = ""
    """What had to be inferred or fitted to make it match the paper's tables."""
    is_linear = False
    """It has no Gaussian form."""
    default_fdr = 0.05

    def settings(self, search: Search, candidates: int, kernel: str, seed: int, jobs: int | None) -> Settings:
        fdr = search.fdr or self.default_fdr
        permutations = search.permutations or self.default_permutations(candidates, fdr)
        return Settings(
            "linear" if kernel == "auto" else kernel, permutations, fdr, search.splits, seed, jobs
        )

    def prepared(self, trial: Trial) -> Trial:
        """The paper's methods take two arms, and deal their folds by the order of the table's rows."""
        if trial.clusters:
            raise InputError(
                f"--method={self.name} takes the patients as independent, and these were randomised by "
                f"{trial.clusters.column}. Use the default method, which keeps clusters whole.",
                "--method",
            )
        trial.require_two_arms(f"--method={self.name}")
        return trial.as_given()

    def default_permutations(self, candidates: int, fdr: float) -> int:
        return Settings.permutations

    def fewest_permutations(self, candidates: int, fdr: float) -> int:
        """With which a lone marker can pass among so many candidates."""
        return 0

    def require_resolution(self, settings: Settings, candidates: int) -> None:
        if settings.permutations < (needed := self.fewest_permutations(candidates, settings.fdr)):
            among = f" among {candidates:,} candidates" if candidates > 1 else ""
            raise InputError(
                f"With {settings.permutations:,} permutations the smallest p-value cannot pass{among} at "
                f"a rate of {settings.fdr:g}. That takes --permutations={needed} or more.",
                "--permutations",
            )

    @abstractmethod
    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        """The selection, without work that only a report needs."""

    def select_in_full(self, trial: Trial, settings: Settings, work: Work, watch: Watch) -> Choice:
        """The same selection among the trial's own candidates, with all that a report shows."""
        return self.select(trial, trial.existing, trial.candidates, settings, work)

    def described(self, settings: Settings) -> list[str]:
        """For the line above a result."""
        return [f"method {self.name}"]

    def data(self, settings: Settings) -> dict[str, Any]:
        """The JSON keys of its settings."""
        return {"method": self.name}

    @abstractmethod
    def replicate(self, simulation: Simulation, work: Work) -> list[Replicated]:
        """What it selects in a simulated trial, and what its own final rule then recommends."""

    def study_kernel(self, kernel: str, curved_truth: bool) -> str:
        """The kernel of that final rule, where the study names none."""
        return kernel

    def check_study(self, patients: int, kernels: Sequence[str]) -> None:  # noqa: B027
        """Refuse a study that it could not run."""

    def study_notes(self, rule_kernel: str) -> list[str]:
        return []
