"""How far a new site's features lie from the training data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.heterogeneity.portable.model import FEWEST_OF_A_CLASS, SiteModel, spread_of


@dataclass(frozen=True)
class FeatureShift:
    name: str
    shift: float
    """The new mean less the training mean, in training SDs."""
    sd_ratio: float
    """The new SD over the training SD."""


def shifts_of(
    models: Sequence[SiteModel], shares: np.ndarray, designs: Sequence[Design]
) -> list[FeatureShift]:
    """The largest first. Several models count by their shares; `designs` has each one's own columns.

    A feature that only a few of the new subjects have is left out: its mean would nearly give away their
    values.
    """
    sums: dict[str, np.ndarray] = {}
    for model, share, design in zip(models, shares, designs, strict=True):
        means, sds = spread_of(design.values)
        known = np.count_nonzero(~np.isnan(design.values), axis=0)
        at = np.flatnonzero((model.sds > 0) & (known >= FEWEST_OF_A_CLASS))
        parts = [np.ones(len(at)), (means - model.means)[at] / model.sds[at], sds[at] / model.sds[at]]
        for j, row in zip(at.tolist(), share * np.column_stack(parts), strict=True):
            sums[model.columns[j]] = sums.get(model.columns[j], 0) + row
    shifts = [FeatureShift(name, *(row[1:] / row[0]).tolist()) for name, row in sums.items()]
    return sorted(shifts, key=lambda each: -abs(each.shift))
