"""What every analysis shares: output options, the guard on input files, progress, and showing the result."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_type_hints

from mlhet.commands import options
from mlhet.commands.options import example
from mlhet.commands.progress import watched
from mlhet.core.errors import InputError
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.files.reading import Reading
from mlhet.files.write import check_destination, write_whole
from mlhet.views import report_of
from mlhet.views.formats import FIGURE_SUFFIXES, Format, format_for, render
from mlhet.views.report import Report
from mlhet.views.text import plain, terminal_needs_ascii

__all__ = ["SHOWING", "Outcome", "analysis", "example", "paths_among"]

_NOT_TEXT = (".xlsx", ".xls", ".ods", ".docx", ".parquet", ".mat", ".npy", ".gz", ".zip", ".jpg", ".tiff")
_READING = {"sheet": options.Sheet, "decimal": options.Decimal, "header": options.Header}
SHOWING = {
    "as_json": options.Json,
    "output_format": options.OutputFormat,
    "output": options.Output,
    "plot": options.Plot,
    "ascii_only": options.Ascii,
}


class Outcome(NamedTuple):
    result: Result
    options: Mapping[str, Any]
    """What the command was given, less how to show the result."""


def analysis(compute: Callable[..., Result]) -> Callable[..., None]:
    """Turn a function that returns a result into a command that shows it.

    Two parameters are supplied and are not options: `work` (a progress bar follows it) and `reading`
    (from --sheet, --decimal and --header). Declare a file that the function itself writes with
    `typer.Option(writable=True)`: it is then checked first, like --output, against the other paths.
    """
    own = inspect.signature(compute).parameters
    hints = get_type_hints(compute, include_extras=True)
    added = {**(_READING if "reading" in own else {}), **SHOWING}
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        parameter.replace(kind=keyword, annotation=hints.get(name, parameter.annotation))
        for name, parameter in own.items()
        if name not in ("work", "reading")
    ] + [
        inspect.Parameter(
            name, keyword, annotation=hint, default=False if get_args(hint)[0] is bool else None
        )
        for name, hint in added.items()
    ]
    annotations = {parameter.name: parameter.annotation for parameter in parameters}

    def analyse(given: Mapping[str, Any], work: Work) -> Outcome:
        recorded = {name: value for name, value in given.items() if name not in SHOWING}
        arguments = dict(recorded)
        if "reading" in own:
            arguments["reading"] = Reading(**{name: arguments.pop(name) for name in _READING})
        if "work" in own:
            arguments["work"] = work
        return Outcome(compute(**arguments), recorded)

    @wraps(compute)
    def command(**given: Any) -> None:
        if str(given["output"]) == "-":
            given["output"] = None
        _check_destinations(given, annotations)
        as_json, chosen, output, plot, ascii_only = (given[name] for name in SHOWING)
        if as_json and chosen not in (None, "json"):
            raise InputError(f"--json and --format {chosen} disagree. Give one of them.")
        if output and output.suffix.lower() in (*FIGURE_SUFFIXES, *_NOT_TEXT):
            raise InputError(
                f"--output writes text, so {output.name} would not open. End its name in .csv, .md, .json or "
                ".txt; --plot draws a figure."
            )
        if plot:
            from mlhet.views.formats.figure import check_figure, to_figure

            check_figure(plot)
        with watched(ascii_only or terminal_needs_ascii()) if "work" in own else nullcontext(Work()) as work:
            outcome = analyse(given, work)
            report = report_of(outcome.result)
        _show(
            report, "json" if as_json else chosen or format_for(output), output, outcome.options, ascii_only
        )
        if plot:
            write_whole(plot, to_figure(report, plot))

    command.analyse = analyse  # type: ignore[attr-defined]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = annotations
    return command


def _check_destinations(given: Mapping[str, Any], annotations: Mapping[str, Any]) -> None:
    for name, hint in annotations.items():
        if isinstance(given[name], Path) and any(getattr(part, "writable", False) for part in get_args(hint)):
            check_destination(given[name], paths_among(value for key, value in given.items() if key != name))


def paths_among(values: Iterable[object]) -> Iterator[Path]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from paths_among(value)
        elif isinstance(value, Path):
            yield value


def _show(
    report: Report, format: Format, output: Path | None, recorded: Mapping[str, Any], ascii_only: bool
) -> None:
    if output:
        write_whole(output, render(report, format, recorded, ascii_only))
    elif format == "table":
        _print_styled(report, ascii_only or terminal_needs_ascii())
    else:
        sys.stdout.buffer.write(render(report, format, recorded).encode())
    if format == "csv":  # which has no place for these
        for line in (report.understood, *(f"Note: {note}" for note in report.notes)):
            print(plain(line, terminal_needs_ascii()), file=sys.stderr)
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
