"""Trial tables, and tables of new patients."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.files.table import Table, read_table

Names = Sequence[str] | str | None
"""Each entry is one name, or several with commas between."""


def load_trial(
    path: Path | str,
    reading: Reading = Reading(),  # noqa: B008
    *,
    arm: str,
    outcome: str,
    markers: Names = None,
    existing: Names = None,
    candidates: Names = None,
    categorical: Names = None,
    arms: Names = None,
    treated: str | None = None,
    propensity: str | None = None,
    lower_is_better: bool = False,
    good: str | None = None,
    missing: str = "error",
) -> Trial:
    """For `fit_rule`, give `markers`. For `nbi_test` and `select_markers`, give `candidates`."""
    table = read_table(path, reading)
    option = "--markers" if candidates is None else "--candidates"
    arm, outcome = table.find(arm, "--arm"), table.find(outcome, "--outcome")
    kept, added = table.find_all(existing, "--existing"), table.find_all(candidates or markers, option)
    as_categories = table.find_all(categorical, "--categorical")
    columns = {name: _marker(table, name, name in as_categories) for name in [*kept, *added, *as_categories]}
    columns |= {outcome: table.column(outcome), arm: _categories(table, arm)}
    if propensity is not None:
        propensity = table.find(propensity, "--propensity")
        columns[propensity] = table.numbers(propensity)
    trial = make_trial(
        pd.DataFrame(columns),
        arm,
        outcome,
        existing=kept,
        markers=added,
        categorical=as_categories,
        arms=_arm_names(arms, table.levels(arm)) if arms else None,
        treated=treated,
        propensity=propensity,
        lower_is_better=lower_is_better,
        good=good,
        missing=missing,
        option=option,
    )
    return replace(trial, notes=(*table.notes, *trial.notes))


class Patients(NamedTuple):
    markers: pd.DataFrame
    ids: pd.Series | None
    notes: tuple[str, ...]


def load_patients(
    path: Path | str,
    rule: Rule,
    reading: Reading = Reading(),  # noqa: B008
    *,
    id: str | None = None,
) -> Patients:
    """The rule's markers, under the rule's names for them."""
    table = read_table(path, reading)
    columns = {}
    for variable in rule.variables:
        try:
            name = table.find(variable.name)
        except InputError as error:
            raise InputError(f"The rule needs a marker that cannot be found. {error.message}") from None
        columns[variable.name] = table.numbers(name) if variable.levels is None else _categories(table, name)
    ids = None
    if id is not None:
        id = table.find(id, "--id")
        ids = pd.Series(table.text(id, fold_case=False), name=id, dtype=object)
    return Patients(pd.DataFrame(columns, index=range(table.n_rows)), ids, table.notes)


def _arm_names(names: Sequence[str] | str, known: Sequence[str]) -> list[str]:
    """An arm's own name, such as "drug, low dose", wins over splitting at its commas."""
    whole = {name.casefold() for name in known}
    entries = [names] if isinstance(names, str) else names
    groups = ([entry] if entry.strip().casefold() in whole else entry.split(",") for entry in entries)
    return [name for group in groups for name in group if name.strip()]


def _marker(table: Table, name: str, categorical: bool) -> Any:
    return table.numbers(name) if table.is_numeric(name) and not categorical else _categories(table, name)


def _categories(table: Table, name: str) -> np.ndarray:
    """Case is left for the core to judge, since it tells genotypes apart."""
    return table.numbers(name) if table.is_plain(name) else table.text(name, fold_case=False)
