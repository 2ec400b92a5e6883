"""Weight vectors as users hold them, lined up feature by feature."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from mlhet.core.data.frames import as_column, as_table
from mlhet.core.data.names import name_of, usual_spellings
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.options import Unmatched

MAX_VECTORS = 400

_HALF = re.compile(r"[\W_]*(half|split)?[\W_]*[012ab]$", re.IGNORECASE)
_INTERCEPT = re.compile(r"\(?intercept\)?|_?cons(t|tant)?|bias", re.IGNORECASE)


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
    elif hasattr(weights, "columns"):
        named = [(name, column.values) for name, column in as_table(weights).columns.items()]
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
        features, vector = tuple(map(name_of, vector)), list(vector.values())
    elif hasattr(vector, "iloc") and vector.ndim == 1:
        features = (
            None if vector.index.tolist() == list(range(len(vector))) else tuple(map(name_of, vector.index))
        )
    # scikit-learn's coef_ is one row.
    column = as_column(vector[0] if getattr(vector, "shape", ())[:-1] == (1,) else vector, name)
    if not column.is_numeric:
        raise InputError(f"The weights of {name} must hold numbers.", "--weights")
    values = column.values
    return Vector(name, values, features)


def align(vectors: Sequence[Vector], unmatched: Unmatched) -> Aligned:
    notes = []
    by_name = not _go_by_position(vectors)
    if not by_name:
        numbers = next((v.features for v in vectors if v.features), None) or _counted(
            1, len(vectors[0].values)
        )
        vectors = [replace(vector, features=numbers) for vector in vectors]

    # Vectors that list the same features, as maps of 100,000 voxels do, are looked at once.
    lists = {vector.features or (): vector.name for vector in vectors}
    usual = (
        usual_spellings(Counter(name for features in lists for name in features)) if len(lists) > 1 else {}
    )
    keys = {features: [usual.get(name, name) for name in features] for features in lists}
    _check_names({lists[features]: own for features, own in keys.items()})
    place = {key: j for j, key in enumerate(dict.fromkeys(key for own in keys.values() for key in own))}
    places = {features: [place[key] for key in own] for features, own in keys.items()}
    values = np.full((len(vectors), len(place)), np.nan)
    for row, vector in zip(values, vectors, strict=True):
        if np.isinf(vector.values).any():
            raise InputError(f"{vector.name} has infinite weights.", "--weights")
        row[places[vector.features or ()]] = vector.values

    names = np.array(list(place), dtype=object)
    keep = np.array([not _INTERCEPT.fullmatch(name) for name in place], dtype=bool)
    if not keep.all():
        notes.append(f"The intercept is not a feature, and is left out: {listing(names[~keep])}.")
    lacking = keep & np.isnan(values).any(axis=0)
    if lacking.any():
        which = f"Features that not every vector has ({lacking.sum():,}: {listing(names[lacking], 5)})"
        if unmatched == "drop":
            keep &= ~lacking
            notes.append(f"{which} are left out. If a sparse model omits its zeros, give --unmatched=zero.")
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


def _go_by_position(vectors: Sequence[Vector]) -> bool:
    """Names that only count the weights, in order, say no more than no names do."""
    unnamed = [vector for vector in vectors if vector.features is None]
    named = [v for v in vectors if v.features and v.features not in _countings(len(v.features))]
    if named and unnamed:
        raise InputError(
            f"{named[0].name} names its features ({listing(named[0].features or (), 3)}) and "
            f"{unnamed[0].name} does not, so they may be in different orders. Name the features of every "
            "vector, or list all in one order without names.",
            "--weights",
        )
    same_length = len({len(vector.values) for vector in vectors}) == 1
    if unnamed and not same_length:
        lengths = listing(f"{len(vector.values):,} in {vector.name}" for vector in vectors)
        raise InputError(
            f"The numbers of weights differ ({lengths}), and without feature names they cannot be matched.",
            "--weights",
        )
    return same_length and not named


def _check_names(features: Mapping[str, list[str]]) -> None:
    """`features` are by vector."""
    for vector, own in features.items():
        if repeated := [name for name, count in Counter(own).items() if count > 1]:
            raise InputError(f"{vector} lists a feature more than once: {listing(repeated, 5)}.", "--weights")
    # Matched by name, Python's numbers and MATLAB's would be one feature apart throughout.
    firsts = {
        counting[0]: vector
        for vector, own in features.items()
        for counting in _countings(len(own))
        if own and set(own) == set(counting)
    }
    if len(firsts) > 1:
        raise InputError(
            f"{firsts['0']} numbers its features from 0, and {firsts['1']} from 1. Number them alike.",
            "--weights",
        )


def _countings(length: int) -> list[tuple[str, ...]]:
    return [_counted(first, length) for first in (0, 1)]


@lru_cache(maxsize=2)
def _counted(first: int, length: int) -> tuple[str, ...]:
    return tuple(map(str, range(first, first + length)))
