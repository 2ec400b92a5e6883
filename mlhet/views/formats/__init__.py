"""One module for each way of showing a report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from mlhet.views.report import Report

Format = Literal["table", "json", "csv", "markdown"]

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_SUFFIXES: dict[str, Format] = {".json": "json", ".csv": "csv", ".md": "markdown"}


def format_for(path: Path | None) -> Format:
    return _SUFFIXES.get(path.suffix.lower(), "table") if path else "table"


def render(report: Report, format: Format, options: Mapping[str, Any], ascii_only: bool = False) -> str:
    """The text of a file. `options` are what JSON records of the command."""
    if format == "json":
        from mlhet.views.formats.json import to_json

        return to_json(report, options)
    if format == "csv":
        from mlhet.views.formats.csv import to_csv

        return to_csv(report.records())
    if format == "markdown":
        from mlhet.views.formats.markdown import to_markdown

        return to_markdown(report)
    from mlhet.views.formats.terminal import to_text

    return to_text(report, ascii_only=ascii_only) + "\n"
