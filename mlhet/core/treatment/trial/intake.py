"""A table's markers, arms and outcomes, checked and turned into a `Trial`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.assumptions.trials import check_clusters
from mlhet.core.data.column import Column
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.encoding import columns_like, encode
from mlhet.core.data.frames import as_table, column_for
from mlhet.core.data.names import listed
from mlhet.core.data.reading import Na
from mlhet.core.data.study_options import says_none
from mlhet.core.data.table import Table, refuse_two_roles
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account
from mlhet.core.treatment.trial.arms import (
    Arms,
    chances_of,
    check_arm_sizes,
    propensity_columns,
    read_arms,
    read_costs,
)
from mlhet.core.treatment.trial.censoring import completed_outcomes
from mlhet.core.treatment.trial.enrolment import analysed
from mlhet.core.treatment.trial.events import (
    Events,
    checked_horizon,
    follow_up_of,
    read_events,
    refuse_unmarked_censoring,
)
from mlhet.core.treatment.trial.gaps import Gaps, gaps_of, missing_counts, patients_text
from mlhet.core.treatment.trial.incidence import with_incidences
from mlhet.core.treatment.trial.options import SurvivalScale, TrialColumns
from mlhet.core.treatment.trial.order import in_canonical_order
from mlhet.core.treatment.trial.outcome import benefit_of
from mlhet.core.treatment.trial.patients import Arm, Labels, Trial
from mlhet.core.treatment.trial.places import grouping_of, named_column, plain_site
from mlhet.core.treatment.trial.screening import refuse_copy_of_arm, refuse_repeats, screen

MAX_PATIENTS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
_MANY_LEFT_OUT = 0.1

Markers: TypeAlias = Iterable[str | int] | str | int
"""Columns of X, by name or by position from 0."""
PerPatient: TypeAlias = str | ArrayLike
"""The name of a column of X, or a value for each of its rows."""


class TrialOptions(TypedDict, total=False):
    """The keywords with which every analysis in Python reads a trial: `TrialColumns`, and `na`."""

    event: PerPatient | None
    competing: Sequence[Arm] | Arm | None
    horizon: float | None
    scale: SurvivalScale | None
    arms: Sequence[Arm] | str | None
    lower_is_better: bool
    good: Arm | None
    cost: Mapping[Any, float] | Sequence[str] | str | None
    site: PerPatient | None
    cluster: PerPatient | None
    observational: bool
    id: PerPatient | None
    propensity: PerPatient | Mapping[Any, PerPatient] | None
    treated: Arm | None
    categorical: Markers
    missing: Literal["error", "drop", "impute"]
    na: Na


def make_trial(
    X: Any,
    arm: PerPatient | None,
    outcome: PerPatient | None,
    existing: Markers = (),
    markers: Markers | None = None,
    option: str = "--markers",
    **options: Unpack[TrialOptions],
) -> Trial:
    """`markers` are those besides `existing`; errors call them `option`. `X` may be a trial already."""
    if not isinstance(X, Trial):
        return trial_in(*table_and_columns(X, arm, outcome, options), existing, markers, option)
    if arm is not None or outcome is not None or markers is not None or listed(existing) or options:
        raise InputError("A Trial has its arms, outcome and markers already. Pass it without them.")
    return X


def table_and_columns(
    X: Any, arm: PerPatient | None, outcome: PerPatient | None, options: TrialOptions
) -> tuple[Table, TrialColumns]:
    """What a command has, from the arguments of a Python function."""
    if unknown := sorted(set(options) - set(TrialOptions.__annotations__)):
        raise TypeError(f"Unexpected keyword argument {unknown[0]!r}.")
    for role, given in (("arm", arm), ("outcome", outcome)):
        if given is None:
            raise InputError(f"Give each patient's {role}.", f"--{role}")
    return as_table(X, options.get("na")), TrialColumns.among({"arm": arm, "outcome": outcome, **options})


def trial_in(
    table: Table,
    columns: TrialColumns,
    existing: Markers | None,
    markers: Markers | None,
    option: str,
    known: Sequence[Variable] | None = None,
    eligible: np.ndarray | None = None,
) -> Trial:
    """`known` are the markers of a saved rule, beside which no others are needed. `eligible` marks rows."""
    columns.require_event_if_timed()
    arm, outcome = column_for(table, columns.arm, "--arm"), column_for(table, columns.outcome, "--outcome")
    arms = read_arms(arm, columns.arms)
    events = read_events(table, columns.event, columns.competing) if columns.is_censored else None
    propensities = propensity_columns(table, arms.levels, columns.propensity, columns.treated)
    ids, site = named_column(table, columns.id, "--id"), named_column(table, columns.site, "--site")
    cluster = named_column(table, columns.cluster, "--cluster")
    outcomes, chances = (
        [outcome, *([events.column] if events else [])],
        [*dict.fromkeys(propensities.values())],
    )
    roles = [arm, *outcomes, *chances, *(each for each in dict.fromkeys([ids, cluster]) if each is not None)]

    of_rule = [column.name for column in columns_like(known or (), table, "RULE")]
    kept = table.find_all(existing, "--existing")
    if markers is None:
        markers = _the_rest(table, columns, kept, roles if site is None else [*roles, site], option)
    added = [name for name in table.find_all(markers, option) if name not in of_rule]
    if not added and known is None:
        raise InputError(f"Name at least one marker with {option}.", option)
    used = [*roles, *(table[name] for name in of_rule + kept + added)]
    refuse_two_roles(roles, "--outcome")
    refuse_two_roles([] if site in (None, cluster) else [*roles, site], "--site")
    refuse_two_roles(used, option)
    categorical = table.find_all(columns.categorical, "--categorical")
    if unused := listing(name for name in categorical if name not in of_rule + kept + added):
        raise InputError(f"--categorical names columns that are not in use: {unused}.", "--categorical")

    def markers_of(rows: np.ndarray) -> Design:
        _check_size(len(rows), len(kept + added), option)  # before any is read
        design = encode(
            table, kept + added, known=known or (), categorical=categorical, rows=rows, option=option
        )
        _check_size(len(rows), design.values.shape[1], option)
        return design

    rows = np.flatnonzero(~arms.others if eligible is None else ~arms.others & eligible)
    if not says_none(columns.id):
        refuse_repeats(table, ids, rows, cluster)
    if columns.event is None:
        refuse_unmarked_censoring(table, outcome, rows)
    design = markers_of(rows)
    gaps = {arm.name: arms.levels.codes[rows] < 0} | {each.name: each.is_missing()[rows] for each in chances}
    if cluster is not None:
        gaps[cluster.name] = cluster.groups().codes[rows] < 0
    if columns.missing != "impute":
        gaps |= gaps_of(design)
    incomplete = np.any(list(gaps.values()), axis=0)
    has_outcome = ~np.any([each.is_missing() for each in outcomes], axis=0)
    gaps = {each.name: each.is_missing()[rows] for each in outcomes} | gaps
    if any(each.any() for each in gaps.values()) and columns.missing == "error":
        codes = "; ".join(phrase for phrase in table.account(used).understood if "missing" in phrase)
        raise InputError(
            f"Values are missing in {missing_counts(gaps)}{codes and f' ({codes})'}. Use --missing=impute to "
            "keep the patients who lack only a marker, or --missing=drop to leave them out.",
            "--missing",
        )
    asked, rows = rows, rows[~incomplete]
    given = arms.levels.codes[rows]
    check_arm_sizes(arms.levels, given[has_outcome[rows]])
    if incomplete.any():
        design = markers_of(rows)  # a category that only those patients had is gone

    free = [name for name in table.names if table[name] not in roles]
    if columns.cluster is None:
        check_clusters(table, free, rows, given)
    if columns.site is None:
        site = plain_site(table, [name for name in free if name not in design.names], rows, given)
    propensity = listing(each.name for each in chances) or None
    enrolled = Trial(
        design,
        given,
        np.zeros(len(rows)),
        chances_of(propensities, rows, given, arms.levels.names),
        rows,
        Labels(arms.values, arm.name, outcome.name, columns.lower_is_better, None, propensity),
        _patients_account(arms, asked, gaps, design, has_outcome[rows].all()),
        n_existing=len(of_rule + kept),
        ids=None if ids is None else np.array(ids.texts(rows), dtype=object),
        sites=grouping_of(site, rows),
        clusters=grouping_of(cluster, rows),
    )
    refuse_copy_of_arm(enrolled, option)
    trial = analysed(enrolled, has_outcome, columns.observational, table.source)
    check_arm_sizes(arms.levels, trial.given)
    trial = (
        _with_follow_up(trial, outcome, events, columns) if events else _with_outcome(trial, outcome, columns)
    )
    account = table.account([*used, site]) + trial.account + screen(trial, option)
    labels = replace(trial.labels, costs=read_costs(columns.cost, arms.levels, trial.labels.is_chance))
    return _with_benefit(in_canonical_order(replace(trial, labels=labels, account=account)))


def _the_rest(
    table: Table, columns: TrialColumns, kept: list[str], roles: list[Column], option: str
) -> list[str]:
    """Only of a table of markers: a whole trial's table also has columns measured after randomisation."""
    if isinstance(columns.arm, str) or isinstance(columns.outcome, str):
        raise InputError(f"Name the markers with {option}: only those measured before randomisation.", option)
    return [name for name in table.names if name not in kept and table[name] not in roles]


def _check_size(patients: int, columns: int, option: str) -> None:
    if patients > MAX_PATIENTS or columns > MAX_COLUMNS or patients * columns > MAX_CELLS:
        raise InputError(
            f"{patients:,} patients by {columns:,} marker columns is past the limit of {MAX_PATIENTS:,} "
            f"patients, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} values in all.",
            option,
        )


def _with_outcome(trial: Trial, outcome: Column, columns: TrialColumns) -> Trial:
    benefit, good = benefit_of(outcome, trial.source_rows, columns.lower_is_better, columns.good)
    labels = replace(trial.labels, good=good, lower_is_better=columns.lower_is_better and not good)
    return replace(trial, benefit=benefit, labels=labels)


def _with_follow_up(trial: Trial, time: Column, events: Events, columns: TrialColumns) -> Trial:
    follow_up = follow_up_of(time, events, trial.source_rows)
    horizon, cautions = checked_horizon(
        follow_up, trial.given, trial.labels.names, columns.horizon, events.label
    )
    labels = replace(trial.labels, event=events.label, horizon=horizon, scale=columns.scale or "mean")
    if events.competing_label:
        labels = replace(labels, competing=events.competing_label, lower_is_better=not labels.lower_is_better)
    account = trial.account + Account(cautions=tuple(cautions), notes=events.notes)
    return replace(trial, follow_up=follow_up, labels=labels, account=account)


def _with_benefit(trial: Trial) -> Trial:
    """Once the rows are in order, so that even the rounding of the models' sums is the same for any file."""
    benefit, labels = trial.benefit, trial.labels
    if trial.follow_up and labels.horizon and labels.scale:
        completed = completed_outcomes(
            trial.follow_up, trial.given, trial.measured, labels.horizon, labels.scale
        )
        if labels.competing:
            completed = (labels.horizon if labels.scale == "mean" else 1) - completed
        benefit = -completed if labels.lower_is_better else completed
    if labels.costs:
        benefit = benefit - np.array(labels.costs)[trial.given]
    return replace(trial, benefit=benefit, conduct=with_incidences(trial))


def _patients_account(
    arms: Arms, rows: np.ndarray, dropped: Gaps, markers: Design, all_have_outcomes: bool
) -> Account:
    """Who was left out, and whose markers are missing."""
    notes: list[str] = []
    cautions: list[str] = []
    gaps = gaps_of(markers)
    if empty := [name for name, missing in gaps.items() if missing.all()]:
        raise InputError(f"These markers have no values: {listing(empty)}. Leave them out.", "--markers")
    if in_other_arms := int(arms.others.sum()):
        notes.append(f"Left out {patients_text(in_other_arms)} in other arms.")
    if (incomplete := np.any(list(dropped.values()), axis=0)).any():
        # Unequal loss can bias the comparison of the arms.
        lost = arms.levels.codes[rows][incomplete]
        by_arm = listing(f"{name} ({np.sum(lost == code):,})" for code, name in enumerate(arms.levels.names))
        sentence = f"Left out {patients_text(len(lost))} with missing values: {missing_counts(dropped)}."
        sentence += f" By arm: {by_arm}."
        sentence += (
            ""
            if all_have_outcomes
            else " Similar patients are weighted up to make up for the missing outcomes."
        )
        (cautions if incomplete.mean() > _MANY_LEFT_OUT else notes).append(sentence)
    if counts := missing_counts(gaps):
        notes.append(
            f"Missing markers: {counts}. The default methods take a missing value as a state of its own; "
            "the others impute the median or commonest category."
        )
    return Account(cautions=tuple(cautions), notes=tuple(notes))
