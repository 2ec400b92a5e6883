"""Trial tables."""

from pathlib import Path

from mlhet.core.data.reading import Reading
from mlhet.core.treatment.trial.intake import Markers, trial_in
from mlhet.core.treatment.trial.options import TrialColumns
from mlhet.core.treatment.trial.patients import Trial
from mlhet.files.tables import read_table


def load_trial(
    path: Path | str,
    reading: Reading,
    columns: TrialColumns,
    *,
    markers: Markers | None = None,
    existing: Markers | None = None,
    candidates: Markers | None = None,
) -> Trial:
    """For `fit_rule`, give `markers`. For `nbi_test` and `select_markers`, give `candidates`."""
    table = read_table(path, reading)
    option = "--markers" if candidates is None else "--candidates"
    return trial_in(table, columns, existing, candidates or markers or (), option)
