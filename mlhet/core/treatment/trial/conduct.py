"""How a trial was run, beyond its arms and outcome: what a report says of it, and nothing of any patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from mlhet.core.result import Estimate


class Groups(NamedTuple):
    column: str
    number: int


class Balance(NamedTuple):
    """The largest difference between two arms' means, in SDs."""

    marker: str
    before: float
    after: float
    """Weighted by the chances, in the patients who are kept."""


@dataclass(frozen=True)
class EstimatedChances:
    """What a report shows of them."""

    markers: tuple[str, ...]
    """Those in the model."""
    left_out: int
    """The patients who had next to no chance of some arm."""
    balance: tuple[Balance, ...]
    edges: tuple[float, ...]
    counts: dict[str, dict[str, tuple[int, ...]]]
    """By an arm, and then by the arm given: the patients whose chance of the first is in each bin."""

    @property
    def least_balanced(self) -> list[str]:
        """Up to three markers, in which the arms differ at least half as much as in the worst."""
        return [each.marker for each in self.balance[:3] if each.before >= self.balance[0].before / 2]


class Incidences(NamedTuple):
    """By the horizon, in one arm: Aalen and Johansen's estimates."""

    event: Estimate
    competing: Estimate
    n_competing: int


@dataclass(frozen=True, kw_only=True)
class Conduct:
    """What goes by arm is under the arms' names, which outlast a change of their codes."""

    sites: Groups | None = None
    clusters: Groups | None = None
    observational: bool = False
    estimated: EstimatedChances | None = None
    """Also in a randomised trial whose markers are plainly, if weakly, linked to the arm."""
    lost: Mapping[str, int] = field(default_factory=dict)
    """The patients without an outcome, if there are any."""
    loss_differs: bool = False
    incidences: Mapping[str, Incidences] = field(default_factory=dict)
    competing_differs: bool = False
