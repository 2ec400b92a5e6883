"""What can be saved of a result, or of a whole sitting."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mlhet.files.write import write_whole
from mlhet.tui.state.finished import Finished
from mlhet.views.formats import FIGURE_SUFFIXES, Format, render
from mlhet.views.report import Entry, ReportTable

_DESCRIPTIONS: dict[Format, tuple[str, str]] = {
    "csv": (".csv", "Table for a spreadsheet, at full precision"),
    "html": (".html", "One page with the figures, the methods and the command"),
    "markdown": (".md", "Markdown, for a manuscript"),
    "json": (".json", "JSON, with the options and the version"),
    "table": (".txt", "Text, as the command prints it"),
}


class Saving(NamedTuple):
    description: str
    ending: str
    files: Callable[[Path], Mapping[Path, Callable[[Path], object]]]
    """From the name that was chosen to each file and the way to write it. Most kinds are one file."""


def text_saving(description: str, ending: str, text: Callable[[], str]) -> Saving:
    return Saving(description, ending, lambda path: {path: partial(write_whole, content=text())})


def savings_of(finished: Finished, ascii_only: bool) -> list[Saving]:
    def text(format: Format) -> str:
        report = finished.entry().report
        return render(report, format, finished.outcome.options, ascii_only, str(finished.command))

    def figure(path: Path, panels: bool = False) -> dict[Path, Callable[[Path], object]]:
        from mlhet.views.formats.figure import figure_files

        files = figure_files(finished.entry().report, path, panels)
        return {each: partial(write_whole, content=content) for each, content in files.items()}

    texts = [
        text_saving(words, ending, partial(text, format)) for format, (ending, words) in _DESCRIPTIONS.items()
    ]
    figures = [Saving("Figure", ending, figure) for ending in FIGURE_SUFFIXES]
    panels = [
        Saving(
            "Each panel of the figure in a file of its own", f"-panel{ending}", partial(figure, panels=True)
        )
        for ending in FIGURE_SUFFIXES
    ]
    return [texts[0], figures[0], *texts[1:], *figures[1:], *panels]


def rows_saving(title: str, table: Callable[[], ReportTable]) -> Saving:
    def text() -> str:
        from mlhet.views.formats.csv import to_csv

        shown = table()
        heads = [head or f"column {at}" for at, head in enumerate(shown.columns, 1)]
        return to_csv(dict(zip(heads, row, strict=True)) for row in shown.rows)

    return text_saving(f"The rows of “{title}”, as sorted and filtered", "-rows.csv", text)


def sitting_savings(results: Sequence[Finished]) -> list[Saving]:
    def page(is_html: bool) -> str:
        from mlhet.views.formats.html import html_page
        from mlhet.views.formats.markdown import markdown_page

        entries: list[Entry] = [finished.entry() for finished in results]
        return html_page(entries) if is_html else markdown_page(entries)

    what = (
        f"{len(results)} results with their commands" if len(results) > 1 else "The result with its command"
    )
    return [
        text_saving(f"{what}, as one page", ".html", partial(page, True)),
        text_saving(f"{what}, as Markdown", ".md", partial(page, False)),
    ]
