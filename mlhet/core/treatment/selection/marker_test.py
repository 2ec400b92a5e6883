"""Does each candidate marker improve the treatment rule?"""

from dataclasses import dataclass
from typing import Any, Unpack

from mlhet.core.errors import InputError, listing
from mlhet.core.result import Result
from mlhet.core.treatment.selection.choice import (
    METHODS,
    TESTS,
    fewest_permutations,
    module_of,
    require_resolution,
    settings_for,
)
from mlhet.core.treatment.selection.findings import Finding, Recorded, findings, middle_fold
from mlhet.core.treatment.selection.forward import passes
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.trial.intake import Markers, TrialOptions, as_trial
from mlhet.core.treatment.trial.patients import TrialSummary
from mlhet.core.work import Work, one_blas_thread, parallel_map


@dataclass(frozen=True, repr=False, eq=False)
class MarkerTests(Result):
    trial: TrialSummary
    method: str
    settings: Settings
    existing: tuple[str, ...]
    candidates: tuple[str, ...]
    markers: tuple[Finding, ...]
    """In the candidates' order. While the work goes on, only those that are finished."""

    @property
    def finished(self) -> bool:
        return len(self.markers) == len(self.candidates)

    @property
    def significant(self) -> tuple[str, ...]:
        """The candidates whose adjusted p is within the false discovery rate."""
        return tuple(each.name for each in self.markers if passes(each.p_adjusted, self.settings.fdr))


@one_blas_thread()
def nbi_test(
    X: Any,
    arm: Any = None,
    outcome: Any = None,
    *,
    existing: Markers = (),
    candidates: Markers | None = None,
    method: str = "crossfit",
    kernel: str = "linear",
    permutations: int | None = None,
    fdr: float | None = None,
    splits: int = 5,
    seed: int = 0,
    jobs: int | None = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> MarkerTests:
    """Test each candidate, added by itself to a rule on the existing markers.

    X is an array or data frame; `existing` and `candidates` are its columns by name or position. `arm` and
    `outcome` hold a value for each row, or name columns of X. The other keywords are the options of
    `mlhet itr test`.
    """
    if method in METHODS and method not in TESTS:
        raise InputError(
            f"--method={method} selects markers without testing them: use it with `itr select`. "
            f"The tests are {listing(TESTS)}.",
            "--method",
        )
    trial, work = as_trial(X, arm, outcome, existing, candidates, "--candidates", **options), work or Work()
    count = len(trial.candidates)
    settings = settings_for(
        method, count, kernel=kernel, permutations=permutations, fdr=fdr, splits=splits, seed=seed, jobs=jobs
    )
    notes = trial.notes
    if method == "crossfit":
        require_resolution(settings, 1)
        if settings.permutations < (needed := fewest_permutations(count, settings.fdr)):
            notes += (
                f"A lone marker cannot pass among these candidates with under {needed:,} permutations.",
            )

    work.start("Preparing the test", None)
    folds = [Recorded(test, work) for test in module_of(method).marker_tests(trial, settings, work)]

    def so_far() -> MarkerTests:
        found = [{each.marker: each for each in fold.rounds().get(trial.existing, [])} for fold in folds]
        done = [marker for marker in trial.candidates if all(marker in fold for fold in found)]
        evidence = [middle_fold([fold[marker] for fold in found]) for marker in done]
        names = trial.names(trial.existing), trial.names(trial.candidates)
        return MarkerTests(
            trial.summary, method, settings, *names, findings(trial, evidence, count), notes=notes
        )

    work.partial = so_far
    tasks = [(fold, marker) for marker in trial.candidates for fold in folds]
    work.start("Testing markers", len(tasks))
    parallel_map(lambda task: task[0](trial.existing, task[1]), tasks, jobs=jobs, work=work)
    return so_far()
