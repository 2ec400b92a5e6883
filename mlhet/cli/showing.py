"""Run a command, and show or save its result as the output options say."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from mlhet.cli.progress import watched
from mlhet.commands.command import Command, Force, paths_among
from mlhet.core.data.options import Option, Options, settings_in
from mlhet.core.errors import InputError
from mlhet.core.work import Work
from mlhet.files.existing import Kind
from mlhet.files.write import check_destination, write_whole
from mlhet.views import report_of
from mlhet.views.formats import FIGURE_SUFFIXES, Format, format_for, render
from mlhet.views.report import Report
from mlhet.views.text import plain, terminal_needs_ascii

_NOT_TEXT = (".xlsx", ".xls", ".ods", ".docx", ".parquet", ".mat", ".npy", ".gz", ".zip", ".jpg", ".tiff")
_KINDS: dict[str, Kind] = {"RULE": "treatment rule", "MODEL": "site model"}
"""The kind of file that an option writes, by its placeholder in `--help`. Any other option writes a table."""

Ascii = Option("ASCII", "Draw with ASCII characters only.")


@dataclass(frozen=True, kw_only=True)
class Showing(Options):
    json: Annotated[bool, Option("JSON", "Short for --format json.")] = False
    format: Annotated[
        Format | None,
        Option("Format", "How to show the result.", unset="by the ending of --output, else table"),
    ] = None
    output: Annotated[Path | None, Option("Output", "Write the result to a file.", role="output")] = None
    plot: Annotated[
        Path | None, Option("Figure", "Also draw a figure: .png, .svg or .pdf.", role="output")
    ] = None
    panels: Annotated[
        bool, Option("Panels", "Save each panel of the figure by itself: roc-a.png, roc-b.png, ...")
    ] = False
    ascii: Annotated[bool, Ascii] = False
    force: Force = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.json and self.format not in (None, "json"):
            raise InputError(f"--json and --format={self.format} disagree. Give one of them.", "--format")
        if self.panels and not self.plot:
            raise InputError("--panels needs --plot to name the files.", "--plot")
        if self.output and self.output.suffix.lower() in (*FIGURE_SUFFIXES, *_NOT_TEXT):
            raise InputError(
                f"--output writes text, so {self.output.name} would not open. End its name in .csv, .md, "
                ".json, .html or .txt; --plot draws a figure.",
                "--output",
            )

    @property
    def chosen_format(self) -> Format:
        return "json" if self.json else self.format or format_for(self.output)

    @property
    def ascii_in_terminal(self) -> bool:
        return self.ascii or terminal_needs_ascii()


def run_and_show(command: Command, given: dict[str, Any], line: str) -> None:
    """`line` is the command as it was typed."""
    if str(given["output"]) == "-":
        given["output"] = None
    for setting in command.settings:
        if setting.option.role == "output" and str(given[setting.name]) == "-":
            given[setting.name] = Path("/dev/stdout")
    showing = Showing.among({name: value for name, value in given.items() if value is not None})
    _check_destinations(command, given, showing)
    if showing.plot:
        from mlhet.views.formats.figure import check_figure, figure_files

        check_figure(showing.plot)
    with watched(showing.ascii_in_terminal) if command.reports_progress else nullcontext(Work()) as work:
        outcome = command.analyse(given, work)
        report = report_of(outcome.result)
    _show(report, showing, outcome.options, line)
    if showing.plot:
        figures = figure_files(report, showing.plot, showing.panels)
        for path in figures.keys() - {showing.plot}:  # the panels' names were not known before
            check_destination(path, _other_paths(given, "plot"), kind="figure", force=showing.force)
        for path, picture in figures.items():
            write_whole(path, picture, force=showing.force)


def _check_destinations(command: Command, given: Mapping[str, Any], showing: Showing) -> None:
    shown_as: dict[str, Kind | None] = {
        "output": "table" if showing.chosen_format == "csv" else "report",
        "plot": None if showing.panels else "figure",  # with panels, the name itself is not written
    }
    for setting in (*command.settings, *settings_in(Showing)):
        if setting.option.role == "output" and given[setting.name]:
            kind = shown_as.get(setting.name, _KINDS.get(setting.option.metavar, "table"))
            others = _other_paths(given, setting.name)
            check_destination(given[setting.name], others, setting.flag, kind=kind, force=showing.force)


def _other_paths(given: Mapping[str, Any], own: str) -> Iterator[Path]:
    return paths_among(value for name, value in given.items() if name != own)


def _show(report: Report, showing: Showing, recorded: Mapping[str, Any], line: str) -> None:
    format = showing.chosen_format
    if showing.output:
        write_whole(
            showing.output, render(report, format, recorded, showing.ascii, line), force=showing.force
        )
    elif format == "table":
        _print_styled(report, showing.ascii_in_terminal)
    else:
        sys.stdout.buffer.write(render(report, format, recorded, command=line).encode())
    if format == "csv":  # which has no place for these
        cautions, notes = (f"Caution: {c}" for c in report.cautions), (f"Note: {n}" for n in report.notes)
        for sentence in (report.understood, report.verdict, *cautions, *notes):
            print(plain(sentence, terminal_needs_ascii()), file=sys.stderr)
    sys.stdout.flush()


def _print_styled(report: Report, ascii_only: bool) -> None:
    from rich.console import Console
    from rich.text import Text

    from mlhet.views.formats.terminal import Page, draw_report

    console = Console()
    lines = list(draw_report(report, Page(min(console.width, 120), ascii_only)))
    for line in lines:
        line.rstrip()
    with console.capture() as styled:  # Rich would turn a closed pipe into a failure
        console.print(Text("\n").join(lines), soft_wrap=True)
    sys.stdout.write(styled.get())
