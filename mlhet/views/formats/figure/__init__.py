"""Figures for print: a report's charts as the lettered panels of one figure, or one by one."""

import io
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase

from mlhet.core.errors import InputError, require_extra
from mlhet.version import __version__
from mlhet.views.formats import FIGURE_SUFFIXES
from mlhet.views.formats.figure.charts import PANEL_INCHES, draw, inches
from mlhet.views.report import Chart, Report

_STYLE = {
    "text.parse_math": False,  # a name with dollar signs is no formula
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
}
_MOST_PIXELS = 16_000
_style_lock = threading.Lock()
"""matplotlib's style is global."""


def check_figure(path: Path) -> None:
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(f"A figure's name must end in .png, .svg or .pdf, unlike {path.name}.", "--plot")
    require_extra("matplotlib", "plot", "A figure")


def charts_of(report: Report) -> list[Chart]:
    """Each once, though two sections may show it."""
    charts = (block for block in report.blocks() if isinstance(block, Chart))
    return list({(type(chart), chart.title or id(chart)): chart for chart in charts}.values())


def figure_files(report: Report, path: Path, panels: bool = False) -> dict[Path, bytes]:
    """What to write where. Separate panels are named by their letters: roc-a.png, roc-b.png."""
    check_figure(path)
    charts, format = charts_of(report), path.suffix[1:].lower()
    if not charts:
        raise InputError("This result has no picture to draw.", "--plot")
    if not panels:
        return {path: picture(charts, format)}
    return {
        path.with_stem(f"{path.stem}-{_letter(at)}"): picture([chart], format)
        for at, chart in enumerate(charts)
    }


def picture(charts: Sequence[Chart], format: str) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    rows = _rows(charts)
    heights = [max(inches(chart)[1] for chart in row) for row in rows]
    width = max(sum(inches(chart)[0] for chart in row) for row in rows)
    letters = map(_letter, range(len(charts)))
    drawn = io.BytesIO()
    with _style_lock, matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, sum(heights)), layout="constrained")
        bands = figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False)
        for row, band in zip(rows, bands.flat, strict=True):
            across = 1 if _is_wide(row[0]) or len(charts) == 1 else int(width // PANEL_INCHES)
            for chart, panel in zip(row, band.subfigures(1, across, squeeze=False).flat, strict=False):
                draw(chart, panel, f"({next(letters)})  " if len(charts) > 1 else "")
        # By this mark mlhet knows a figure as its own, which a later one may replace.
        maker = {"Software" if format == "png" else "Creator": f"mlhet {__version__}"}
        figure.savefig(drawn, format=format, metadata=maker, dpi=min(300, _MOST_PIXELS / sum(heights)))
    return drawn.getvalue()


def _is_wide(chart: Chart) -> bool:
    return inches(chart)[0] > PANEL_INCHES


def _rows(charts: Sequence[Chart]) -> list[list[Chart]]:
    """Two panels side by side, but a wide one alone."""
    rows: list[list[Chart]] = []
    for chart in charts:
        if rows and len(rows[-1]) == 1 and not _is_wide(rows[-1][0]) and not _is_wide(chart):
            rows[-1].append(chart)
        else:
            rows.append([chart])
    return rows


def _letter(place: int) -> str:
    """a to z, then aa, ab and so on."""
    rounds, last = divmod(place, len(ascii_lowercase))
    return (_letter(rounds - 1) if rounds else "") + ascii_lowercase[last]
