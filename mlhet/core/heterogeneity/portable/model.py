"""A linear model that can leave the site that trained it. It holds summaries, and no subject's row."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.data.names import same_name
from mlhet.core.data.ranges import Ranges
from mlhet.core.data.sketch import Sketch
from mlhet.core.result import Estimate

FEWEST_OF_A_CLASS = 10
"""The summaries of fewer subjects say little, and come close to giving them away."""
KINDS = {"lda": "linear discriminant", "logistic": "logistic regression", "svm": "linear SVM"}

_SKETCHED_COLUMNS = 20
_BLOCK_CELLS = 500_000


class TrainingSite(NamedTuple):
    name: str
    n_positive: int
    n_negative: int


class ModelTest(NamedTuple):
    """How the model did on subjects that it had not seen: at each site in turn, or cross-validated at one."""

    auc: Estimate
    control_score: float
    """A control's mean score, with which a new site's controls are compared."""
    new_site_range: Estimate = Estimate(math.nan)
    """The prediction interval for the AUC at a new site. It needs three sites."""
    local_controls_gain: Estimate = Estimate(math.nan)
    """The gain in balanced accuracy when a site's own controls were used to move the threshold."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SiteModel:
    """A score is Σ weight·(x − mean)/SD + intercept, to which a missing value adds nothing."""

    kind: str
    """One of `KINDS`."""
    label: str
    positive: str
    negative: str
    site_column: str
    sites: tuple[TrainingSite, ...]
    variables: tuple[Variable, ...]
    left_out: tuple[str, ...]
    """Columns that were offered as features and could not be used, such as constant ones."""
    had_gaps: bool
    """Whether values were missing in training, so that `held_out` allows for imputing them."""
    means: np.ndarray
    sds: np.ndarray
    weights: np.ndarray
    """These three have an entry for each of `columns`. A constant column has an SD and a weight of 0."""
    intercept: float
    threshold: float
    """A score above it is a case."""
    prior_log_odds: float
    """Add this to a score to get the log odds of a case. NaN for an SVM."""
    harmonise: bool
    """Whether each site is standardised by its own means and SDs, in place of `means` and `sds`."""
    score_sd: float
    """The SD of the training subjects' scores."""
    held_out: ModelTest
    ranges: Ranges
    sketch: Sketch

    @cached_property
    def _layout(self) -> Design:
        return Design(np.empty((0, len(self.weights))), self.variables)

    @property
    def features(self) -> tuple[str, ...]:
        return self._layout.names

    @property
    def columns(self) -> tuple[str, ...]:
        """One for a number, and one for each category but the first."""
        return self._layout.column_names

    @property
    def sizes(self) -> tuple[int, int]:
        return sum(site.n_positive for site in self.sites), sum(site.n_negative for site in self.sites)

    @property
    def information(self) -> float:
        """Its weight in an average of models: n₊n₋/n, summed over its sites."""
        return sum(cases * controls / max(cases + controls, 1) for _, cases, controls in self.sites)

    def own(self, design: Design) -> Design:
        """This model's columns, from a design for several models. A category that it does not know is
        missing.
        """
        if design.variables == self.variables:
            return design
        position = {name: j for j, name in enumerate(design.names)}
        values = np.empty((len(design.values), len(self.weights)), order="F")
        for variable, start, stop in zip(
            self.variables, self._layout.starts, self._layout.starts[1:], strict=False
        ):
            j = position[variable.name]
            block = design.values[:, design.starts[j] : design.starts[j + 1]]
            values[:, start:stop] = _recoded(block, design.variables[j], variable)
        return Design(values, self.variables)

    def slopes(self, sds: np.ndarray) -> np.ndarray:
        """The weights for one unit of each column."""
        return np.divide(self.weights, sds, out=np.zeros(len(sds)), where=sds > 0)

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Of rows by `columns`, which with `harmonise` must be all of one site."""
        means, sds = spread_of(values) if self.harmonise else (self.means, self.sds)
        slopes, scores = self.slopes(sds), np.empty(len(values))
        for rows in row_blocks(values):
            centred = values[rows] - means
            centred[np.isnan(centred)] = 0
            scores[rows] = centred @ slopes
        return (scores + self.intercept).round(10)  # rounding errors must not rank subjects who are alike

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        """Where cases are as common as in training. An SVM gives none."""
        if math.isnan(self.prior_log_odds):
            return None
        return 1 / (1 + np.exp(np.minimum(-scores - self.prior_log_odds, 700)))

    def __repr__(self) -> str:
        return f"<{KINDS[self.kind]} for {self.label}, on {len(self.features):,} features>"


def row_blocks(values: np.ndarray) -> list[slice]:
    """Parts that are small enough for a copy to cost no memory to speak of."""
    step = _BLOCK_CELLS // values.shape[1] + 1
    return [slice(first, first + step) for first in range(0, len(values), step)]


def spread_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and SD over its known values. One that is constant or empty has an SD of 0."""
    means, sds = np.zeros((2, values.shape[1]))
    step = _BLOCK_CELLS // max(len(values), 1) + 1
    for part in (slice(first, first + step) for first in range(0, len(means), step)):
        is_known = ~np.isnan(values[:, part])
        counts = np.maximum(is_known.sum(axis=0), 1)
        means[part] = values[:, part].sum(axis=0, where=is_known) / counts
        sds[part] = np.sqrt(((values[:, part] - means[part]) ** 2).sum(axis=0, where=is_known) / counts)
    return means, np.where(sds > 1e-11 * np.abs(means), sds, 0)


def sketched(values: np.ndarray, ranges: Ranges) -> np.ndarray:
    """The columns by which the training subjects are known again. Saved models depend on this choice."""
    return values[:, np.argsort(ranges.is_binary, kind="stable")[:_SKETCHED_COLUMNS]]


def _recoded(block: np.ndarray, known_as: Variable, wanted: Variable) -> np.ndarray:
    """A category's indicators, for another list of its levels."""
    if known_as.levels is None or wanted.levels is None:
        return block
    indicators = np.eye(len(wanted.column_names) + 1)[:, 1:]
    indicators = np.vstack([indicators, np.full(indicators.shape[1], np.nan)])
    positions = [same_name(level, wanted.levels) for level in known_as.levels]
    rows = np.array([-1 if at is None else at for at in (*positions, None)])
    level = np.nan_to_num(block @ np.arange(1, block.shape[1] + 1), nan=-1).astype(int)
    return indicators[rows[level]]
