"""Checks on the fields of a saved rule or model, which anyone may have edited."""

from typing import Any

import numpy as np

from mlhet.core.errors import InputError


def numbers(fields: dict[str, Any], key: str, *shape: int) -> np.ndarray:
    values = np.array(fields[key], dtype=float)
    require(values.shape == shape and bool(np.isfinite(values).all()), key)
    return values


def require(holds: bool, key: str) -> None:
    if not holds:
        raise InputError(f"its '{key}' is not valid")
