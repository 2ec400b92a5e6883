"""A report: what to show of a result, apart from how it is shown.

Every string in a report is plain text. The formats do the escaping, so a view never does.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from mlhet.core.errors import Wording, worded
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


@dataclass(frozen=True)
class ReportTable:
    """An `Estimate` is shown as `value [low, high]`; None is blank and NaN is `n/a`."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    digits: int = 3
    opens: "Callable[[int, int], Section | None] | None" = None
    """What Enter on a cell shows in the app, given its row and column. Most tables go by the row alone."""
    most_printed: int | None = None
    """A page shows only the first so many rows of a long table. The app has them all."""

    def is_text(self, column: int) -> bool:
        return all(isinstance(row[column], str | None) for row in self.rows)

    def printed(self) -> "ReportTable":
        """Cut to `most_printed` rows, which the title then says."""
        if self.most_printed is None or len(self.rows) <= self.most_printed:
            return self
        title = f"{self.title} (the first {self.most_printed:,} of {len(self.rows):,})".lstrip()
        return replace(self, title=title, rows=self.rows[: self.most_printed])


@dataclass(frozen=True)
class Series:
    name: str
    """For the legend; an empty name is left out of it."""
    x: Numbers
    y: Numbers
    style: Literal["line", "steps", "points", "reference"] = "line"
    """Steps hold each y until the next x, as a survival curve does."""
    band: tuple[Numbers, Numbers] | None = None
    """Lower and upper limits at each x."""
    belongs_to: int | None = None
    """The position of the series whose colour it takes, as a threshold's dot takes its curve's."""

    @property
    def is_curve(self) -> bool:
        return self.style in ("line", "steps")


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
    under_axis: Sequence[tuple[str, Mapping[float, int]]] = ()
    """Named rows of counts at some values of x, such as each arm's numbers at risk."""
    spread: tuple[Numbers, Numbers] | None = None
    """The edges and counts of a histogram of x, drawn low along the axis."""

    def colour_ranks(self) -> list[int]:
        """Each series' place in a palette: curves first, then points, so that no two look alike by chance."""
        own = [
            at for at, each in enumerate(self.series) if each.belongs_to is None and each.style != "reference"
        ]
        own.sort(key=lambda at: not self.series[at].is_curve)
        owners = (at if each.belongs_to is None else each.belongs_to for at, each in enumerate(self.series))
        return [own.index(owner) if owner in own else 0 for owner in owners]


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
    details: Mapping[str, Sequence[Cell]] = field(default_factory=dict)
    """Further columns by their headings, such as "n", with a cell for each of `rows`."""
    weights: Sequence[float] = ()
    """Each row's share of the pooled estimate, which is printed and sizes its mark."""
    footnote: str = ""
    """A line below, such as I² and the test of homogeneity."""
    opens: "Callable[[int], Section | None] | None" = None
    """What Enter on one of `rows` shows in the app."""

    @property
    def digits(self) -> int:
        """Decimals that give the narrowest interval three figures, so that days do not get thousandths."""
        widths = (estimate.high - estimate.low for _, estimate in (*self.rows, *self.summaries))
        narrowest = min((width for width in widths if 0 < width < math.inf), default=0.1)
        return min(max(2 - math.floor(math.log10(narrowest)), 0), 3)

    def as_table(self) -> ReportTable:
        """The name first and the estimate last, with the details and the weight between."""
        columns = dict(self.details)
        if len(self.weights):
            total = sum(weight for weight in self.weights if weight > 0) or 1
            columns["Weight"] = [f"{weight / total:.1%}" if weight > 0 else None for weight in self.weights]
        rows = [
            [name, *(cells[at] if at < len(self.rows) else None for cells in columns.values()), estimate]
            for at, (name, estimate) in enumerate([*self.rows, *self.summaries])
        ]
        return ReportTable(self.title, ["", *columns, self.x_label], rows, self.digits)


@dataclass(frozen=True)
class HeatMap:
    title: str
    row_label: str
    column_label: str
    rows: Sequence[str]
    columns: Sequence[str]
    values: "np.ndarray"
    limits: tuple[float, float]
    """The colours diverge from the middle of these, which should be chance or no effect."""

    def as_table(self) -> ReportTable:
        rows = [[name, *values] for name, values in zip(self.rows, self.values.tolist(), strict=True)]
        return ReportTable(self.title, [f"{self.row_label} / {self.column_label}", *self.columns], rows)


Chart: TypeAlias = Curves | Histogram | Forest | HeatMap
Block: TypeAlias = Paragraph | ReportTable | Chart


@dataclass(frozen=True)
class Section:
    """A part of a report: a heading in the terminal, and a tab in the app.

    Its blocks should fit an 80x24 screen, long tables aside. They are built only when first asked for.
    """

    name: str
    build: Callable[[], Iterable[Block]]

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(self.build())


@dataclass(frozen=True, kw_only=True)
class Report:
    understood: str
    """One line above the result: the columns, groups and settings that were used."""
    verdict: str
    """The answer in plain words. It must be true for someone who reads nothing else."""
    cautions: Sequence[str] = ()
    """What changes how a number should be read. Every format puts them directly under the verdict."""
    sections: Sequence[Section] = ()
    """The first has the main picture. `--plot` draws the charts of all."""
    notes: Sequence[str] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    """The JSON keys. Estimates, other dataclasses and NumPy values may be among the values."""
    records: Callable[[], Iterable[Mapping[str, Cell]]] = tuple
    """The rows of the CSV, at full precision. An estimate `x` becomes `x`, `x_low` and `x_high`."""
    methods: str = ""
    """What was done, as a paragraph that can go into a paper. It cites as in "(DeLong et al. 1988)"."""
    glossary: Mapping[str, str] = field(default_factory=dict)
    """A sentence for each term that heads a row or a column. The app shows it for what is highlighted."""

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    def worded(self, wording: Wording) -> "Report":
        """With the options that its sentences mention named as one front end names them."""

        def block_worded(block: Block) -> Block:
            return Paragraph(worded(block.text, wording)) if isinstance(block, Paragraph) else block

        def section_worded(section: Section) -> Section:
            return Section(section.name, lambda: map(block_worded, section.blocks))

        return replace(
            self,
            understood=worded(self.understood, wording),
            verdict=worded(self.verdict, wording),
            cautions=[worded(caution, wording) for caution in self.cautions],
            sections=[section_worded(section) for section in self.sections],
            notes=[worded(note, wording) for note in self.notes],
            glossary={term: worded(text, wording) for term, text in self.glossary.items()},
        )


class Entry(NamedTuple):
    """A report as it is handed over: under a title, and with the command line that made it."""

    title: str
    command: str
    report: Report
