"""What the effect sizes are computed from: the labels and scores of one file, or of arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.labels import as_column
from mlhet.core.errors import InputError

SITE_WORDS = r"site|cent(?:re|er)|hospital|clinic(?!al)|scanner|cohort|study|institut"
"""A column of groups with one of these in its name holds sites."""

Scores: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
"""One column; or several, as a data frame, a dict or a 2-D array."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreSample:
    """Columns of equal length. Labels, groups and subjects are NumPy arrays or pandas Categoricals."""

    source: str = ""
    """The file's name; empty for arrays."""
    label_name: str = "labels"
    labels: Any
    scores: dict[str, np.ndarray]
    """Each score column as float64, with NaN where a score is missing."""
    by_name: str | None = None
    groups: Any = None
    id_name: str | None = None
    subjects: Any = None
    notes: tuple[str, ...] = ()
    """What was done in reading the file."""

    def identify(self, rows: np.ndarray) -> dict[str, list[int] | list[str]]:
        """Columns by which a user can find these rows in the file."""
        named = ((self.id_name, self.subjects), (self.by_name, self.groups))
        texts = {name: list(map(str, np.asarray(column)[rows])) for name, column in named if name}
        return {"Row": (rows + 1).tolist(), **texts}


def sample_of(labels: Any, scores: Any, *, by: Any = None, id: Any = None, source: str = "") -> ScoreSample:
    """A sample from the arguments of the Python API. `scores` is one column, or a table of them."""
    if hasattr(scores, "columns"):
        columns = [(str(name), scores[name]) for name in scores.columns]
    elif isinstance(scores, Mapping):
        columns = [(str(name), column) for name, column in scores.items()]
    elif getattr(scores, "ndim", 1) == 2 and scores.shape[1] > 1:
        columns = [(f"score {i + 1}", scores[:, i]) for i in range(scores.shape[1])]
    else:
        columns = [(_name(scores, "score"), scores)]
    if not columns:
        raise InputError("There are no columns of scores.", "--score")
    sample = ScoreSample(
        source=source,
        label_name=_name(labels, "labels"),
        labels=labels,
        scores={name: _numbers(column, name) for name, column in columns},
        by_name=None if by is None else _name(by, "group"),
        groups=by,
        id_name=None if id is None else _name(id, "id"),
        subjects=id,
    )
    n_rows = _length(labels, sample.label_name)
    for name, column in [*sample.scores.items(), (sample.by_name, by), (sample.id_name, id)]:
        if name is not None and _length(column, name) != n_rows:
            raise InputError(f"There are {n_rows:,} labels but {len(column):,} values in '{name}'.")
    return sample


def _name(column: Any, default: str) -> str:
    name = getattr(column, "name", None)
    return default if name is None or name == "" else str(name)


def _length(column: Any, name: str) -> int:
    if isinstance(column, str | bytes) or not hasattr(column, "__len__") or getattr(column, "ndim", 1) == 0:
        raise InputError(f"'{name}' must be a column with a value for each row, not a single value.")
    return len(column)


def _numbers(values: Any, name: str) -> np.ndarray:
    if hasattr(values, "isna") and not isinstance(getattr(values, "dtype", None), np.dtype):
        values = values.to_numpy(dtype=object, na_value=np.nan) if values.isna().any(axis=None) else values
    column = as_column(values, name)
    try:
        if column.dtype.kind in "cmM":
            raise TypeError
        return column.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"The scores in '{name}' must be real numbers.", "--score") from None
