"""Trial tables."""

from collections.abc import Sequence
from pathlib import Path

from mlhet.core.data.reading import Reading
from mlhet.core.treatment.trial.intake import trial_in
from mlhet.core.treatment.trial.options import TrialColumns
from mlhet.core.treatment.trial.patients import Trial
from mlhet.files.tables import read_table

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
    table = read_table(path, reading)
    option = "--markers" if candidates is None else "--candidates"
    return trial_in(table, columns, existing, candidates or markers or (), option)
