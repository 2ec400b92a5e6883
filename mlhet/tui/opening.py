"""Opening files. They are read before anything else is touched, so a mistake costs nothing."""

from pathlib import Path

from mlhet.core.work import Work
from mlhet.tui.dialogs.reading import ask_for_value
from mlhet.tui.job import Job
from mlhet.tui.panes.pane import OpenFiles, Pane, Visit
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.sitting import sample_folder
from mlhet.tui.state.tables import READING, Choices, OpenTable
from mlhet.tui.state.wording import by_label


def _read(request: OpenFiles, work: Work) -> Visit:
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
    return Visit(pane, "", values if others else {}, table)


def open_files(request: OpenFiles, origin: Pane) -> None:
    """`origin` is the pane that is told how it goes."""

    def read(job: Job) -> None:
        problem = job.problem(by_label(READING.values()))
        setting = READING.get(getattr(job.error, "option", ""))
        origin.withdraw(reading)
        if not job.error:
            origin.sitting.remember(job.value.table)
            origin.app.post_message(job.value)
        elif setting and origin.is_in_front:
            ask_for_value(origin, setting, problem, again)
        else:
            origin.complain(problem)

    def again(answer: Values) -> None:
        if any(answer.values()):
            open_files(OpenFiles(request.paths, request.pane, {**request.values, **answer}), origin)

    reading = f"Reading {Path(request.paths[0]).name}..."
    origin.say(reading, unless_speaking=True)
    job_before_keys(origin, lambda work: _read(request, work), read)
