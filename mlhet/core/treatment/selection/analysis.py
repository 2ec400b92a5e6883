"""Select the markers that improve the treatment rule, fit the rule on them, and measure it honestly."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.result import Estimate, Result
from mlhet.core.treatment.rules.fitting import RuleFit, assess
from mlhet.core.treatment.rules.learning import learn_rule
from mlhet.core.treatment.rules.options import Kernel, Learning
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.selection.findings import Round
from mlhet.core.treatment.selection.method import Choice, Method, Settings
from mlhet.core.treatment.selection.methods import method_named
from mlhet.core.treatment.selection.options import (
    Fdr,
    MeasureValue,
    Permutations,
    Search,
    SelectionMethod,
    Splits,
)
from mlhet.core.treatment.trial.intake import Markers, TrialOptions, as_trial
from mlhet.core.treatment.trial.patients import Trial, TrialSummary
from mlhet.core.work import Work, one_blas_thread


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    trial: TrialSummary
    procedure: Method
    settings: Settings
    existing: tuple[str, ...]
    candidates: tuple[str, ...]
    selected: tuple[str, ...] = ()
    steps: tuple[Round, ...] = ()
    score_name: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    """What a method without tests ranks the candidates by."""
    decided: bool = False
    fit: RuleFit | None = None
    """The final rule; None while the work goes on."""

    @property
    def method(self) -> str:
        return self.procedure.name

    @property
    def rule(self) -> Rule | None:
        return self.fit.rule if self.fit else None

    @property
    def value(self) -> Estimate:
        return self.fit.value if self.fit else Estimate(float("nan"))


@checked
@one_blas_thread()
def select_markers(
    X: Any,
    arm: Any = None,
    outcome: Any = None,
    *,
    existing: Markers = (),
    candidates: Markers | None = None,
    method: SelectionMethod = "crossfit",
    kernel: Kernel = "auto",
    permutations: Permutations = Search.permutations,
    fdr: Fdr = Search.fdr,
    splits: Splits = Search.splits,
    value: MeasureValue = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> Selection:
    """Add candidates to the rule while they improve it, and fit the final rule.

    The arguments are those of `nbi_test`, and the options of `mlhet itr select`. The held-out value
    repeats the whole selection in each of five folds; `value=False` skips it.
    """
    search, procedure, watched = Search.among(locals()), method_named(method), work or Work()
    trial = as_trial(X, arm, outcome, existing, candidates, "--candidates", **options)
    settings = procedure.settings(search, len(trial.candidates), kernel, seed, jobs)
    procedure.require_resolution(settings, len(trial.candidates))
    names = trial.names(trial.existing), trial.names(trial.candidates)
    cautions = (*trial.cautions, *procedure.cautions)
    result = blank = Selection(
        trial.summary, procedure, settings, *names, cautions=cautions, notes=trial.notes
    )

    def decide(patients: Trial) -> Choice:
        return procedure.select(
            procedure.prepared(patients), trial.existing, trial.candidates, settings, watched
        )

    def watch(rounds: Callable[[], tuple[Round, ...]]) -> None:
        watched.partial = lambda: replace(blank, steps=rounds())

    def rule_on(patients: Trial, choice: Choice) -> Rule:
        markers = (*trial.existing, *choice.selected)
        return learn_rule(patients, markers, Learning(kernel=kernel), seed=seed, jobs=jobs, work=watched)

    watched.start("Selecting markers", None)
    choice = procedure.select_in_full(procedure.prepared(trial), settings, watched, watch)
    result = replace(
        result,
        selected=trial.names(choice.selected),
        steps=choice.steps,
        score_name=choice.score_name,
        scores={trial.markers.names[marker]: score for marker, score in choice.scores.items()},
        decided=True,
        notes=(*result.notes, *choice.notes),
    )
    watched.partial = lambda: result
    watched.start("Fitting the rule", None)
    learn = (lambda patients: rule_on(patients, decide(patients))) if value else None
    fit = assess(trial, rule_on(trial, choice), learn, seed=seed, jobs=jobs, work=watched)
    return replace(result, fit=fit, notes=(*result.notes, *fit.notes))
