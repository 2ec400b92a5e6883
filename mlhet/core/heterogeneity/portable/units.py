"""Whether a new site's features have other units than a model's.

Among a few features, any sign of that stops the scoring. Among hundreds, some feature is always far from
its training values at a real site, so there the signs must be gross, or else move the scores.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.origin import Origin
from mlhet.core.errors import listing
from mlhet.core.heterogeneity.portable.averaging import Models, shares_of
from mlhet.core.heterogeneity.portable.model import SiteModel, row_blocks
from mlhet.core.result import Account

_FEW_FEATURES = 30
_MOST_MEAN_MOVE, _MOST_SINGLE_MOVE = 0.5, 3
"""How far suspect values may move the scores, in training SDs: on average, and for any one subject."""


class _Suspects(NamedTuple):
    """The values that are impossible for one model, or in a column that is shifted as a whole."""

    moves_by_row: np.ndarray
    moves_by_column: np.ndarray
    """How far they move the scores."""
    gross: set[str]
    """The shifted columns in which most values are impossible, as after a factor of 1,000."""


def check_units(models: Models, designs: Mapping[str, Design], origin: Origin, extrapolate: bool) -> Account:
    """`designs` has each model's own columns. A shifted feature that does not stop it gets a caution."""
    shifted = {name: model.ranges.shifted(designs[name].values) for name, model in models.items()}
    for name, design in () if extrapolate else _to_judge(models, designs, shifted):
        models[name].ranges.refuse_other_units(design, origin, f"the training data of {name}")
    # One small centre's range is narrow, so a feature must be far from most of the training data.
    shares: dict[str, float] = {}
    for (name, model), share in zip(models.items(), shares_of(models), strict=True):
        for j in np.flatnonzero(shifted[name]):
            shares[model.columns[j]] = shares.get(model.columns[j], 0) + share
    far = [column for column, share in shares.items() if share >= 0.5]
    caution = f"Most values of {listing(far, 4)} lie far outside the training data. Check their units."
    return Account(cautions=(caution,) if far else ())


def _to_judge(
    models: Models, designs: Mapping[str, Design], shifted: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, Design]]:
    """The models' names, each with the new values that must be checked for other units.

    With few features that is all of them. With many, it is only a feature that moves the scores or is far
    out.
    """
    if max(len(model.columns) for model in models.values()) <= _FEW_FEATURES:
        yield from designs.items()
        return
    suspects = {name: _suspects(model, designs[name].values, shifted[name]) for name, model in models.items()}
    moves = shares_of(models) @ [each.moves_by_row for each in suspects.values()]
    name = max(suspects, key=lambda name: suspects[name].moves_by_column.max())
    if moves.mean() > _MOST_MEAN_MOVE or moves.max() > _MOST_SINGLE_MOVE:
        yield name, _only(designs[name], models[name].columns[suspects[name].moves_by_column.argmax()])
    if gross := set.intersection(*(each.gross for each in suspects.values())):
        yield name, _only(designs[name], min(gross))


def _suspects(model: SiteModel, values: np.ndarray, shifted: np.ndarray) -> _Suspects:
    slopes = np.abs(model.slopes(model.sds)) / model.score_sd
    by_row, (by_column, impossible) = np.empty(len(values)), np.zeros((2, len(slopes)))
    for rows in row_blocks(values):
        is_impossible = model.ranges.impossible(values[rows])
        moves = np.nan_to_num(np.abs(values[rows] - model.means)) * slopes * (is_impossible | shifted)
        by_row[rows] = moves.sum(axis=1)
        by_column += moves.sum(axis=0)
        impossible += is_impossible.sum(axis=0)
    gross = np.flatnonzero(shifted & (impossible > len(values) / 2))
    return _Suspects(by_row, by_column, {model.columns[j] for j in gross})


def _only(design: Design, column: str) -> Design:
    """With every other column missing."""
    return Design(np.where(np.array(design.column_names) == column, design.values, np.nan), design.variables)
