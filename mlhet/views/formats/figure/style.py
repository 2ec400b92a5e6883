"""What all panels share. Sizes are those of print: a panel fills one column of a journal, two its page."""

import textwrap
from collections.abc import Sequence
from typing import Any

from mlhet.views.text import plain

PANEL_INCHES = 3.6
INCHES_A_ROW = 0.16
SMALL = 7
"""Points, for all but titles and the axes' names."""

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))

STYLE = {
    "text.parse_math": False,  # a name with dollar signs is no formula
    "text.usetex": False,
    "font.size": SMALL,
    "axes.labelsize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "xtick.minor.pad": 5,  # so that a logarithmic axis has all its numbers on one line
    "ytick.major.width": 0.6,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "mlhet",  # the same figure gives the same file
}

_LEGEND_LETTERS, _LETTERS_A_KEY = 60, 7


def label(text: str, width: int = 48) -> str:
    return textwrap.fill(plain(text), width, max_lines=3)


def _legend_columns(names: Sequence[str]) -> int:
    return max(1, min(len(names), _LEGEND_LETTERS // (max(map(len, names), default=0) + _LETTERS_A_KEY)))


def legend_inches(names: Sequence[str]) -> float:
    named = [name for name in names if name]
    return INCHES_A_ROW * -(-len(named) // _legend_columns(named))


def legend(panel: Any, entries: Sequence[tuple[Any, str]]) -> None:
    """Under the chart, where it can cover nothing."""
    if named := [(key, label(name, _LEGEND_LETTERS - _LETTERS_A_KEY)) for key, name in entries if name]:
        keys, names = zip(*named, strict=True)
        # The names are set afterwards, as matplotlib 3.9 leaves out an entry whose name starts with "_".
        drawn = panel.legend(
            keys, [""] * len(names), loc="outside lower center", ncols=_legend_columns(names)
        )
        for text, name in zip(drawn.get_texts(), names, strict=True):
            text.set_text(name)


def use_log_x(axes: Any) -> None:
    """With plain numbers, as many as the range has room for."""

    def minor(x: float, _: object) -> str:
        low, high = axes.get_xlim()
        leads = "23456789" if high < 4 * low else "25" if high < 1000 * low else ""
        return f"{x:g}" if f"{x:e}"[0] in leads else ""

    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(minor)
