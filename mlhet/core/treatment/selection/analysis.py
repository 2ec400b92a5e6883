"""Select the markers that improve the treatment rule, fit the rule on them, and measure it honestly."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from mlhet.core.result import Estimate, Result
from mlhet.core.treatment.rules.fitting import RuleFit, assess
from mlhet.core.treatment.rules.rule import Rule, learn_rule
from mlhet.core.treatment.selection.choice import (
    TESTS,
    choose,
    majority,
    module_of,
    require_resolution,
    settings_for,
)
from mlhet.core.treatment.selection.findings import Finding, Recorded, findings
from mlhet.core.treatment.selection.forward import forward_selection, judge
from mlhet.core.treatment.selection.method import Choice, Evidence, Settings
from mlhet.core.treatment.trial.intake import Markers, TrialOptions, as_trial
from mlhet.core.treatment.trial.patients import Trial, TrialSummary
from mlhet.core.work import Work, one_blas_thread


@dataclass(frozen=True, eq=False)
class Round:
    """The remaining candidates, each tested against the markers so far."""

    fold: int | None
    """From 1, where each fold makes its own selection."""
    number: int
    existing: tuple[str, ...]
    markers: tuple[Finding, ...]
    added: str | None
    finished: bool


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    trial: TrialSummary
    method: str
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
    def rule(self) -> Rule | None:
        return self.fit.rule if self.fit else None

    @property
    def value(self) -> Estimate:
        return self.fit.value if self.fit else Estimate(float("nan"))


@one_blas_thread()
def select_markers(
    X: Any,
    arm: Any = None,
    outcome: Any = None,
    *,
    existing: Markers = (),
    candidates: Markers | None = None,
    method: str = "crossfit",
    kernel: str = "auto",
    permutations: int | None = None,
    fdr: float | None = None,
    splits: int = 5,
    value: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    work: Work | None = None,
    **options: Unpack[TrialOptions],
) -> Selection:
    """Add candidates to the rule while they improve it, and fit the final rule.

    The arguments are those of `nbi_test`, and the options of `mlhet itr select`. The held-out value
    repeats the whole selection in each of five folds; `value=False` skips it.
    """
    trial, watched = (
        as_trial(X, arm, outcome, existing, candidates, "--candidates", **options),
        work or Work(),
    )
    count = len(trial.candidates)
    settings = settings_for(
        method, count, kernel=kernel, permutations=permutations, fdr=fdr, splits=splits, seed=seed, jobs=jobs
    )
    if method == "crossfit":
        require_resolution(settings, count)
    names = trial.names(trial.existing), trial.names(trial.candidates)
    result = Selection(trial.summary, method, settings, *names, notes=trial.notes)

    def decide(patients: Trial) -> Choice:
        return choose(patients, trial.existing, trial.candidates, method, settings, watched)

    def rule_on(patients: Trial, choice: Choice) -> Rule:
        markers = (*trial.existing, *choice.selected)
        return learn_rule(patients, markers, kernel=kernel, seed=seed, jobs=jobs, work=watched)

    watched.start("Selecting markers", None)
    choice, steps = _by_tests(trial, result, watched) if method in TESTS else (decide(trial), ())
    result = replace(
        result,
        selected=trial.names(choice.selected),
        steps=steps,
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


def _by_tests(trial: Trial, blank: Selection, work: Work) -> tuple[Choice, tuple[Round, ...]]:
    """Forward selection with every p-value, which `work.partial` shows as they arrive."""
    settings = blank.settings
    folds = [Recorded(test, work) for test in module_of(blank.method).marker_tests(trial, settings, work)]

    def rounds() -> Iterator[Round]:
        for k, fold in enumerate(folds, 1):
            for existing, evidence in fold.rounds().items():
                yield _round(trial, k if len(folds) > 1 else None, existing, evidence, settings.fdr)

    work.partial = lambda: replace(blank, steps=tuple(rounds()))
    selections = []
    for k, fold in enumerate(folds, 1):
        label = f"Fold {k}, step" if len(folds) > 1 else "Step"

        def announce(number: int, remaining: int, label: str = label) -> None:
            work.start(f"{label} {number}: testing markers", remaining)

        choice = forward_selection(fold, trial.existing, trial.candidates, settings, work, announce)
        selections.append(choice.selected)
    return Choice(majority(selections)), tuple(rounds())


def _round(
    trial: Trial, fold: int | None, existing: tuple[int, ...], evidence: list[Evidence], fdr: float
) -> Round:
    remaining = len(trial.markers.variables) - len(existing)
    finished = len(evidence) == remaining
    added = judge(existing, evidence, fdr).added if finished else None
    return Round(
        fold=fold,
        number=1 + len(existing) - trial.n_existing,
        existing=trial.names(existing),
        markers=findings(trial, evidence, remaining),
        added=None if added is None else trial.markers.names[added],
        finished=finished,
    )
