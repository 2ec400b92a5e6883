"""Numbers that stand for a missing value, as in many consortia's tables."""

import numpy as np

MISSING_CODES = (-9, -99, -999, -9999, -99999)


def missing_code(values: np.ndarray) -> float | None:
    """The lowest of `values`, if it is such a code and lies far below all the others."""
    lowest = float(np.fmin.reduce(values, initial=np.inf))
    if lowest not in MISSING_CODES or np.any((lowest < values) & (values <= lowest / 9)):
        return None
    return lowest
