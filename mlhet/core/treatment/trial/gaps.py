"""Missing values: where they are, and how they are told to the user."""

from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design, as_numbers, categories, is_numeric
from mlhet.core.data.missing import MISSING_CODES, missing_code
from mlhet.core.errors import InputError, listing

MISSING = ("error", "drop", "impute")


class Gap(NamedTuple):
    name: str
    rows: np.ndarray
    """True where the column is missing."""
    codes: tuple[float, ...] = ()
    """The numbers, such as −999, that stood for a missing value in it."""


def is_missing(column: np.ndarray) -> np.ndarray:
    return np.isnan(column) if column.dtype.kind in "biuf" else categories(column)[0] < 0


def _without_codes(column: np.ndarray, lowest: float = np.inf) -> tuple[np.ndarray, tuple[float, ...]]:
    """The column with NaN for its missing-value codes, and the codes. `lowest` is known to be real."""
    codes: tuple[float, ...] = ()
    while (code := missing_code(np.append(column, lowest))) and code < lowest:
        column, codes = np.where(column == code, np.nan, column), (*codes, code)
    return column, codes


def find_gaps(design: Design, lowest: np.ndarray | None = None) -> tuple[Design, list[Gap]]:
    """The markers without their codes, and each one's gap. `lowest` is as above, for each column."""
    suspects = np.flatnonzero(np.isin(np.fmin.reduce(design.values, initial=np.inf), MISSING_CODES))
    codes = {}
    if len(suspects):
        design = Design(design.values.copy(), design.variables)
    for c in suspects:
        design.values[:, c], codes[c] = _without_codes(
            design.values[:, c], np.inf if lowest is None else lowest[c]
        )
    gaps = zip(design.names, design.missing().T, design.starts[:-1], strict=True)
    return design, [Gap(name, rows, codes.get(c, ())) for name, rows, c in gaps]


def outcome_gap(name: str, column: np.ndarray) -> Gap:
    if not is_numeric(column):
        return Gap(name, is_missing(column))
    column, codes = _without_codes(as_numbers(column, name))
    return Gap(name, np.isnan(column), codes)


def missing_counts(gaps: list[Gap]) -> str:
    counts = listing(f"{gap.name[:28]} ({gap.rows.sum():,})" for gap in gaps if gap.rows.any())
    codes = listing(f"{code:g} in {gap.name}" for gap in gaps for code in gap.codes)
    return f"{counts}, counting as missing {codes}" if codes else counts


def missing_error(gaps: list[Gap]) -> InputError:
    return InputError(
        f"Values are missing in {missing_counts(gaps)}. Use --missing=drop to leave those patients out, "
        "or --missing=impute to fill in markers with the trial's median or commonest category.",
        "--missing",
    )
