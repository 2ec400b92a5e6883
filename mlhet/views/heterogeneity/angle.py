"""The picture of f: two sites' patterns, drawn at their angle."""

import math

from mlhet.core.effects.compare.carryover import angle
from mlhet.views.report import Curves, Series


def two_patterns(f: float) -> Curves:
    """An f that sampling error took past ±1 is drawn at ±1."""
    f = min(max(f, -1), 1)
    arc = [math.acos(f) * step / 12 for step in range(13)]
    left = -1.05 if f < 0 else -0.05
    return Curves(
        f"The two patterns, {angle(f):.0f}° apart",
        "Shared with training",
        "Not shared",
        [
            Series("training", [0, 1], [0, 0]),
            Series("new site", [0, f], [0, math.sqrt(1 - f * f)]),
            Series("", [0.25 * math.cos(a) for a in arc], [0.25 * math.sin(a) for a in arc], "reference"),
        ],
        x_range=(left, 1.05),
        y_range=(-0.05, 1 - left),
        square=True,
    )
