"""Cross-validation: dealing rows into folds, and predicting each fold from the others."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, TypeVar

import numpy as np

Answer = TypeVar("Answer")
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or for threads `partial(parallel_map, jobs=jobs, work=work)`."""


def deal_folds(
    strata: np.ndarray, folds: int, rng: np.random.Generator, units: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold. Each stratum, such as an arm or a class, is spread evenly over the folds.

    The rows of a unit, such as a subject or a cluster, share a fold, and it is then the units that are spread
    evenly. With fewer units than folds, the last folds are empty. What the strata and the units are called
    makes no difference.
    """
    stratum = _by_first_appearance(strata)
    if units is not None:
        unit = _by_first_appearance(units)
        # A unit with rows of several strata, such as a subject with a lesion of each class, is its own kind.
        count = stratum.max(initial=0) + 1
        first, last = np.full(unit.max(initial=-1) + 1, count), np.zeros(unit.max(initial=-1) + 1, np.intp)
        np.minimum.at(first, unit, stratum)
        np.maximum.at(last, unit, stratum)
        return _dealt(first * count + last, folds, rng)[unit]
    return _dealt(stratum, folds, rng)


def each_fold(
    fold: np.ndarray, function: Callable[[np.ndarray, np.ndarray], Answer], mapper: Mapper = map
) -> list[Answer]:
    """`function(training rows, held-out rows)` for each value of `fold`, in rising order.

    With the rows' sites as `fold`, it holds out each site.
    """

    def hold_out(k: int) -> Answer:
        return function(np.flatnonzero(fold != k), np.flatnonzero(fold == k))

    return list(mapper(hold_out, np.unique(fold).tolist()))


def out_of_fold(
    fold: np.ndarray, predict: Callable[[np.ndarray, np.ndarray], np.ndarray], mapper: Mapper = map
) -> np.ndarray:
    """Each row's prediction by a model that has not seen it.

    `predict(training rows, held-out rows)` returns a value, or a row of values, for each held-out row.
    """
    by_fold = np.concatenate(each_fold(fold, predict, mapper))
    predictions = np.empty_like(by_fold)
    predictions[np.argsort(fold, kind="stable")] = by_fold
    return predictions


def _by_first_appearance(labels: np.ndarray) -> np.ndarray:
    _, first_seen, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_seen))[codes]


def _dealt(stratum: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(len(stratum))
    order = order[np.argsort(stratum[order], kind="stable")]
    fold = np.empty(len(stratum), np.int64)
    fold[order] = np.arange(len(stratum)) % folds
    return fold
