"""From a table whose columns have their roles, or from the arrays of the API, to a `ScoreSample`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.classes import Classes, classes_in, plain_positive
from mlhet.core.data.column import Column
from mlhet.core.data.frames import as_table, name_or, named_values
from mlhet.core.data.reading import Na
from mlhet.core.data.study import (
    Study,
    StudyNames,
    check_horizon,
    competing_codes,
    read_counts,
    read_sample_weights,
    read_times,
)
from mlhet.core.data.study_options import unless_none
from mlhet.core.data.table import Table, refuse_two_roles
from mlhet.core.effects import multiclass
from mlhet.core.effects.censored import at_horizon, endings_in
from mlhet.core.effects.groups import UNNAMED, are_sampled, are_several_sites, groups_in, reference_in
from mlhet.core.effects.options import GroupKind, ScoreColumns
from mlhet.core.effects.predictions import sum_to_one
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.result import Account
from mlhet.core.stats.censoring import FollowUp

MOST_REPEATED = 5_000_000
"""With `--count`, rows are really repeated up to this many subjects, and so get the small-sample intervals.
"""

Scores: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""One column; or several, as a data frame, a dict or a 2-D array."""


class SampleKeywords(TypedDict, total=False):
    """The keywords of the API that describe the rows. Each that is a column has a value for each row."""

    positive: object
    negative: object
    by: ArrayLike | None
    id: ArrayLike | None
    sample_weight: ArrayLike | None
    count: ArrayLike | None
    time: ArrayLike | None
    horizon: float | None
    competing: object
    groups: GroupKind
    reference: object


def sample_keywords(values: Mapping[str, Any]) -> SampleKeywords:
    """Those among a public function's `locals()`."""
    return {name: values[name] for name in SampleKeywords.__annotations__ if name in values}  # type: ignore[return-value]


def sample_of(
    labels: ArrayLike,
    scores: Scores,
    *,
    na: Na = (),
    source: str = "",
    only_ranks: bool = False,
    **keywords: Unpack[SampleKeywords],
) -> ScoreSample:
    """A sample from the arguments of the Python API. `only_ranks` says that no threshold will be set."""
    columns = named_values(scores, prefix="score ", alone="score")
    score_names = list(columns)
    given: dict[str, Any] = {"label": labels, **keywords}
    for role in ("label", "by", "id", "sample_weight", "count", "time"):
        if (values := unless_none(given.get(role))) is not None or role == "label":
            usual = {"label": "labels", "by": UNNAMED}.get(role, role)
            given[role] = usual if name_or(values, usual) in columns else name_or(values, usual)
            columns[given[role]] = values
    named, label = ScoreColumns(**given), given["label"]
    # The labels come first, so that the other Series are aligned to them.
    table = replace(as_table({label: labels} | columns, na), source=source)
    own = multiclass.column_of_each_class(table, label, score_names)
    own = own if own and len(own) == len(score_names) else None
    if own is None and not isinstance(scores, Mapping) and not hasattr(scores, "columns"):
        own = multiclass.in_class_order(table, label, score_names)
    if own and named.takes_every_class:
        each = multiclass.each_against_the_rest(table, label, own)
        values = {name: table[name].as_printed() for name in each}
        return sample_in(table, label, next(iter(each.values())), values, named, classes_by_score=each)
    table, classes = outcome_in(table, label, named)
    if own and not named.is_censored and sum_to_one(table, score_names):
        name, share, said = multiclass.among_two_classes(table, label, classes, own)
        return sample_in(table, label, classes, {name: share}, named).with_account(said)
    values = {name: score_values(table[name], only_ranks) for name in score_names}
    return sample_in(table, label, classes, values, named)


def score_values(column: Column, only_ranks: bool = False) -> np.ndarray:
    """Numbers; or the plain words of a test, such as yes and no, as 1 and 0."""
    levels = column.levels_as_written if not column.is_numeric and column.has_at_most(2) else None
    if levels is not None and (positive := plain_positive(levels)) is not None:
        return np.where(levels.codes < 0, np.nan, levels.codes == positive)
    return column.numbers() if only_ranks else column.as_printed()


def outcome_in(table: Table, label: str, named: ScoreColumns) -> tuple[Table, Classes]:
    """The two classes, and the table without any third. With a time, the positives are all the events."""
    if named.is_censored:
        return table, endings_in(table, label, named)
    return classes_in(table, label, named.positive, named.negative)


def sample_in(
    table: Table,
    label: str,
    classes: Classes,
    scores: dict[str, np.ndarray],
    named: ScoreColumns,
    *,
    site: Column | None = None,
    names: Column | None = None,
    classes_by_score: Mapping[str, Classes] | None = None,
) -> ScoreSample:
    """`named` has the columns as the table spells them. `site` is one that is plainly of sites."""
    by, id = (table[name] if name else None for name in (named.by, unless_none(named.id)))
    is_fixed, notes = False, []
    if by is not None:
        kind = named.groups or ("fixed" if named.reference is not None else None)
        is_named = table.source != "" or by.name != UNNAMED
        is_fixed = kind == "fixed" if kind else not are_sampled(by, is_named)
        with table.naming_the_file():
            by = groups_in(by, is_fixed)
    if id is not None and not (known := id.ids() >= 0).all():
        notes.append(f"Rows with no value in '{id.name}' ({np.count_nonzero(~known):,}) are left out.")
        classes = _among(classes, known)
        classes_by_score = {name: _among(each, known) for name, each in (classes_by_score or {}).items()}
    strata = by if by is not None and not is_fixed else site if are_several_sites(site) else None
    study = _study_in(table, label, classes, named, id, strata)
    is_lost = None
    if study.follow_up is not None and study.horizon is not None:
        classes, is_lost = at_horizon(classes, study.follow_up, study.horizon)
    used = [label, *(name for name in scores if name in table), by, id, study.names.time]
    sample = ScoreSample(
        source=table.source,
        row_numbers=table.origin.rows,
        label_name=label,
        classes=classes,
        classes_by_score=classes_by_score or {},
        is_lost=is_lost,
        scores=scores,
        study=study,
        by=by,
        reference=reference_in(by, named.reference, study.count) if by is not None and is_fixed else None,
        is_cut=by is not None and by is not table[by.name],
        id=id,
        names=names,
        likely_sites=site if by is None else None,
        account=table.account(used) + Account(notes=tuple(notes)),
    )
    sample = _counted(sample)
    if study.follow_up is not None:
        with table.naming_the_file():
            check_horizon(sample.study.take(sample.is_used))
    return sample


def _among(classes: Classes, rows: np.ndarray) -> Classes:
    return replace(classes, is_positive=classes.is_positive & rows, is_negative=classes.is_negative & rows)


def _study_in(
    table: Table, label: str, classes: Classes, named: ScoreColumns, id: Column | None, site: Column | None
) -> Study:
    weight, count, time = (
        table[name] if (name := unless_none(given)) else None
        for given in (named.sample_weight, named.count, named.time)
    )
    refuse_two_roles([table[label], *(each for each in (weight, count, time) if each is not None)], "--label")
    follow_up, competing = None, []
    if time is not None:
        codes = competing_codes(table[label], named.competing)
        levels = table[label].levels(known=unless_none(named.competing))
        competes = np.isin(levels.codes, codes) if codes else None
        follow_up = FollowUp(read_times(time, classes.is_labelled), classes.is_positive, competes)
        competing = [levels.names[code] for code in codes]
    has_repeats = id is not None and np.bincount(id.ids()[classes.is_labelled], minlength=1).max() > 1
    return Study(
        n_rows=table.n_rows,
        unit=id.ids() if id is not None and (has_repeats or count is not None) else None,
        site=site.groups().codes.astype(np.intp) if site is not None and follow_up else None,
        sample_weight=None if weight is None else read_sample_weights(weight, classes.is_labelled),
        count=None if count is None else read_counts(count, classes.is_labelled),
        follow_up=follow_up,
        horizon=named.horizon,
        names=StudyNames(
            unit=None if id is None else id.name,
            site=None if site is None else site.name,
            sample_weight=None if weight is None else weight.name,
            count=None if count is None else count.name,
            time=None if time is None else time.name,
            competing=" or ".join(competing) or None,
        ),
    )


def _counted(sample: ScoreSample) -> ScoreSample:
    """Without the rows whose weight or count is 0, and with each row as often as its count says."""
    study = sample.study
    if study.design_weights is None or (study.count is None and study.design_weights.min() > 0):
        return sample
    copies = ((study.design_weights > 0) | ~sample.is_used).astype(np.intp)
    if study.count is not None and study.count.sum() <= MOST_REPEATED:
        copies *= np.maximum(study.count, 1).astype(np.intp)
        sample = replace(sample, study=replace(study, count=None))
    elif study.count is None and (absent := len(copies) - int(copies.sum())):
        note = f"Rows with a weight of 0 ({absent:,}) are not part of the sample."
        sample = sample.with_account(Account(notes=(note,)))
    return sample.take(np.arange(len(copies)).repeat(copies))
