"""Missing values: where they are, and how they are told to the user."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.errors import listing

Gaps: TypeAlias = Mapping[str, np.ndarray]
"""By a column's name, True where it is missing."""


def gaps_of(markers: Design) -> dict[str, np.ndarray]:
    return dict(zip(markers.names, markers.missing().T, strict=True))


def missing_counts(gaps: Gaps) -> str:
    return listing(f"{name[:28]} ({rows.sum():,})" for name, rows in gaps.items() if rows.any())


def patients_text(count: int) -> str:
    return "1 patient" if count == 1 else f"{count:,} patients"
