"""The linear SVMs that the heterogeneity studies train on a sample and on its parts."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from mlhet.core.data.options import Option
from mlhet.core.errors import InputError
from mlhet.core.studies.parameters import Parameters
from mlhet.core.work import Work

if TYPE_CHECKING:
    import numpy as np

MAX_SUBJECTS = 10_000
MAX_VALUES = 50_000_000

_MOST_KEPT_SUBJECTS = 2_000
_thread = threading.local()

SvmCost = Annotated[
    float | None,
    Option(
        "SVM cost C",
        "The SVMs' C.",
        low=1e-9,
        high=1e6,
        unset="1 / the sum of the pooled feature variances",
        rare=True,
    ),
]


def check_size(subjects: int, features: int, svm: bool = True) -> None:
    """Each worker holds a sample, and for an SVM its Gram matrix."""
    if svm and subjects > MAX_SUBJECTS:
        raise InputError(
            f"That is {subjects:,} subjects a replicate; the limit is {MAX_SUBJECTS:,}. Lower --per-class.",
            "--per-class",
        )
    if subjects * features > MAX_VALUES:
        raise InputError(
            f"That is {subjects * features:,} feature values in a replicate; the limit is {MAX_VALUES:,}. "
            "Lower --features or --per-class.",
            "--features",
        )


def load_solver(parameters: Parameters) -> None:
    import numpy as np

    svm_weights(np.eye(2), np.array([1.0, -1.0]), [np.arange(2)], None, Work())


def svm_weights(
    x: "np.ndarray", labels: "np.ndarray", samples: Sequence["np.ndarray"], cost: float | None, work: Work
) -> tuple["np.ndarray", float]:
    """A row of weights for each index set in `samples`, and the C that they share.

    C defaults to 1 / Σ(feature variances) of all of `x`, under which the features' units make no difference.
    """
    import numpy as np

    from mlhet.core.svm.smo import smo_in_slices

    gram = np.matmul(x, x.T, out=_room_for_gram(len(x)))
    if cost is None:
        cost = 1 / float(gram.trace() / len(x) - np.sum(x.mean(axis=0) ** 2))
    coefficients = np.zeros((len(samples), len(x)))
    for model, rows in enumerate(samples):
        n = len(rows)
        solution = smo_in_slices(gram, rows, labels[rows], np.full(n, cost, float), np.zeros(n), work)
        if not solution.converged:
            raise InputError(f"An SVM did not converge in {solution.steps:,} steps. Lower --cost.", "--cost")
        coefficients[model, rows] = solution.coefficients
    return coefficients @ x, cost


def _room_for_gram(n: int) -> "np.ndarray":
    """Each thread uses one matrix again and again. Fresh memory would take a fifth of a small replicate."""
    import numpy as np

    if n > _MOST_KEPT_SUBJECTS:
        return np.empty((n, n))
    if len(getattr(_thread, "gram", ())) != n:
        _thread.gram = np.empty((n, n))
    return _thread.gram
