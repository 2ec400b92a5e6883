"""Select the markers that improve the treatment rule, fit the rule on them, and measure it honestly."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Unpack

from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.result import Estimate, Result
from mlhet.core.treatment.explore.subgroups import CandidatesSubgroups
from mlhet.core.treatment.rules.fitting import RuleFit, assess, described
from mlhet.core.treatment.rules.learning import arranged, learn_rule, ready_to_save
from mlhet.core.treatment.rules.options import Kernel, Learner, Learning, Weights
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.rules.value import Values, arm_values
from mlhet.core.treatment.selection.findings import Round
from mlhet.core.treatment.selection.method import Method, Settings
from mlhet.core.treatment.selection.methods import method_named
from mlhet.core.treatment.selection.options import (
    Fdr,
    MeasureValue,
    Permutations,
    Search,
    SelectionMethod,
    Splits,
)
from mlhet.core.treatment.trial.intake import Markers, PerPatient, TrialOptions, make_trial
from mlhet.core.treatment.trial.patients import Trial, TrialSummary
from mlhet.core.work import Work, one_blas_thread


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    trial: TrialSummary
    procedure: Method
    settings: Settings
    existing: tuple[str, ...]
    candidates: tuple[str, ...]
    arms: Values
    """The values of giving everyone each arm."""
    groups: CandidatesSubgroups
    """The subgroups along each candidate."""
    selected: tuple[str, ...] = ()
    steps: tuple[Round, ...] = ()
    score_name: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    """What a method without tests ranks the candidates by."""
    decided: bool = False
    fit: RuleFit | None = None
    """The final rule; None while the work goes on."""
    all_candidates: RuleFit | None = None
    """The default learner's rule on every marker, which can use many that are too weak to be selected."""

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
    X: object,
    arm: PerPatient | None = None,
    outcome: PerPatient | None = None,
    *,
    existing: Markers = (),
    candidates: Markers | None = None,
    method: SelectionMethod = "crossfit",
    learner: Learner = Learning.learner,
    kernel: Kernel = Learning.kernel,
    weights: Weights = Learning.weights,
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
    search, learning, watched = Search.among(locals()), Learning.among(locals()), work or Work()
    trial, procedure = (
        make_trial(X, arm, outcome, existing, candidates, "--candidates", **options),
        method_named(method),
    )
    settings = procedure.settings(search, len(trial.candidates), kernel or "auto", seed, jobs)
    procedure.require_resolution(settings, len(trial.candidates))
    to_select_on, to_learn_on = procedure.prepared(trial), arranged(trial, learning)

    watched.start("Selecting markers", None)
    blank = Selection(
        trial.summary,
        procedure,
        settings,
        trial.names(trial.existing),
        trial.names(trial.candidates),
        arm_values(trial),
        CandidatesSubgroups(trial),
        cautions=procedure.cautions,
    )

    def watch(rounds: Callable[[], tuple[Round, ...]]) -> None:
        watched.partial = lambda: trial.annotate(replace(blank, steps=rounds()))

    choice = procedure.select_in_full(to_select_on, settings, watched, watch)
    result = trial.annotate(
        replace(
            blank,
            selected=trial.names(choice.selected),
            steps=choice.steps,
            score_name=choice.score_name,
            scores={trial.measured.names[marker]: score for marker, score in choice.scores.items()},
            decided=True,
            notes=choice.notes,
        )
    )
    watched.partial = lambda: result

    def rule_on(patients: Trial, added: tuple[int, ...], how: Learning = learning) -> Rule:
        return learn_rule(patients, (*trial.existing, *added), how, seed=seed, jobs=jobs, work=watched)

    def select_and_learn(patients: Trial) -> Rule:
        again = procedure.select(
            procedure.prepared(patients), trial.existing, trial.candidates, settings, watched
        )
        return rule_on(patients, again.selected)

    def learn_from_all(patients: Trial) -> Rule:
        return rule_on(patients, trial.candidates, Learning())

    watched.start("Fitting the rule", None)
    rule = rule_on(to_learn_on, choice.selected)
    if not value:
        return replace(result, fit=described(to_learn_on, ready_to_save(rule, to_learn_on)))
    made: list[tuple[Rule, Callable[[Trial], Rule]]] = [
        (rule, select_and_learn),
        (learn_from_all(to_learn_on), learn_from_all),
    ]
    fit, everything = assess(to_learn_on, made, seed=seed, jobs=jobs, work=watched)
    return replace(result, fit=fit, all_candidates=everything)
