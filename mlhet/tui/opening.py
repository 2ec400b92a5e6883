"""Opening files and earlier work. Files are read before anything is touched, so a mistake costs nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mlhet.commands.catalog import settings_of
from mlhet.core.data.options import user_path
from mlhet.files.history import this_folder
from mlhet.files.preferences import sample_folder
from mlhet.tui.dialogs.file_chooser import FileChooser
from mlhet.tui.dialogs.reading import ask_for_value
from mlhet.tui.job import Job
from mlhet.tui.pane import Pane
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.requests import OpenFiles, Visit
from mlhet.tui.state.sitting import Against, Kept
from mlhet.tui.state.tables import HOW_TO_READ, READING, Choices, OpenTable
from mlhet.tui.state.wording import by_label

_WITHOUT_A_TABLE = {"Calculator", "Runs", "het pool"}


def _read(request: OpenFiles) -> tuple[Visit, bool]:
    """Where to go with the files, and whether they are only one column, as labels without their scores."""
    from mlhet.tui.state.columns import guessed_roles

    if any(Path(path).is_relative_to(sample_folder()) for path in request.paths):
        from mlhet.files.samples import write_samples

        write_samples(sample_folder(), replace=True)
    values = {flag: tuple(words) for flag, words in request.values.items()} | {"FILE": tuple(request.paths)}
    table, others = OpenTable({}), dict[str, tuple[str, ...]]()
    Choices(others, table.values).restore(values)
    tables = [table.read(at) for at in range(len(table.files))]
    table.guessed = guessed_roles(tables[0])
    pane = request.pane or ("Effect" if {"--label", "--score"} <= table.guessed.keys() else "Data")
    visit = Visit(pane, request.command, values if others or request.against else {}, table, request.against)
    return visit, len(tables) == len(tables[0].names) == 1 and "--join" not in values


def open_files(request: OpenFiles, origin: Pane) -> None:
    """`origin` is the pane that is told how it goes."""

    def read(job: Job) -> None:
        problem = job.problem(by_label(READING.values()))
        setting = READING.get(getattr(job.error, "option", ""))
        origin.withdraw(reading)
        if not job.error:
            visit, is_half = job.value
            origin.sitting.remember(visit.table)
            if is_half and request.pane in ("", "Effect", "Compare") and not request.against:
                folder = request.paths[0].removesuffix(name)
                chooser = FileChooser(f"{name} has one column. Which file has the other?", start=folder)
                origin.app.push_screen(chooser, partial(paired, visit))
            else:
                origin.app.post_message(visit)
        elif setting and origin.is_in_front:
            ask_for_value(origin, setting, problem, again, "; ".join(request.values.get(setting.flag, ())))
        else:
            origin.complain(problem)

    def paired(alone: Visit, paths: Sequence[str] | None) -> None:
        if paths:
            open_files(replace(request, paths=[*request.paths, *paths]), origin)
        else:
            origin.app.post_message(replace(alone, pane="Data"))

    def again(answer: Values) -> None:
        values = {flag: words for flag, words in {**request.values, **answer}.items() if words}
        if values != request.values:
            open_files(replace(request, values=values), origin)

    reading = f"Reading {(name := Path(request.paths[0]).name)}..."
    origin.say(reading, unless_speaking=True)
    job_before_keys(origin, lambda work: _read(request), read)


def reopen(kept: Kept, origin: Pane, paths: Sequence[str] = ()) -> None:
    """With all its settings, on its own files or on `paths`. A result is reused if they are unchanged."""
    entry, values, against = kept.entry, dict(kept.entry.values), Against(kept.entry)
    for setting in settings_of(entry.command) if entry.folder != this_folder() else ():
        if setting.kind is Path and setting.flag in values:
            values[setting.flag] = tuple(str(entry.folder / user_path(each)) for each in values[setting.flag])
    if paths:
        values = {flag: words for flag, words in values.items() if flag not in HOW_TO_READ}
        against = Against(entry, f"On {' + '.join(Path(path).name for path in paths)}")
        values["FILE"] = tuple(paths)
    if kept.finished and not (paths or kept.finished.is_outdated):
        origin.app.post_message(Visit(entry.pane, entry.command, values, finished=kept.finished))
    elif {entry.pane, entry.command} & _WITHOUT_A_TABLE:
        origin.app.post_message(Visit(entry.pane, entry.command, values, against=against))
    else:
        open_files(OpenFiles(values["FILE"], entry.pane, values, entry.command, against), origin)
