"""Figures for print: a report's charts as the lettered panels of one figure, or one by one."""

import io
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path
from string import ascii_lowercase
from types import ModuleType

from mlhet.core.errors import InputError, require_extra
from mlhet.version import __version__
from mlhet.views.formats import FIGURE_SUFFIXES
from mlhet.views.formats.figure import curves, forest, heat_map, histogram
from mlhet.views.formats.figure.style import PANEL_INCHES, STYLE, label
from mlhet.views.report import Chart, Curves, Forest, HeatMap, Histogram, Report

_KINDS: dict[type, ModuleType] = {Curves: curves, Histogram: histogram, Forest: forest, HeatMap: heat_map}
"""Each module has `inches(chart)`, the width and height that it needs, and `draw(chart, panel)`."""

_MOST_PIXELS = 16_000
_MISSING_LETTER = "Glyph .* missing"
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


def inches(chart: Chart) -> tuple[float, float]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_LETTER)
        return _KINDS[type(chart)].inches(chart)


def picture(charts: Sequence[Chart], format: str, titled: bool = True) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    letters = map(_letter, range(len(charts)))
    drawn = io.BytesIO()
    with _style_lock, matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", _MISSING_LETTER)
        rows = _rows(charts)
        heights = [max(inches(chart)[1] for chart in row) for row in rows]
        width = max(sum(inches(chart)[0] for chart in row) for row in rows)
        figure = Figure(figsize=(width, sum(heights)), layout="constrained")
        bands = figure.subfigures(len(rows), 1, height_ratios=heights, squeeze=False)
        for row, band in zip(rows, bands.flat, strict=True):
            across = 1 if _is_wide(row[0]) or len(charts) == 1 else 2
            for chart, panel in zip(row, band.subfigures(1, across, squeeze=False).flat, strict=False):
                title = (f"({next(letters)})  " if len(charts) > 1 else "") + chart.title
                if titled:
                    title = label(title, int(13 * width / across))
                    panel.suptitle(title, x=0.005 * across, ha="left", size=8, weight="bold")
                _KINDS[type(chart)].draw(chart, panel)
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
