"""The cosine of weight vectors, f where their noise is known, and their comparison by feature.

Noise in fitted weights takes the cosine far below f: to 0.2 for identical sites of 50 patients and
200 features. So the cosine is never reported as f.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.options import checked
from mlhet.core.effects.compare import carryover
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.options import Cutoff, D, Halves, PerClass, Unmatched, WeightOptions
from mlhet.core.heterogeneity.weights.vectors import Vector, align, vectors_of
from mlhet.core.result import Result

VERDICTS = ("shared", "specific", "opposed", "minor")

_ABSENT_BELOW = 1 / 3
"""A vector lacks a feature if its weight is under this share of the feature's largest weight."""


@dataclass(frozen=True)
class WeightPair:
    first: str
    second: str
    cosine: float
    cosine_angle: float
    f: float


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class WeightComparison(Result):
    names: tuple[str, ...]
    features: tuple[str, ...]
    by_name: bool
    cosine: float
    """The mean over the pairs, with no correction."""
    f: float
    """NaN unless the noise is known."""
    correction: Literal["halves", "sample size"] | None
    reliabilities: tuple[float, ...]
    """For each vector, the cosine that noise alone would leave; of its halves, if there are halves."""
    pairs: tuple[WeightPair, ...]
    weights: np.ndarray
    """Vectors by features, each vector scaled to a root mean square of 1."""
    verdicts: np.ndarray
    """One of `VERDICTS` for each feature."""
    contributions: np.ndarray
    """Each feature's part of `cosine`."""

    @property
    def cosine_angle(self) -> float:
        return carryover.angle(self.cosine)

    @property
    def angle(self) -> float:
        """Of f where the weights were corrected for noise, and else of the cosine."""
        return carryover.angle(self.f) if self.correction else self.cosine_angle


@checked
def compare_weights(
    weights: "Iterable[ArrayLike | Mapping[str, float] | Vector] | Mapping[str, ArrayLike | Mapping[str, "
    "float]]",
    *,
    halves: Halves = WeightOptions.halves,
    d: D | None = None,
    per_class: PerClass = None,
    unmatched: Unmatched = WeightOptions.unmatched,
    cutoff: Cutoff = WeightOptions.cutoff,
) -> WeightComparison:
    """Compare two or more weight vectors: a list, a dict by name, or a data frame's columns.

    A vector is an array, or a series or dict keyed by feature; features that some lack are dropped,
    or with `unmatched="zero"` taken as 0. With `halves`, the vectors come in twos, fitted on the two
    halves of each site. For mean-difference weights, `d` and `per_class` give the noise instead.
    A feature is minor if no weight of it reaches `cutoff` times its vector's root mean square.
    """
    aligned = align(vectors_of(weights), unmatched)
    names, units = aligned.names, _unit(aligned.values, aligned.names)
    n_features, cautions = units.shape[1], []

    correction: Literal["halves", "sample size"] | None = None
    means = units
    reliabilities = np.full(len(names), math.nan)
    if halves:
        if d is not None or per_class is not None:
            raise InputError("Give --halves, or --d and --per-class, not both.", "--halves")
        if len(names) % 2 or len(names) < 4:
            raise InputError(
                f"--halves needs two vectors for each of two or more sites, not {len(names)} in all.",
                "--halves",
            )
        correction, names = "halves", aligned.names_of_twos
        means = (units[::2] + units[1::2]) / 2
        reliabilities = np.sum(units[::2] * units[1::2], axis=1)
        units = _unit(means, names)
    elif d is not None or per_class is not None:
        if d is None or per_class is None:
            raise InputError(
                "The correction needs both --d and --per-class.", "--d" if d is None else "--per-class"
            )
        correction = "sample size"
        reliabilities[:] = d * d / (d * d + equations.weight_noise(n_features, per_class))
        cautions.append("This correction holds for mean-difference weights of independent features only.")
    else:
        cautions.append(
            "The cosine is not f: noise lowers it even between identical sites. For f, give --halves, "
            "or --d and --per-class, or use `mlhet het sites`."
        )

    # The cosine of two vectors of pure noise has an SD of 1/√p.
    lost = reliabilities < min(2 / math.sqrt(n_features), 0.5)
    if lost.any():
        cautions.append(f"Noise swamps the weights of {listing(np.array(names)[lost])}, so they give no f.")
    lengths = np.sqrt(np.where(lost, math.nan, reliabilities))
    cosines = np.clip(units @ units.T, -1, 1)
    crossed, attainable = means @ means.T, np.outer(lengths, lengths)
    pairs = np.triu(np.ones_like(cosines, dtype=bool), 1)
    known = pairs & ~np.isnan(attainable)
    f = float(crossed[known].sum() / attainable[known].sum()) if known.any() else math.nan
    if abs(f) > 1:
        cautions.append(f"The correction gave {f:.2f}, and f is held within −1 to 1.")

    corrected = np.clip(crossed / attainable, -1, 1)
    scaled = units * math.sqrt(n_features)
    return WeightComparison(
        names=names,
        features=aligned.features,
        by_name=aligned.by_name,
        cosine=float(cosines[pairs].mean()),
        f=float(np.clip(f, -1, 1)),
        correction=correction,
        reliabilities=tuple(reliabilities.tolist()),
        pairs=tuple(
            WeightPair(
                names[j],
                names[k],
                float(cosines[j, k]),
                carryover.angle(cosines[j, k]),
                float(corrected[j, k]),
            )
            for j, k in combinations(range(len(names)), 2)
        ),
        weights=scaled,
        verdicts=_verdicts(scaled, cutoff),
        contributions=(units.sum(axis=0) ** 2 - np.sum(units**2, axis=0)) / (2 * pairs.sum()),
        cautions=tuple(cautions),
        notes=aligned.notes,
    )


def _unit(values: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    largest = np.abs(values).max(axis=1, keepdims=True)
    if not largest.all():
        raise InputError(
            f"All weights of {names[largest.argmin()]} are 0, so it has no direction.", "--weights"
        )
    values = values / largest
    return values / np.linalg.norm(values, axis=1, keepdims=True)


def _verdicts(weights: np.ndarray, cutoff: float) -> np.ndarray:
    largest = np.abs(weights).max(axis=0)
    signs = np.sign(weights) * (np.abs(weights) >= _ABSENT_BELOW * largest)
    minor = (largest < cutoff * (1 - 1e-9)) | (largest == 0)
    opposed = (signs > 0).any(axis=0) & (signs < 0).any(axis=0)
    return np.select([minor, opposed, signs.all(axis=0)], ["minor", "opposed", "shared"], "specific")
