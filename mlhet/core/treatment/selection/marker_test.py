"""Does each candidate marker improve the treatment rule?"""

from dataclasses import dataclass
from typing import Unpack

from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.result import Result
from mlhet.core.treatment.explore.subgroups import CandidatesSubgroups
from mlhet.core.treatment.selection.findings import Finding, Recorded, middle_fold
from mlhet.core.treatment.selection.forward import ForwardSelection
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.methods import forward_method
from mlhet.core.treatment.selection.options import (
    Fdr,
    Permutations,
    Search,
    Splits,
    TestingKernel,
    TestingMethod,
)
from mlhet.core.treatment.trial.intake import Markers, PerPatient, TrialOptions, make_trial
from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurves, survival_curves
from mlhet.core.treatment.trial.patients import TrialSummary
from mlhet.core.work import Work, one_blas_thread, parallel_map


@dataclass(frozen=True, repr=False, eq=False)
class MarkerTests(Result):
    trial: TrialSummary
    procedure: ForwardSelection
    settings: Settings
    existing: tuple[str, ...]
    candidates: tuple[str, ...]
    groups: CandidatesSubgroups
    """The subgroups along each candidate."""
    survival: SurvivalCurves | None
    markers: tuple[Finding, ...]
    """In the candidates' order. While the work goes on, only those that are finished."""

    @property
    def method(self) -> str:
        return self.procedure.name

    @property
    def finished(self) -> bool:
        return len(self.markers) == len(self.candidates)

    @property
    def significant(self) -> tuple[str, ...]:
        """The candidates whose adjusted p is within the false discovery rate."""
        return tuple(each.name for each in self.markers if each.passed)


@checked
@one_blas_thread()
def nbi_test(
    X: object,
    arm: PerPatient | None = None,
    outcome: PerPatient | None = None,
    *,
    existing: Markers = (),
    candidates: Markers | None = None,
    method: TestingMethod = "crossfit",
    kernel: TestingKernel = "linear",
    permutations: Permutations = Search.permutations,
    fdr: Fdr = Search.fdr,
    splits: Splits = Search.splits,
    seed: Seed = 0,
    jobs: Jobs = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> MarkerTests:
    """Test each candidate, added by itself to a rule on the existing markers.

    X is an array or data frame; `existing` and `candidates` are its columns by name or position. `arm` and
    `outcome` hold a value for each row, or name columns of X. The other keywords are the options of
    `mlhet itr test`.
    """
    search, procedure, work = Search.among(locals()), forward_method(method), work or Work()
    trial = procedure.prepared(make_trial(X, arm, outcome, existing, candidates, "--candidates", **options))
    count = len(trial.candidates)
    settings = procedure.settings(search, count, kernel, seed, jobs)
    procedure.require_resolution(settings, 1)
    cautions = procedure.cautions
    if settings.permutations < (needed := procedure.fewest_permutations(count, settings.fdr)):
        cautions += (
            f"With this many candidates, one real marker may need {needed:,} permutations or more to pass.",
        )

    notes = procedure.test_notes
    if kernel == "gaussian" and not procedure.has_kernel:
        notes += ("--kernel changed nothing: the default test sees trends and curves alike.",)

    work.start("Preparing the test", None)
    groups, survival = CandidatesSubgroups(trial), survival_curves(trial)
    folds = [Recorded(test, work) for test in procedure.marker_tests(trial, settings, work)]

    def so_far() -> MarkerTests:
        found = [{each.marker: each for each in fold.rounds().get(trial.existing, [])} for fold in folds]
        done = [marker for marker in trial.candidates if all(marker in fold for fold in found)]
        evidence = [middle_fold([fold[marker] for fold in found]) for marker in done]
        tests = MarkerTests(
            trial.summary,
            procedure,
            settings,
            trial.names(trial.existing),
            trial.names(trial.candidates),
            groups,
            survival,
            procedure.findings(trial, evidence, count, settings.fdr),
            cautions=cautions,
            notes=notes,
        )
        return trial.annotate(tests)

    work.partial = so_far
    tasks = [(fold, marker) for marker in trial.candidates for fold in folds]
    work.start("Testing markers", len(tasks))
    parallel_map(lambda task: task[0](trial.existing, task[1]), tasks, jobs=jobs, work=work)
    return so_far()
