"""Plain outcome weighted learning: the baseline that keeps every marker."""

from collections.abc import Sequence

import numpy as np

from mlhet.core.treatment.selection.method import Choice, Settings
from mlhet.core.treatment.selection.published.owl import WithPublishedOwl
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work


class PlainOwl(WithPublishedOwl):
    name = "owl"
    summary = "Every candidate was kept."

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        return Choice(tuple(candidates), notes=("Plain OWL selects nothing: it keeps every candidate.",))


def unit_range(x: np.ndarray) -> np.ndarray:
    """Columns scaled to run from 0 to 1, as the paper's markers do, so that no penalty depends on units."""
    span = np.ptp(x, axis=0)
    return (x - x.min(axis=0)) / np.where(span > 0, span, 1)
