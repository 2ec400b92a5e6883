"""The final rule of the paper's studies, for the methods that select markers and fit no rule themselves."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.treatment.selection.method import Method, Replicated, Simulation
from mlhet.core.treatment.selection.published.rules import MAX_GAUSSIAN_PATIENTS, recommend, training_set
from mlhet.core.treatment.trial.patients import stream
from mlhet.core.work import Work


class WithPublishedOwl(Method):
    """In a study, its final rule is OWL as the paper's program tunes it, on the whole trial."""

    def selections(self, simulation: Simulation, work: Work) -> list[tuple[int, ...]]:
        """Each counts as one result of the study."""
        trial, settings = simulation.trial, simulation.settings
        return [self.select(trial, simulation.existing, simulation.candidates, settings, work).selected]

    def replicate(self, simulation: Simulation, work: Work) -> list[Replicated]:
        trial, chosen = simulation.trial, self.selections(simulation, work)
        training = training_set(trial, np.arange(len(trial)), stream(simulation.settings.seed, 0))

        @cache
        def arms(markers: tuple[int, ...]) -> np.ndarray:
            known, new = trial.x(markers)[training.patients].T, simulation.new[:, markers].T
            return recommend(simulation.rule_kernel, training, known, new, work)

        return [Replicated(selected, arms((*simulation.existing, *sorted(selected)))) for selected in chosen]

    def study_kernel(self, kernel: str, curved_truth: bool) -> str:
        """The paper does not say. No linear rule reaches its figures in the binary scenario."""
        return "gaussian" if curved_truth else kernel

    def check_study(self, patients: int, kernels: Sequence[str]) -> None:
        if "gaussian" in kernels and patients > MAX_GAUSSIAN_PATIENTS:
            raise InputError(
                f"With a Gaussian kernel at either stage, --method={self.name} takes up to "
                f"{MAX_GAUSSIAN_PATIENTS:,} patients. Lower --n, or use linear kernels.",
                "--n",
            )

    def study_notes(self, rule_kernel: str) -> list[str]:
        return [
            "The paper does not say how the rule behind its CCR was fitted. Here it is the published OWL "
            f"on the whole trial, with the {rule_kernel} kernel; --rule-kernel sets another."
        ]
