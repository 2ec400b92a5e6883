"""The value of a finished rule on a trial that it has not seen. Nothing of the rule is refitted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, NamedTuple, Unpack

import numpy as np

from mlhet.core.data.applying_options import Extrapolate
from mlhet.core.data.design import Design
from mlhet.core.data.encoding import encode_as
from mlhet.core.data.frames import column_for, name_or
from mlhet.core.data.names import listed, same_name
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Estimate, Result
from mlhet.core.treatment.rules.own_trial import is_own_trial
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.rules.saved_value import without_gain
from mlhet.core.treatment.rules.value import HeldOut, fixed_values
from mlhet.core.treatment.trial.arms import read_arms
from mlhet.core.treatment.trial.gaps import patients_text
from mlhet.core.treatment.trial.intake import Markers, PerPatient, TrialOptions, table_and_columns, trial_in
from mlhet.core.treatment.trial.kaplan_meier import SurvivalCurves, survival_curves
from mlhet.core.treatment.trial.options import TrialColumns
from mlhet.core.treatment.trial.patients import Labels, Trial, TrialSummary
from mlhet.core.work import one_blas_thread

_FEWEST_TO_COMPARE = 5
_MANY_FAR = 0.05


class GroupContrast(NamedTuple):
    """Among the patients who are advised one arm, how much better it does than another."""

    advised: int
    other: int
    advantage: Estimate


@dataclass(frozen=True, repr=False, eq=False)
class RuleEvaluation(Result):
    trial: TrialSummary
    rule: Rule
    markers: Design
    """The rule's markers in the trial's patients."""
    held_out: HeldOut
    group_sizes: tuple[int, ...]
    """The patients who are advised each of `trial.labels.arms`."""
    contrasts: tuple[GroupContrast, ...]
    survival: SurvivalCurves | None
    is_own_trial: bool
    """Whether these look like the patients that the rule was fitted on."""

    @property
    def value(self) -> Estimate:
        """The doubly robust mean outcome under the rule."""
        return self.held_out.doubly_robust.rule

    @property
    def confirmed(self) -> bool:
        return self.gain.low > 0 and not self.is_own_trial

    @property
    def gain(self) -> Estimate:
        """Over giving everyone the arm that does best in this trial. Above 0 is better."""
        return self.held_out.doubly_robust.gain


def evaluate_rule(
    rule: Rule,
    X: Any,
    arm: PerPatient,
    outcome: PerPatient,
    *,
    markers: Markers = (),
    extrapolate: Extrapolate = False,
    **options: Unpack[TrialOptions],
) -> RuleEvaluation:
    """Measure a rule on a new trial, beside giving everyone one arm.

    `rule` comes from `load_rule`, or is the `rule` of a fit. X holds its markers; `arm` and `outcome` hold
    a value for each row, or name columns of X. Further `markers` only make the estimate more precise and
    account for censoring. The other keywords are the options of `mlhet itr evaluate`.
    """
    if not isinstance(rule := getattr(rule, "rule", rule), Rule):
        raise InputError("The first argument must be a rule: that of a fit, or one from load_rule.")
    return evaluate_on(rule, *table_and_columns(X, arm, outcome, options), markers, extrapolate)


@one_blas_thread()
def evaluate_on(
    rule: Rule, table: Table, columns: TrialColumns, markers: Markers | None, extrapolate: bool = False
) -> RuleEvaluation:
    overlap, asked = rule.labels.overlap, _as_saved(columns, rule.labels, table)
    advisable = overlap.covers(encode_as(overlap.variables, table, option="RULE")) if overlap else None
    trial = trial_in(table, asked, (), listed(markers), "--markers", rule.variables, advisable)
    if not extrapolate:
        rule.refuse_other_units(trial.measured)
    advised = _in_trials_codes(rule.choose(trial.measured), rule.labels, trial.labels)
    held_out = fixed_values(trial, advised)
    if np.all(advised == held_out.doubly_robust.better_arm):
        held_out = without_gain(held_out)
    result = RuleEvaluation(
        trial.summary,
        rule,
        rule.completed(trial.measured),
        held_out,
        tuple(np.bincount(advised, minlength=trial.n_arms).tolist()),
        _contrasts(trial, advised),
        survival_curves(trial, advised),
        is_own_trial(rule, trial),
        cautions=(
            *_not_advised(advisable),
            *_other_units(rule, trial),
            *_other_settings(rule.labels, trial.labels, columns),
        ),
    )
    return trial.annotate(result)


def _as_saved(columns: TrialColumns, saved: Labels, table: Table) -> TrialColumns:
    """An outcome of the same name is read as it was for the rule, unless the user says otherwise."""
    name = columns.outcome if isinstance(columns.outcome, str) else name_or(columns.outcome, "outcome")
    if name.casefold() != saved.outcome.casefold():
        return columns
    if saved.event and columns.event is None and columns.good is None:
        if not table.knows(column := saved.event.split("=")[0]):
            raise InputError(
                f"For the rule, {name} was a censored time with the event {saved.event}, but {table.title} "
                f"has no column {column}. Name the event with --event, or give --event=none.",
                "--event",
            )
        columns = replace(columns, event=saved.event)
    if saved.event and saved.competing and columns.competing is None and columns.event == saved.event:
        status = table[table.find(saved.event.split("=")[0], "--event")].levels_as_written
        seen = [value for value in listed(saved.competing) if status.position(value) is not None]
        columns = replace(columns, competing=",".join(seen) or None)  # nobody here may have had it
    if columns.is_censored:
        columns = replace(
            columns, horizon=columns.horizon or saved.horizon, scale=columns.scale or saved.scale
        )
    if columns.good is None and not columns.lower_is_better:
        good = None if columns.is_censored else saved.good
        columns = replace(columns, good=good, lower_is_better=saved.sooner_is_better)
    # A cost is in the units of one scale.
    if not columns.cost and saved.costs and columns.scale == saved.scale:
        arms = read_arms(column_for(table, columns.arm, "--arm"), columns.arms).levels
        costs = zip(saved.names, saved.costs, strict=True)
        cost = [f"{arm}={amount}" for arm, amount in costs if arms.position(arm) is not None]
        columns = replace(columns, cost=cost)
    return columns


def _in_trials_codes(advised: np.ndarray, saved: Labels, labels: Labels) -> np.ndarray:
    positions = (same_name(name, labels.names) for name in saved.names)
    codes = np.array([-1 if position is None else position for position in positions])[advised]
    if absent := [saved.names[code] for code in np.unique(advised[codes < 0])]:
        raise InputError(
            f"The rule advises {listing(absent)} for {np.sum(codes < 0):,} patients, but the arms in use "
            f"are {listing(labels.names[code] for code in labels.shown)} (column {labels.arm}). If they are "
            "the rule's arms under other names, rename them as the rule has them.",
            "--arm",
        )
    return codes


def _contrasts(trial: Trial, advised: np.ndarray) -> tuple[GroupContrast, ...]:
    scores, contrasts = trial.value_scores, []
    for code, other in permutations(trial.labels.shown, 2):
        group = advised == code
        units = [len(np.unique(trial.units[group & (trial.given == arm)])) for arm in (code, other)]
        if min(units) >= _FEWEST_TO_COMPARE:
            advantage = trial.mean(scores[:, code] - scores[:, other], group)
            contrasts.append(GroupContrast(code, other, advantage))
    return tuple(contrasts)


def _not_advised(advisable: np.ndarray | None) -> Iterator[str]:
    if advisable is not None and not advisable.all():
        yield (
            f"Left out {patients_text(int(np.sum(~advisable)))} for whom the rule has no advice: in its "
            "own study, similar patients had next to no chance of some arm."
        )


def _other_units(rule: Rule, trial: Trial) -> Iterator[str]:
    if (far := rule.far_outside(trial.measured).mean(axis=0) > _MANY_FAR).any():
        names = listing(trial.measured.column_names[c] for c in np.flatnonzero(far))
        yield f"Check the units of {names}: many values lie far outside the rule's own trial."


def _other_settings(saved: Labels, labels: Labels, asked: TrialColumns) -> Iterator[str]:
    """What did not carry over to another outcome or scale, whose units are unknown, and was not given."""
    if saved.sooner_is_better and not labels.sooner_is_better and labels.good is None:
        yield (
            f"The rule was made to lower {saved.outcome}, but a higher {labels.outcome} counts "
            "as better here. If it should not, give --lower-is-better."
        )
    if saved.event and asked.event is None and not labels.event and labels.good is None:
        yield (
            f"The rule was made for a censored time, but {labels.outcome} is taken at face value here. "
            "If it is censored too, give --event."
        )
    if saved.event and labels.event and asked.horizon is None and saved.horizon != labels.horizon:
        yield (
            f"The rule was made for {saved.outcome} up to {saved.horizon:g}, but is judged by "
            f"{labels.outcome} up to {labels.horizon:g}. Give --horizon to match them."
        )
    if saved.costs and not labels.costs and not asked.cost:
        costs = listing(f"{saved.costs[a]:g} for {saved.names[a]}" for a in saved.shown if saved.costs[a])
        yield f"The rule's costs ({costs}) are not counted here. Give --cost, in this outcome's units."
