"""What can be saved of a result, or of several from the history."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mlhet.files.history import HistoryEntry
from mlhet.files.write import write_whole
from mlhet.tui.state.finished import Finished
from mlhet.views.formats import FIGURE_SUFFIXES, Format, render
from mlhet.views.report import ReportTable
from mlhet.views.text import counted, plain, shell_quoted

_DESCRIPTIONS: dict[Format, tuple[str, str]] = {
    "html": (".html", "A page for a colleague: figures, methods and the command"),
    "csv": (".csv", "A table for a spreadsheet, at full precision"),
    "markdown": (".md", "Markdown, for a manuscript; or .txt for text"),
    "json": (".json", "JSON, with the options and the version"),
    "table": (".txt", ""),
}


class Saving(NamedTuple):
    description: str
    """Empty for a kind that is not listed, and is chosen by typing its ending."""
    ending: str
    files: Callable[[Path], Mapping[Path, Callable[..., object]]]
    """From the name that was chosen to each file and its `write(path, force=...)`. Most kinds are one."""


def text_saving(description: str, ending: str, text: Callable[[], str]) -> Saving:
    return Saving(description, ending, lambda path: {path: partial(write_whole, content=text())})


def savings_of(finished: Finished, ascii_only: bool) -> list[Saving]:
    def text(format: Format) -> str:
        report = finished.entry().report
        return render(report, format, finished.outcome.options, ascii_only, str(finished.command))

    def figure(path: Path, panels: bool) -> dict[Path, Callable[..., object]]:
        from mlhet.views.formats.figure import figure_files

        files = figure_files(finished.entry().report, path, panels)
        return {each: partial(write_whole, content=content) for each, content in files.items()}

    page, *texts = (text_saving(about, end, partial(text, to)) for to, (end, about) in _DESCRIPTIONS.items())
    listed = {".png": "The figure; or .svg, .pdf, or -panel.svg for a file each"}
    endings = [start + suffix for start in ("", "-panel") for suffix in FIGURE_SUFFIXES]
    figures = (Saving(listed.get(end, ""), end, partial(figure, panels=end[0] == "-")) for end in endings)
    return [page, *figures, *texts]


def rows_saving(title: str, table: Callable[[], ReportTable]) -> Saving:
    def text() -> str:
        from mlhet.views.formats.csv import to_csv

        shown = table()
        heads = [head or f"column {at}" for at, head in enumerate(shown.columns, 1)]
        return to_csv(dict(zip(heads, row, strict=True)) for row in shown.rows)

    return text_saving(f"The rows of “{title}”, as sorted and filtered", "-rows.csv", text)


def script_of(entries: Sequence[HistoryEntry]) -> str:
    """They are all of one folder. Each command follows the verdict that it gave."""
    steps = (f"# {at.time.astimezone():%Y-%m-%d %H:%M} {plain(at.verdict)}\n{at.line}\n" for at in entries)
    return "\n".join([f"#!/usr/bin/env bash\nset -e\ncd {shell_quoted(entries[0].folder)}\n", *steps])


def history_savings(
    entries: Sequence[HistoryEntry], result_of: Callable[[HistoryEntry], Finished]
) -> list[Saving]:
    def page(is_html: bool) -> str:
        from mlhet.views.formats.html import html_page
        from mlhet.views.formats.markdown import markdown_page

        return (html_page if is_html else markdown_page)([result_of(entry).entry() for entry in entries])

    what = counted(len(entries), "result")
    return [
        text_saving(f"One page with {what}, and the commands", ".html", partial(page, True)),
        text_saving(f"A shell script that computes {what} again", ".sh", partial(script_of, entries)),
        text_saving(f"Markdown with {what}, and the commands", ".md", partial(page, False)),
    ]
