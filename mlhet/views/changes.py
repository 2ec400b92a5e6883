"""The few figures by which two results are compared, and what moved from one to the other."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

from mlhet.core.data.options import as_number

_KEYS = {
    "AUC": ("new_site_auc", "pooled.auc", "overall.auc", "results.auc", "auc", "macro_auc"),
    "observed/expected": ("overall.observed_expected", "results.observed_expected"),
    "average effect": ("effect",),
    "AUC difference": ("pooled.auc_difference", "pairs.auc_difference"),
    "gain": ("gain",),
    "usable features": ("n_features",),
    "shared pattern": ("f",),
    "accuracy at a new site": ("accuracy_test",),
}
"""The most telling first, each with the JSON keys that may hold it."""
_COUNTS = ("usable features",)


def figure(data: Mapping[str, Any], key: str) -> float:
    """NaN if the JSON lacks it. `a.b` is `b` within `a`, or within its only item."""

    def within(value: Any, key: str) -> Any:
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        return value.get(key) if isinstance(value, Mapping) else getattr(value, key, None)

    found = reduce(within, key.split("."), data)
    return as_number(getattr(found, "value", found))


def main_figures(data: Mapping[str, Any]) -> dict[str, float]:
    found = {name: [figure(data, key) for key in keys] for name, keys in _KEYS.items()}
    return {name: known[0] for name, values in found.items() if (known := [*filter(math.isfinite, values)])}


def figures_moved(before: Mapping[str, float], after: Mapping[str, float]) -> list[str]:
    """Such as "AUC 0.82 (was 0.79)" and "2 more usable features"."""
    moves = []
    for name in (name for name in before if name in after):
        old, new = (
            f"{each:z.2f}" if abs(each) >= 0.01 else f"{each:z.1g}" for each in (before[name], after[name])
        )
        gap = after[name] - before[name]
        if name not in _COUNTS:
            moves.append(f"{name} stays {new}" if old == new else f"{name} {new} (was {old})")
        elif gap:
            moves.append(
                f"{abs(gap):,.0f} {'more' if gap > 0 else 'fewer'} {name[:-1] if abs(gap) == 1 else name}"
            )
    return moves
