"""Files of weight vectors: a column or a row of numbers for each vector, with or without feature names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.vectors import Vector
from mlhet.files.reading import Reading
from mlhet.files.table import Table, read_table

_FEATURE = re.compile(
    r"(feature|variable|term|predictor|region|roi|voxel|gene|marker)s?([\W_]?(name|id))?", re.I
)
_MODEL = re.compile(r"(site|model|cent(er|re)|cohort|sample|study|fold)([\W_]?(name|id))?", re.I)
_WEIGHT = re.compile(r"w|weights?|coefs?_?|coefficients?|betas?|estimate", re.I)
_HALF = re.compile(r".*(half|split).*", re.I)
_STATISTIC = re.compile(
    r"se|sd|std.*|[ptz]([\W_]?val(ue)?)?|pr?\W*>.*|ci([\W_].*)?|lower|upper|rank|index|id", re.I
)


@dataclass(frozen=True, eq=False)
class Weights:
    vectors: list[Vector]
    notes: tuple[str, ...]


def load_weights(
    paths: Sequence[Path], reading: Reading, *, columns: Sequence[str] = (), halves: bool = False
) -> Weights:
    """One file may hold all the vectors. Of several, each holds one, or with `halves` a site's two."""
    stems = [path.name.partition(".")[0] for path in paths]
    titles = stems if len(set(stems)) == len(paths) else list(map(str, paths))
    vectors: list[Vector] = []
    notes: list[str] = []
    for path, title in zip(paths, titles, strict=True):
        table = read_table(path, reading)
        found = _vectors(table, columns, halves)
        if len(paths) > 1:
            if not columns and len(found) > 1 + halves:
                raise InputError(
                    f"{table.source} holds {len(found):,} vectors ({listing(v.name for v in found)}). "
                    "Say which to use with --column.",
                    "--column",
                )
            found = [replace(v, name=f"{title}: {v.name}" if len(found) > 1 else title) for v in found]
        vectors += found
        notes += table.notes
    return Weights(vectors, tuple(dict.fromkeys(notes)))


def _vectors(table: Table, columns: Sequence[str], halves: bool) -> list[Vector]:
    chosen = [table.find(name, "--column") for name in columns]
    labels = [name for name in table.names if name not in chosen and _FEATURE.fullmatch(name)]
    lists_features = bool(labels or chosen)
    others = [name for name in table.names if not _WEIGHT.fullmatch(name) and name not in chosen]
    labels += [name for name in others if _MODEL.fullmatch(name) or not table.is_numeric(name)]
    numeric = [name for name in table.names if name not in labels]
    if not numeric and not chosen:
        raise InputError(f"{table.source} has no column of weights. Its columns: {listing(table.names)}.")
    names = _names(table, labels[0]) if labels else None

    preferred = [name for name in numeric if (_HALF if halves else _WEIGHT).fullmatch(name)]
    lists_models = len(numeric) > table.n_rows or (labels and _MODEL.fullmatch(labels[0]))
    if lists_models and not lists_features and not preferred:
        rows = np.column_stack([table.numbers(name) for name in numeric])
        features = tuple(numeric) if table.has_header and not all(map(str.isdecimal, numeric)) else None
        names = names or tuple(f"row {i + 1}" for i in range(table.n_rows))
        return [Vector(name, row, features) for name, row in zip(names, rows, strict=True)]
    if not chosen and not preferred and any(map(_STATISTIC.fullmatch, numeric)):
        raise InputError(
            f"Say which columns of {table.source} hold weights, with --column: {listing(numeric)}.",
            "--column",
        )
    return [Vector(name, table.numbers(name), names) for name in chosen or preferred or numeric]


def _names(table: Table, column: str) -> tuple[str, ...]:
    names = table.categories(column, fold_case=False)
    if len(blank := np.flatnonzero(names.codes < 0)):
        raise InputError(f'{table.where(int(blank[0]))}: the name in "{column}" is missing.')
    return tuple(map(str, names))
