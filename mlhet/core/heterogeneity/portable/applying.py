"""Score new subjects with a saved model, or with the average of several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.applying import NewRows, gaps_error, read_new_rows
from mlhet.core.data.applying_options import Extrapolate
from mlhet.core.data.classes import Classes
from mlhet.core.data.column import Column
from mlhet.core.data.column_names import SUBJECT
from mlhet.core.data.design import Design
from mlhet.core.data.frames import as_table, column_for
from mlhet.core.data.options import checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.data.study_options import says_none
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.portable.averaging import (
    Models,
    check_alike,
    factors_of,
    shares_of,
    variables_of,
)
from mlhet.core.heterogeneity.portable.labels import classes_like, label_column
from mlhet.core.heterogeneity.portable.model import FEWEST_OF_A_CLASS, SiteModel
from mlhet.core.heterogeneity.portable.options import (
    LocalThreshold,
    MissingFeatures,
    NewSubjects,
    OwnSubjects,
    WithRows,
)
from mlhet.core.heterogeneity.portable.shift import FeatureShift, shifts_of
from mlhet.core.heterogeneity.portable.subjects import check_harmonising, check_own_subjects
from mlhet.core.heterogeneity.portable.units import check_units
from mlhet.core.heterogeneity.sites.models.threshold import failing_sites, local_threshold
from mlhet.core.result import Account, Estimate, Result

if TYPE_CHECKING:
    from mlhet.core.effects.measures.sizes import EffectSizes

AVERAGE = "average"

_WAYS_OUT = (
    "Use --missing=impute to put them at the training mean, as `mlhet het sites` does, or --missing=drop to "
    "give those subjects no score."
)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class AppliedModel(Result):
    models: Models
    source: str
    scores: np.ndarray
    """One for each row, and NaN where it gets none. Of several models, their average."""
    probabilities: np.ndarray | None
    """Of a single model that gives them."""
    n_missing: np.ndarray
    """How many features each row lacks."""
    threshold: float
    n_local_controls: int
    """How many local controls set the threshold; 0 if it is the model's own."""
    ids: Sequence[str | None] | None
    id_name: str | None
    classes: Classes | None
    effect: "EffectSizes | None"
    """The measures of `scores`, and then of each of several models. None unless both classes are there."""
    shifts: Sequence[FeatureShift]
    with_rows: bool
    """Whether the report has each subject's score."""

    @property
    def predicted(self) -> np.ndarray:
        """The name of a class for each row, or None."""
        model = next(iter(self.models.values()))
        names = np.array([model.negative, model.positive, None], dtype=object)
        return names[np.where(np.isnan(self.scores), 2, self.scores > self.threshold)]

    @property
    def auc(self) -> Estimate | None:
        return self.effect.overall[0].auc if self.effect else None

    @property
    def promised(self) -> Estimate | None:
        """The range for a new site, which only a single model of three or more sites has."""
        first, *others = self.models.values()
        reach = first.held_out.new_site_range
        return None if others or np.isnan(reach.low) else reach

    @property
    def within_range(self) -> bool | None:
        if self.auc is None or self.promised is None:
            return None
        return self.promised.low <= self.auc.value <= self.promised.high

    @property
    def threshold_fails(self) -> bool | None:
        """As in `het sites`: the scores work, and yet the threshold gets most of one class wrong."""
        if self.effect is None:
            return None
        row = self.effect.overall[0]
        rates = [row.specificity.value, row.sensitivity.value]
        counts = [row.n_negative, row.n_positive]
        return bool(row.auc.low > 0.5 and failing_sites(np.array([rates]), np.array([counts])))


@checked
def apply_model(
    models: Any,
    data: Any,
    label: str | ArrayLike | None = None,
    *,
    positive: Positive = None,
    negative: Negative = None,
    id: str | ArrayLike | None = None,
    missing: MissingFeatures = "error",
    local_threshold: LocalThreshold = False,
    extrapolate: Extrapolate = False,
    own_subjects: OwnSubjects = False,
    rows: WithRows = True,
    na: Na = (),
) -> AppliedModel:
    """A score for each row of `data`, whose features are found by name; with labels, how well they do.

    `models` is what `fit_model` or `load_model` gave, or a list of those to average, or a dict that names
    them. `label` and `id` are each a column's name or an array.
    """
    given = NewSubjects.among(locals())
    if not isinstance(models, Mapping):
        each = models if isinstance(models, list | tuple) else [models]
        models = {f"model {at}" if len(each) > 1 else "the model": model for at, model in enumerate(each, 1)}
    named = {str(name): getattr(model, "model", model) for name, model in models.items()}
    if not named or not all(isinstance(model, SiteModel) for model in named.values()):
        raise InputError("A model is needed. Give what fit_model or load_model returned, or a list of those.")
    return apply_to_table(named, as_table(data, na), given)


def apply_to_table(models: Models, table: Table, given: NewSubjects) -> AppliedModel:
    check_alike(models)
    if len(models) > 1 and AVERAGE in models:
        raise InputError(f'One of the models is named "{AVERAGE}", as their average is. Rename it.')
    first, factors = next(iter(models.values())), factors_of(models)
    new = _read(models, table, given)
    answered = np.flatnonzero(~new.unanswered)
    design = new.design.rows(answered) if new.unanswered.any() else new.design
    own = {name: model.own(design) for name, model in models.items()}
    account = new.account + _on_gaps(new)
    for name, model in models.items():
        account += check_own_subjects(name, model, own[name], table, given.own_subjects)
    if first.harmonise:  # which takes any units
        account += check_harmonising(first, table, len(answered))
    else:
        account += check_units(models, own, table.origin.take(answered), given.extrapolate)
    singles = np.full((len(models), table.n_rows), np.nan)
    for scores, (name, model) in zip(singles, models.items(), strict=True):
        scores[answered] = model.scores(own[name].values)

    label, id = label_column(table, first, given), _id_column(table, design, given)
    with table.naming_the_file():
        classes = None if label is None else classes_like(label, first, given)
    thresholds, n_controls = np.array([model.threshold for model in models.values()]), 0
    if given.local_threshold:
        controls = _local_controls(classes, new)
        usual = [model.held_out.control_score for model in models.values()]
        thresholds += list(map(local_threshold, singles[:, controls], usual))
        n_controls = len(controls)
    scores, threshold = factors @ singles, float(factors @ thresholds)

    effect = None
    if label is not None and classes is not None:
        # Shift each model's scores so that its threshold falls on the average's, and one threshold serves
        # all.
        moved = dict(zip(models, singles - thresholds[:, None] + threshold, strict=True))
        columns = {AVERAGE: scores, **moved} if len(models) > 1 else {"score": scores}
        effect, said = _measured(table, label, classes, id, columns, threshold)
        account += said
    return AppliedModel(
        models=models,
        source=table.source,
        scores=scores,
        probabilities=first.probabilities(scores) if len(models) == 1 else None,
        n_missing=new.design.missing().sum(axis=1),
        threshold=threshold,
        n_local_controls=n_controls,
        ids=None if id is None else [text or None for text in id.texts()],
        id_name=None if id is None else id.name,
        classes=classes,
        effect=effect,
        shifts=shifts_of(list(models.values()), shares_of(models), list(own.values())),
        with_rows=given.rows,
    ).with_account(account)


def _read(models: Models, table: Table, given: NewSubjects) -> NewRows:
    """The new rows. Scattered missing values pass if training had some too; a mostly missing feature does
    not.
    """
    variables = variables_of(models)
    may_lack = {each.name for each in variables if any(model.had_gaps for model in models.values())}
    new = read_new_rows(table, variables, given.missing, ways_out=_WAYS_OUT, may_lack=may_lack)
    if new.unanswered.all():
        raise table.error("No subject has all the features. " + _WAYS_OUT, "--missing")
    if given.missing == "error" and may_lack:
        shares = new.design.missing()[~new.unanswered].mean(axis=0)
        lacked = {name for name, share in zip(new.design.names, shares, strict=True) if share > 0.5}
        if lacked:
            raise gaps_error(new.gaps(lacked, answered=True), new.account, _WAYS_OUT)
    return new


def _on_gaps(new: NewRows) -> Account:
    if not np.isnan(new.design.values).any():
        return Account()
    imputed, skipped = (new.gaps(set(new.design.names), answered=answered) for answered in (True, False))
    return Account(
        cautions=(f"Missing values were put at the training mean: {imputed}.",) if imputed else (),
        notes=(f"No score where a value is missing: {skipped}.",) if skipped else (),
    )


def _id_column(table: Table, design: Design, given: NewSubjects) -> Column | None:
    if given.id is not None:
        return None if says_none(given.id) else column_for(table, given.id, "--id", "subject")
    usual = (table[name] for name in table.named(SUBJECT) if name not in design.names)
    return next((column for column in usual if table.n_rows < 3 or not column.has_at_most(2)), None)


def _local_controls(classes: Classes | None, new: NewRows) -> np.ndarray:
    controls = np.flatnonzero(classes.is_negative & ~new.unanswered) if classes else np.empty(0, int)
    if len(controls) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"--local-threshold needs at least {FEWEST_OF_A_CLASS} subjects labelled as controls, and "
            f"there are {len(controls)}. Name the column with --label; the other rows may have no label.",
            "--local-threshold",
        )
    return controls


def _measured(
    table: Table,
    label: Column,
    classes: Classes,
    id: Column | None,
    columns: Mapping[str, np.ndarray],
    threshold: float,
) -> "tuple[EffectSizes | None, Account]":
    is_scored = ~np.isnan(next(iter(columns.values())))
    if not ((classes.is_positive & is_scored).any() and (classes.is_negative & is_scored).any()):
        return None, Account(notes=(f"There is no AUC, since {label.name} does not hold both classes.",))
    from mlhet.core.effects.intake import sample_in
    from mlhet.core.effects.measures.sizes import measure_samples
    from mlhet.core.effects.options import Measuring, ScoreColumns

    # An id matters to the intervals only where a subject has several rows.
    roles = [label, id] if id is not None and id.has_repeats else [label]
    own = replace(table, columns={role.name: role for role in roles}, history=Account())
    named = ScoreColumns(label=label.name, id=roles[1].name if roles[1:] else None)
    sample = sample_in(own, label.name, classes, dict(columns), named)
    return measure_samples(
        [replace(sample, account=Account())], Measuring(threshold=threshold)
    ), sample.account
