"""A report: what to show of a result, apart from how it is shown.

Every string in a report is plain text. The formats do the escaping, so a view never does.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from mlhet.core.result import Estimate

if TYPE_CHECKING:
    import numpy as np

Numbers: TypeAlias = "Sequence[float] | np.ndarray"


class PValue(float):
    """A cell that keeps its significant digits when it is small."""


Cell: TypeAlias = str | int | float | Estimate | None


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: bool = False
    """The answer in a plain sentence, shown with emphasis."""


@dataclass(frozen=True)
class Table:
    """An `Estimate` is shown as `value [low, high]`; None is blank and NaN is `n/a`."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    digits: int = 3

    def is_text(self, column: int) -> bool:
        return all(isinstance(row[column], str | None) for row in self.rows)


@dataclass(frozen=True)
class Series:
    name: str
    """For the legend; an empty name is left out of it."""
    x: Numbers
    y: Numbers
    style: Literal["line", "points", "reference"] = "line"
    band: tuple[Numbers, Numbers] | None = None
    """Lower and upper limits at each x."""


@dataclass(frozen=True)
class Curves:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    log_x: bool = False
    square: bool = False


@dataclass(frozen=True)
class Histogram:
    """Groups on common, equally wide bins, with named positions marked."""

    title: str
    x_label: str
    edges: Numbers
    groups: Sequence[tuple[str, Numbers]]
    """Each group's name and its count in each bin."""
    marks: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True)
class Forest:
    title: str
    x_label: str
    rows: Sequence[tuple[str, Estimate]]
    summaries: Sequence[tuple[str, Estimate]] = ()
    reference: float | None = None


@dataclass(frozen=True)
class HeatMap:
    title: str
    row_label: str
    column_label: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: "np.ndarray"
    limits: tuple[float, float]


Chart: TypeAlias = Curves | Histogram | Forest | HeatMap
Block: TypeAlias = Paragraph | Table | Chart


@dataclass(frozen=True)
class Report:
    """`blocks` and `records` are functions, so that a format pays only for what it shows."""

    understood: str
    """One line above the result: the columns, groups and settings that were used."""
    data: Mapping[str, Any]
    """The JSON keys. Estimates, other dataclasses and NumPy values may be among the values."""
    blocks: Callable[[], Iterable[Block]]
    """For the terminal, the app and Markdown. `--plot` draws the charts among them."""
    records: Callable[[], Iterable[Mapping[str, Cell]]]
    """The rows of the CSV, at full precision. An estimate `x` becomes `x`, `x_low` and `x_high`."""
    notes: Sequence[str] = field(default=())
