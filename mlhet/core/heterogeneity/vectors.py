"""Weight vectors as users hold them, lined up feature by feature."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from mlhet.core.design import as_numbers
from mlhet.core.errors import InputError, listing

Unmatched = Literal["drop", "zero"]

MAX_VECTORS = 400

_HALF = re.compile(r"[\W_]*(half|split)?[\W_]*[012ab]$", re.IGNORECASE)
_INTERCEPT = re.compile(r"\(?intercept\)?|_?cons(t|tant)?|bias")


@dataclass(frozen=True, eq=False)
class Vector:
    name: str
    values: np.ndarray
    """NaN where the vector lacks a feature."""
    features: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Aligned:
    names: tuple[str, ...]
    features: tuple[str, ...]
    values: np.ndarray
    by_name: bool
    notes: tuple[str, ...]

    @property
    def names_of_twos(self) -> tuple[str, ...]:
        """`north: half1` and `north: half2` become `north`."""
        twos = list(zip(self.names[::2], self.names[1::2], strict=True))
        stems = [{_HALF.sub("", name) for name in two} for two in twos]
        if all(len(stem) == 1 for stem in stems) and len(set.union(*stems) - {""}) == len(twos):
            return tuple(stem.pop() for stem in stems)
        return tuple(map(" + ".join, twos))


def vectors_of(weights: Any) -> list[Vector]:
    if hasattr(weights, "items"):
        named = list(weights.items())
    elif hasattr(weights, "__iter__") and not isinstance(weights, str):
        named = [(f"vector {i}", vector) for i, vector in enumerate(weights, 1)]
    else:
        raise InputError("The weights must be a list or a dict of vectors, or a data frame.", "--weights")
    if not 2 <= len(named) <= MAX_VECTORS:
        raise InputError(
            f"From 2 to {MAX_VECTORS} weight vectors are needed, not {len(named):,}.", "--weights"
        )
    return [vector if isinstance(vector, Vector) else _vector(str(name), vector) for name, vector in named]


def _vector(name: str, vector: Any) -> Vector:
    features = None
    if isinstance(vector, Mapping):
        features, vector = tuple(map(str, vector)), list(vector.values())
    elif hasattr(vector, "iloc") and vector.ndim == 1:
        features = (
            None if vector.index.tolist() == list(range(len(vector))) else tuple(map(str, vector.index))
        )
    values = np.squeeze(as_numbers(vector, f"The weights of {name}", "--weights"))
    if values.ndim != 1:
        raise InputError(
            f"{name} must be one vector of two or more weights, not of shape {values.shape}.", "--weights"
        )
    return Vector(name, values, features)


def align(vectors: Sequence[Vector], unmatched: Unmatched) -> Aligned:
    if unmatched not in ("drop", "zero"):
        raise InputError(f"--unmatched must be drop or zero, not {unmatched}.", "--unmatched")
    notes = []
    named = [vector for vector in vectors if vector.features is not None]
    by_name = len(named) == len(vectors)
    if not by_name:
        features = _features_by_position(vectors, named)
        vectors = [replace(vector, features=features) for vector in vectors]
        if named:
            notes.append("Not every vector names its features, so they are matched by position.")

    keys = [_keys(vector) for vector in vectors]
    spelling: dict[str, str] = {}
    for vector, own in zip(vectors, keys, strict=True):
        spelling = spelling | dict(zip(own, vector.features or (), strict=True))
    place = {key: j for j, key in enumerate(spelling)}
    values = np.full((len(vectors), len(place)), np.nan)
    for row, vector, own in zip(values, vectors, keys, strict=True):
        if np.isinf(vector.values).any():
            raise InputError(f"{vector.name} has infinite weights.", "--weights")
        row[[place[key] for key in own]] = vector.values

    names = np.array(list(spelling.values()), dtype=object)
    keep = np.array([not _INTERCEPT.fullmatch(key) for key in spelling], dtype=bool)
    if not keep.all():
        notes.append(f"The intercept is not a feature, and is left out: {listing(names[~keep])}.")
    lacking = keep & np.isnan(values).any(axis=0)
    if lacking.any():
        which = f"Features that not every vector has ({lacking.sum():,}: {listing(names[lacking], 5)})"
        if unmatched == "drop":
            keep &= ~lacking
            notes.append(f"{which} are left out. If a sparse model omits its zeros, give --unmatched zero.")
        else:
            notes.append(f"{which} count as 0 where absent.")
    if keep.sum() < 2:
        examples = "; ".join(f"{v.name} has {listing(v.features or (), 3)}" for v in vectors[:2])
        raise InputError(f"The vectors have under two features in common: {examples}.", "--unmatched")
    return Aligned(
        tuple(v.name for v in vectors),
        tuple(names[keep]),
        np.nan_to_num(values[:, keep]),
        by_name,
        tuple(notes),
    )


def _features_by_position(vectors: Sequence[Vector], named: Sequence[Vector]) -> tuple[str, ...]:
    if len({len(vector.values) for vector in vectors}) > 1:
        lengths = listing(f"{len(vector.values):,} in {vector.name}" for vector in vectors)
        raise InputError(
            f"The numbers of weights differ ({lengths}), and without feature names they cannot be matched.",
            "--weights",
        )
    if len({tuple(_keys(vector)) for vector in named}) > 1:
        raise InputError(
            "Some vectors do not name their features, and the others list theirs differently.", "--weights"
        )
    return (named[0].features if named else None) or tuple(map(str, range(1, len(vectors[0].values) + 1)))


def _keys(vector: Vector) -> list[str]:
    keys = [" ".join(name.split()).casefold() for name in vector.features or ()]
    if repeated := [key for key, count in Counter(keys).items() if count > 1]:
        raise InputError(
            f"{vector.name} lists a feature more than once: {listing(repeated, 5)}.", "--weights"
        )
    return keys
