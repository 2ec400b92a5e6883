"""Missing values: where they are, and how they are told to the user."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.errors import InputError, listing

Gaps: TypeAlias = Mapping[str, np.ndarray]
"""By a column's name, True where it is missing."""


def gaps_of(markers: Design) -> dict[str, np.ndarray]:
    return dict(zip(markers.names, markers.missing().T, strict=True))


def missing_counts(gaps: Gaps) -> str:
    return listing(f"{name[:28]} ({rows.sum():,})" for name, rows in gaps.items() if rows.any())


def missing_error(gaps: Gaps, readings: Sequence[str] = ()) -> InputError:
    """`readings` say how the columns were read, such as "-999 in age taken as missing"."""
    how = f" ({'; '.join(readings)})" if readings else ""
    return InputError(
        f"Values are missing in {missing_counts(gaps)}{how}. Use --missing=impute to keep the patients who "
        "lack only a marker, or --missing=drop to leave them out.",
        "--missing",
    )
