"""Trial tables, and tables of new patients."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.intake import trial_in
from mlhet.core.treatment.trial.options import TrialColumns
from mlhet.core.treatment.trial.patients import Trial
from mlhet.files import tables
from mlhet.files.table import Table, read_table

Names = Sequence[str] | str | None
"""Each entry is one name, or several with commas between."""


def load_trial(
    path: Path | str,
    reading: Reading,
    columns: TrialColumns,
    *,
    markers: Names = None,
    existing: Names = None,
    candidates: Names = None,
) -> Trial:
    """For `fit_rule`, give `markers`. For `nbi_test` and `select_markers`, give `candidates`."""
    table = tables.read_table(path, reading)
    option = "--markers" if candidates is None else "--candidates"
    return trial_in(table, columns, existing, candidates or markers or (), option)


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


def _categories(table: Table, name: str) -> np.ndarray:
    """Case is left for the core to judge, since it tells genotypes apart."""
    return table.numbers(name) if table.is_plain(name) else table.text(name, fold_case=False)
