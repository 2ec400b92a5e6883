"""The user's own scikit-learn classifier."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from mlhet.core.data.design import Design
from mlhet.core.data.names import name_of, same_name
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import UnfittableError

Inputs = Callable[[np.ndarray, np.ndarray], Any]
"""From a matrix and some of its rows, what the estimator is handed."""

_SURE = 6.0
"""Log odds. Beyond it scores are squeezed, so that one probability of 0 does not set a class's mean."""


@dataclass(frozen=True, eq=False)
class Prepared:
    """The estimator, and what each thread needs to use it as the caller's own thread would."""

    estimator: Any
    config: dict[str, Any]
    thread_pools: Any
    takes_sites: bool
    """Whether it splits its training rows by groups, as a search with `LeaveOneGroupOut` does."""
    cases_first: bool
    """True of a frozen model whose first class is the positive one. Others are fitted on 0 and 1."""

    @classmethod
    def of(cls, estimator: Any, positive: str, negative: str, seed: int) -> "Prepared":
        from sklearn import clone, get_config
        from sklearn.utils.metadata_routing import get_routing_for_object
        from threadpoolctl import ThreadpoolController

        estimator = clone(estimator)
        parts = [estimator, *estimator.get_params().values()]
        for part in parts:
            is_unseeded = getattr(part, "random_state", 0) is None and not isinstance(part, type)
            if is_unseeded and not _is_frozen(part):
                part.random_state = seed % 2**32
        splitters = (part for part in parts if hasattr(part, "get_n_splits"))
        takes_sites = any(get_routing_for_object(each).consumes("split", ["groups"]) for each in splitters)
        config = get_config() | ({"enable_metadata_routing": True} if takes_sites else {})
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        cases_first = _is_frozen(last) and _position_of_cases(last.classes_, positive, negative) == 0
        return cls(estimator, config, ThreadpoolController(), takes_sites, cases_first)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """scikit-learn's settings and OpenMP's limit belong to a thread, so each worker sets them anew."""
        from sklearn import config_context

        try:
            with config_context(**self.config), self.thread_pools.limit(limits=1, user_api="openmp"):
                yield
        except (ValueError, TypeError, KeyError) as error:
            cause = " ".join(str(error).split())[:300].rstrip(".")
            raise UnfittableError(
                f"The estimator failed: {cause}. It gets the features as they are, so a pipeline must encode "
                "any text and impute any missing values (a code such as -999 comes as NaN); "
                "or choose other --features.",
                "--estimator",
            ) from error


@dataclass(frozen=True, eq=False)
class ScikitScorer:
    fitted: Any
    prepared: Prepared
    inputs: Inputs
    weights = None

    def scores(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The decision function where there is one, as in scikit-learn's own AUC, and else the log odds."""
        if not hasattr(self.fitted, "decision_function"):
            return finite_log_odds(self.probabilities(values, rows))
        with self.prepared.in_use():
            scores = np.ravel(self.fitted.decision_function(self.inputs(values, rows)))
        return -scores if self.prepared.cases_first else scores

    def probabilities(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if not hasattr(self.fitted, "predict_proba"):
            return np.full(len(rows), np.nan)
        with self.prepared.in_use():
            by_class = np.asarray(self.fitted.predict_proba(self.inputs(values, rows)), dtype=float)
        return by_class[:, 0 if self.prepared.cases_first else 1]


class EstimatorLearner:
    """A clone for each fit, on rows in the table's order and without weights, as in scikit-learn."""

    takes_any_site = True

    def __init__(
        self, subjects: SiteSubjects, values: np.ndarray, prepared: Prepared, inputs: Inputs
    ) -> None:
        self.values, self._subjects, self._prepared, self._inputs = values, subjects, prepared, inputs

    def fit(self, rows: np.ndarray, *, roughly: bool = False) -> ScikitScorer:
        from sklearn import clone

        rows = rows[np.argsort(self._subjects.rows[rows])]
        groups = {"groups": self._subjects.site[rows]} if self._prepared.takes_sites else {}
        with self._prepared.in_use():
            fitted = clone(self._prepared.estimator)
            fitted.fit(self._inputs(self.values, rows), self._subjects.is_case[rows].astype(int), **groups)
        return ScikitScorer(fitted, self._prepared, self._inputs)


def _is_frozen(part: Any) -> bool:
    """A clone has forgotten its fit, unless it is frozen."""
    return hasattr(part, "classes_")


def _position_of_cases(classes: np.ndarray, positive: str, negative: str) -> int:
    """Among a frozen model's classes, which are the table's own labels or else 0 and 1."""
    names = [name_of(each) for each in classes.tolist()]
    if len(names) == 2:
        if (position := same_name(positive, names)) is not None and same_name(negative, names) is not None:
            return position
        if classes.tolist() == [0, 1]:
            return 1
    raise InputError(
        f"The frozen estimator's classes are {listing(names)}, but the labels are {positive} and {negative}.",
        "--estimator",
    )


def check_estimator(estimator: object) -> None:
    scores = any(hasattr(estimator, method) for method in ("decision_function", "predict_proba"))
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and scores):
        raise InputError(
            "--estimator must be a scikit-learn classifier or pipeline that has decision_function or "
            "predict_proba, such as LogisticRegression().",
            "--estimator",
        )


def inputs_like(data: Any, design: Design, source_rows: np.ndarray) -> Inputs:
    """An array for an array, and for named columns a pandas frame, in which categories stay as they were."""
    if not (hasattr(data, "columns") or isinstance(data, Mapping)):
        return _plain_rows
    import pandas as pd

    own = {str(name): name for name in getattr(data, "column_names", getattr(data, "columns", data))}

    def original(name: str) -> Any:
        column = data[own[name]]
        return (column if isinstance(column, pd.Series) else pd.Series(np.asarray(column))).iloc[source_rows]

    categories = {
        variable.name: column.array
        for variable in design.variables
        if (column := original(variable.name)).dtype == "category" or variable.levels is not None
    }

    def frame(values: np.ndarray, rows: np.ndarray) -> Any:
        table = pd.DataFrame(values[np.ix_(rows, design.starts[:-1])], columns=list(design.names))
        for name, column in categories.items():
            # A covariate that is blanked in the matrix is one category throughout.
            is_blanked = not values[:, design.columns([design.names.index(name)])].any()
            table[name] = column[np.zeros_like(rows) if is_blanked else rows]
        return table

    # A pipeline may choose its columns by type, so whole numbers and truth values stay what they were.
    types = {
        name: dtype
        for name, has_gaps in zip(design.names, map(np.any, design.missing().T), strict=True)
        if not has_gaps and (dtype := original(name).dtype).kind in "iub"
    }
    if not types:
        return frame
    given = frame(design.values, np.arange(len(design.values))).astype(types).copy()
    return lambda values, rows: given.iloc[rows] if values is design.values else frame(values, rows)


def finite_log_odds(probabilities: np.ndarray) -> np.ndarray:
    log_odds = np.clip(logit(probabilities), -800, 800)
    near = np.clip(log_odds, -_SURE, _SURE)
    return near + np.arcsinh(log_odds - near) / 10


def _plain_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return values[rows]
