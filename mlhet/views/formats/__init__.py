"""One module for each way of showing a report."""

from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from mlhet.core.signature import signed
from mlhet.views.report import Entry, Report

Format = Literal["table", "json", "csv", "markdown", "html"]

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_SUFFIXES: dict[str, Format] = {
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
}


def format_for(path: Path | None) -> Format:
    return _SUFFIXES.get(path.suffix.lower(), "table") if path else "table"


def _title_of(command: str) -> str:
    """The command's name, as in "mlhet het sites"."""
    return " ".join(takewhile(str.isalpha, command.split()[:3])) or "mlhet"


def render(
    report: Report, format: Format, options: Mapping[str, Any], ascii_only: bool = False, command: str = ""
) -> str:
    """The text of a file. JSON records the command's `options`, and HTML shows its line."""
    if format == "html":
        from mlhet.views.formats.html import html_page

        return html_page([Entry(_title_of(command), command, report)])
    if format == "json":
        from mlhet.views.formats.json import to_json

        return to_json(report, options)
    if format == "csv":
        from mlhet.views.formats.csv import to_csv

        return to_csv(report.records())
    if format == "markdown":
        from mlhet.views.formats.markdown import to_markdown

        return signed(to_markdown(report))
    from mlhet.views.formats.terminal import to_text

    return signed(to_text(report, ascii_only=ascii_only) + "\n")
