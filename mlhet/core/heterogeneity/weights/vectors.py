"""Weight vectors as users hold them, lined up feature by feature."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress
from typing import Any

import numpy as np

from mlhet.core.data.frames import as_column, named_values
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
    if isinstance(weights, Mapping) or hasattr(weights, "columns"):
        named = list(named_values(weights).items())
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
    elif hasattr(vector, "iloc") and vector.ndim == 1 and list(vector.index) != list(range(len(vector))):
        features = tuple(map(name_of, vector.index))
    # scikit-learn's coef_ is one row.
    column = as_column(vector[0] if getattr(vector, "shape", ())[:-1] == (1,) else vector, name)
    return Vector(name, column.values, features)


def align(vectors: Sequence[Vector], unmatched: Unmatched) -> Aligned:
    if infinite := [vector.name for vector in vectors if np.isinf(vector.values).any()]:
        raise InputError(f"{infinite[0]} has infinite weights.", "--weights")
    if by_name := not _go_by_position(vectors):
        features, values = _matched(vectors)
    else:
        values = np.array([vector.values for vector in vectors])
        features = next(filter(None, (v.features for v in vectors)), _counted(1, values.shape[1]))
    notes = []
    keep = np.array([not _INTERCEPT.fullmatch(name) for name in features], dtype=bool)
    if not keep.all():
        notes.append(
            f"The intercept is not a feature, and is left out: {listing(compress(features, ~keep))}."
        )
    if (lacking := keep & np.isnan(values).any(axis=0)).any():
        examples = listing(compress(features, lacking), 5)
        which = f"Features that not every vector has ({lacking.sum():,}: {examples})"
        if unmatched == "drop":
            keep &= ~lacking
            notes.append(f"{which} are left out. If a sparse model omits its zeros, give --unmatched=zero.")
        else:
            notes.append(f"{which} count as 0 where absent.")
    if keep.sum() < 2:
        examples = "; ".join(f"{v.name} has {listing(v.features or features, 3)}" for v in vectors[:2])
        raise InputError(f"The vectors have under two features in common: {examples}.", "--unmatched")
    names, features = tuple(vector.name for vector in vectors), tuple(compress(features, keep))
    return Aligned(names, features, np.nan_to_num(values[:, keep]), by_name, tuple(notes))


def _go_by_position(vectors: Sequence[Vector]) -> bool:
    """Names that only count the weights, in order, say no more than no names do."""
    unnamed = [vector for vector in vectors if vector.features is None]
    named = [v for v in vectors if v.features not in (None, *(_counted(j, len(v.values)) for j in (0, 1)))]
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


def _matched(vectors: Sequence[Vector]) -> tuple[tuple[str, ...], np.ndarray]:
    """Every feature that is named, and the weights as vectors by those features."""
    # Vectors that list the same features, as maps of 100,000 voxels do, are looked at once.
    lists = {vector.features or (): vector.name for vector in vectors}
    # Matched by name, Python's numbers and MATLAB's would be one feature apart throughout.
    firsts = {
        first: lists[own] for own in lists for first in (0, 1) if {*own} == {*_counted(first, len(own))}
    }
    if len(firsts) > 1:
        cause = f"{firsts[0]} numbers its features from 0, and {firsts[1]} from 1."
        raise InputError(f"{cause} Number them alike.", "--weights")
    usual = usual_spellings(Counter(chain(*lists))) if len(lists) > 1 else {}
    place: dict[str, int] = {}
    places = {own: [place.setdefault(usual.get(name, name), len(place)) for name in own] for own in lists}
    features = tuple(place)
    for own, vector in lists.items():
        if repeated := [features[j] for j, count in Counter(places[own]).items() if count > 1]:
            raise InputError(f"{vector} lists a feature more than once: {listing(repeated, 5)}.", "--weights")
    values = np.full((len(vectors), len(features)), np.nan)
    for row, each in zip(values, vectors, strict=True):
        row[places[each.features or ()]] = each.values
    return features, values


@lru_cache(maxsize=2)
def _counted(first: int, length: int) -> tuple[str, ...]:
    return tuple(map(str, range(first, first + length)))
