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
from mlhet.views.grouping import FEWEST_IN_A_MARK, along_curve, group_means, wider_bins

if TYPE_CHECKING:
    import numpy as np

Numbers: TypeAlias = "Sequence[float] | np.ndarray"


class PValue(float):
    """A cell that keeps its significant digits when it is small."""


Cell: TypeAlias = str | int | float | Estimate | None


class StandsFor(NamedTuple):
    """What a row stands for, so that the app can leave it out or keep only it.

    A column of the table, such as a feature; or, with a level, the subjects who have it, such as a site.
    """

    column: str
    level: str | None = None


@dataclass(frozen=True, kw_only=True)
class _Block:
    is_detail: bool = False
    """More than most readers need. The app, the HTML page and figures have it; text and Markdown do not."""

    def in_words(self) -> "Sequence[Paragraph | ReportTable]":
        """For formats that have no pictures."""
        return ()


@dataclass(frozen=True, kw_only=True)
class _Captioned(_Block):
    caption: str = ""
    """Sentences that follow the title on the HTML page, and let the figure or table stand alone."""


@dataclass(frozen=True)
class Paragraph(_Block):
    text: str

    def in_words(self) -> "Sequence[Paragraph | ReportTable]":
        return [self]


@dataclass(frozen=True)
class ReportTable(_Captioned):
    """An `Estimate` is shown as `value [low, high]`; None is blank and NaN is `n/a`."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    digits: int = 3
    opens: "Callable[[int, int], Section | None] | None" = None
    """What Enter on a cell shows in the app, given its row and column. Most tables go by the row alone."""
    most_printed: int | None = None
    """A page shows only the first so many rows of a long table. The app has them all."""
    stands_for: Sequence[StandsFor | None] = ()
    """One for each of `rows`, or none at all."""

    def is_text(self, column: int) -> bool:
        return all(isinstance(row[column], str | None) for row in self.rows)

    def printed(self) -> "ReportTable":
        """Cut to `most_printed` rows, which the title then says."""
        if self.most_printed is None or len(self.rows) <= self.most_printed:
            return self
        title = f"{self.title} (the first {self.most_printed:,} of {len(self.rows):,})".lstrip()
        return replace(self, title=title, rows=self.rows[: self.most_printed])

    def in_words(self) -> "Sequence[Paragraph | ReportTable]":
        return [self.printed()]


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
    subjects: int | None = None
    """How many subjects make it, if each is a point or a step, as in a scatter or a ROC curve.

    For a survival curve that is the number of events. `Curves` then keeps only `grouped()`.
    """
    counts: "Numbers | None" = None
    """For points that stand for groups of subjects: how many are in each, which sizes its mark."""

    @property
    def is_curve(self) -> bool:
        return self.style in ("line", "steps")

    def grouped(self) -> "Series":
        """With at most one point for every few subjects."""
        if self.subjects is None or self.counts is not None:
            return self
        import numpy as np

        columns = np.array([self.x, self.y, *(self.band or ())], float)
        if self.style == "points":
            (x, y), counts = group_means(columns[:2])
            return replace(self, x=x, y=y, band=None, counts=counts)
        # An even number, so that a perfect ROC curve keeps its corner.
        pieces = max(self.subjects // (2 * FEWEST_IN_A_MARK), 1) * 2
        if len(self.x) <= pieces + 1:
            return self
        if self.style == "steps":
            corners = columns.repeat(2, axis=1)
            columns = np.vstack([corners[:1, 1:], corners[1:, :-1]])
        x, y, *band = along_curve(columns, pieces)
        return replace(self, x=x, y=y, band=(band[0], band[1]) if band else None, style="line")


@dataclass(frozen=True)
class Curves(_Captioned):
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
    band_name: str = "95% confidence interval"
    """What the series' bands are, for the legend."""
    y_levels: Sequence[str] = ()
    """Where y is a category, the names of 0, 1 and so on."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "series", [each.grouped() for each in self.series])
        if self.spread:
            import numpy as np

            object.__setattr__(self, "spread", wider_bins(*map(np.asarray, self.spread)))

    def style_ranks(self) -> list[int]:
        """Each series' place among those of its style, which chooses a marker or a reference's dashes."""
        ranks: list[int] = []
        for at, each in enumerate(self.series):
            owner = at if each.belongs_to is None else each.belongs_to
            before = self.series[: owner if self.series[owner].style == each.style else at]
            ranks.append(sum(other.style == each.style and other.belongs_to is None for other in before))
        return ranks

    def colour_ranks(self) -> list[int]:
        """Each series' place in a palette: curves first, then points, so that no two look alike by chance."""
        own = [
            at for at, each in enumerate(self.series) if each.belongs_to is None and each.style != "reference"
        ]
        own.sort(key=lambda at: not self.series[at].is_curve)
        owners = (at if each.belongs_to is None else each.belongs_to for at, each in enumerate(self.series))
        return [own.index(owner) if owner in own else 0 for owner in owners]


@dataclass(frozen=True)
class Histogram(_Captioned):
    """Groups on common, equally wide bins, with named positions marked."""

    title: str
    x_label: str
    edges: Numbers
    groups: Sequence[tuple[str, Numbers]]
    """Each group's name and its count in each bin."""
    marks: Sequence[tuple[str, float]] = ()


@dataclass(frozen=True)
class Forest(_Captioned):
    title: str
    x_label: str
    rows: Sequence[tuple[str, Estimate]]
    summaries: Sequence[tuple[str, Estimate]] = ()
    reference: float | None = None
    details: Mapping[str, Sequence[Cell]] = field(default_factory=dict)
    """Further columns by their headings, such as "n", with a cell for each row and perhaps each summary."""
    weights: Sequence[float] = ()
    """Each row's share of the pooled estimate, which is printed and sizes its mark."""
    footnote: str = ""
    """A line below, such as I² and the test of homogeneity."""
    opens: "Callable[[int], Section | None] | None" = None
    """What Enter on one of `rows` shows in the app."""
    after: Mapping[str, Sequence[Cell]] = field(default_factory=dict)
    """Columns like `details` that follow the estimate, such as a ratio beside each difference."""
    headings: Mapping[int, str] = field(default_factory=dict)
    """A bold heading above some rows, by position. Only figures show it, so row names must make sense
    without.
    """
    favours: tuple[str, str] | None = None
    """What the two sides of the reference mean, left and right, such as "Favours placebo"."""
    log_x: bool = False
    """Whether the axis is logarithmic, as suits ratios."""
    decimals: int | None = None
    """The decimals to show, in place of those that `digits` would choose."""
    stands_for: Sequence[StandsFor | None] = ()
    """One for each of `rows`, or none at all."""

    @property
    def digits(self) -> int:
        """Decimals that give the narrowest interval three figures, so that days do not get thousandths."""
        if self.decimals is not None:
            return self.decimals
        widths = (estimate.high - estimate.low for _, estimate in (*self.rows, *self.summaries))
        narrowest = min((width for width in widths if 0 < width < math.inf), default=0.1)
        return min(max(2 - math.floor(math.log10(narrowest)), 0), 3)

    def as_table(self) -> ReportTable:
        """The name, the details, the weight, the estimate, and then the columns of `after`."""
        columns = list(self.details.items())
        if len(self.weights):
            total = sum(weight for weight in self.weights if weight > 0) or 1
            shares = [f"{weight / total:.1%}" if weight > 0 else None for weight in self.weights]
            columns.append(("Weight", shares))
        named = [*self.rows, *self.summaries]
        columns += [(self.x_label, [estimate for _, estimate in named]), *self.after.items()]
        rows = [
            [name, *(cells[at] if at < len(cells) else None for _, cells in columns)]
            for at, (name, _) in enumerate(named)
        ]
        heads = ["", *(head for head, _ in columns)]
        return ReportTable(self.title, heads, rows, self.digits, stands_for=self.stands_for)

    def in_words(self) -> Sequence[Paragraph | ReportTable]:
        return [self.as_table(), Paragraph(self.footnote)] if self.footnote else [self.as_table()]


@dataclass(frozen=True)
class HeatMap(_Captioned):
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

    def in_words(self) -> Sequence[Paragraph | ReportTable]:
        return [self.as_table()]


Chart: TypeAlias = Curves | Histogram | Forest | HeatMap
Block: TypeAlias = Paragraph | ReportTable | Chart


@dataclass(frozen=True)
class Section:
    """A part of a report: a heading in the terminal, and a tab in the app.

    Its blocks should fit an 80x24 screen, long tables aside. They are built only when first asked for.
    """

    name: str
    build: Callable[[], Iterable[Block]]
    is_detail: bool = False
    """As for a block: text and Markdown leave it out, and say where to find it."""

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

    def brief(self) -> "Report":
        """For text and Markdown: without the details, and with a note that says where they are."""
        sections, omitted = [], []
        for section in self.sections:
            if section.is_detail:
                omitted.append(section.name)
                continue
            omitted += (getattr(block, "title", "") for block in section.blocks if block.is_detail)
            kept = [block for block in section.blocks if not block.is_detail]
            sections.append(Section(section.name, kept.copy))
        names = "; ".join(dict.fromkeys(filter(None, omitted)))
        notes = [f"The HTML page and the app also have: {names}."] if names else []
        return replace(self, sections=sections, notes=[*self.notes, *notes])

    def worded(self, wording: Wording) -> "Report":
        """With the options that its sentences mention named as one front end names them."""

        def block_worded(block: Block) -> Block:
            return replace(block, text=worded(block.text, wording)) if isinstance(block, Paragraph) else block

        def section_worded(section: Section) -> Section:
            return replace(section, build=lambda: map(block_worded, section.blocks))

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
