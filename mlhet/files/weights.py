"""Files of weight vectors: a column or a row of numbers for each vector, with or without feature names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mlhet.core.data.column_names import words
from mlhet.core.data.names import name_of
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.weights.vectors import Vector
from mlhet.core.result import Account
from mlhet.files.tables import file_titles, read_table
from mlhet.files.weight_maps import is_map, read_maps

_FEATURE = re.compile(
    r"(feature|variable|term|predictor|region|roi|voxel|gene|marker)s?([\W_]?(name|id))?", re.I
)
_MODEL = re.compile(r"(site|model|cent(er|re)|cohort|sample|study|fold)([\W_]?(name|id))?", re.I)
_NUMBER = re.compile(r"(.*_)?(id|idx|index|no|nr|num|number)")
_WEIGHT = re.compile(r"w|weights?|coefs?_?|coefficients?|betas?|estimate", re.I)
_HALF = re.compile(r".*(half|split).*", re.I)
_STATISTIC = re.compile(
    r"se|sd|std.*|[ptz]([\W_]?val(ue)?)?|pr?\W*>.*|ci([\W_].*)?|lower|upper|.*rank.*|order", re.I
)


def load_weights(
    paths: Sequence[Path], reading: Reading, *, columns: Sequence[str] | None = None, halves: bool = False
) -> tuple[list[Vector], Account]:
    """One file may hold all the vectors. Of several, each holds one, or with `halves` a site's two."""
    titles = [title.removesuffix(".nii") for title in file_titles(paths)]
    if any(map(is_map, paths)):
        if not all(map(is_map, paths)):
            raise InputError(
                "Give only NIfTI maps or only tables: voxels cannot be matched to rows.", "--weights"
            )
        return read_maps(paths, titles), Account()
    vectors: list[Vector] = []
    account = Account()
    for path, title in zip(paths, titles, strict=True):
        table = read_table(path, reading)
        found = _vectors(table, columns, halves)
        if len(paths) > 1:
            if not columns and len(found) > 1 + halves:
                raise table.ask("the weights", "--column", [vector.name for vector in found])
            found = [replace(v, name=f"{title}: {v.name}" if len(found) > 1 else title) for v in found]
        vectors += found
        account += table.account()
    return vectors, account


def _vectors(table: Table, columns: Sequence[str] | None, halves: bool) -> list[Vector]:
    chosen = table.find_all(columns, "--column")
    labels = _labels(table, chosen, halves)
    lists_features = bool(chosen) or any(map(_FEATURE.fullmatch, labels))
    numeric = [name for name in table.names if name not in labels]
    if not numeric and not chosen:
        raise table.ask("the weights", "--column", cause="No column holds numbers, other than ids.")
    names = _names(table, labels[0]) if labels else None

    preferred = [name for name in numeric if (_HALF if halves else _WEIGHT).fullmatch(name)]
    lists_models = len(numeric) > table.n_rows or (labels and _MODEL.fullmatch(labels[0]))
    if lists_models and not lists_features and not preferred:
        rows = np.column_stack([table[name].values for name in numeric])
        features = tuple(numeric) if table.has_header else None
        names = names or tuple(f"row {i + 1}" for i in range(table.n_rows))
        return [Vector(name, row, features) for name, row in zip(names, rows, strict=True)]
    if not chosen and not preferred and any(map(_STATISTIC.fullmatch, numeric)):
        raise table.ask("the weights", "--column", numeric)
    return [Vector(name, table[name].values, names) for name in chosen or preferred or numeric]


def _labels(table: Table, chosen: list[str], halves: bool) -> list[str]:
    """The columns that say which row is which, the likeliest first."""
    weights = {*chosen, *filter(_WEIGHT.fullmatch, table.names)}
    weights.update(filter(_HALF.fullmatch, table.names) if halves and not chosen else ())

    def is_label(name: str) -> bool:
        if _FEATURE.fullmatch(name) or _MODEL.fullmatch(name) or _NUMBER.fullmatch(words(name)):
            return True
        if not table[name].is_numeric:
            return True
        # Distinct whole numbers beside the weights, such as probes' codes.
        may_be_code = bool(weights) and not _STATISTIC.fullmatch(name) and not table[name].has_repeats
        return may_be_code and not np.any(table[name].values % 1)

    labels = [name for name in table.names if name not in weights and is_label(name)]
    # Prefer names to numbers: row numbers left from before a sort may differ between files.
    return sorted(
        labels, key=lambda n: (not _FEATURE.fullmatch(n), table[n].has_repeats, table[n].is_numeric)
    )


def _names(table: Table, column: str) -> tuple[str, ...]:
    names = tuple(map(name_of, table[column].texts()))
    if "" in names:
        raise InputError(f'{table.origin.place(names.index(""))}: the name in "{column}" is missing.')
    return names
