"""A result, with the command that reproduces it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from mlhet.commands.catalog import settings_of
from mlhet.commands.command import Outcome, paths_among
from mlhet.core.result import Estimate
from mlhet.core.work import Work
from mlhet.files.history import HistoryEntry, stamps_of, this_folder
from mlhet.files.preferences import sample_folder
from mlhet.tui.state.command_line import CommandLine, Values, as_words, rounded
from mlhet.tui.state.wording import by_label, without_commands
from mlhet.views import report_of
from mlhet.views.changes import main_figures
from mlhet.views.report import Entry, Report

_ABOUT_SINGLE_PATIENTS = ("itr predict", "het apply")
"""The history keeps no verdict of these, short of an AUC: for one patient, it would be that patient's."""


@dataclass(frozen=True, eq=False)
class Finished:
    command: CommandLine
    outcome: Outcome
    report: Report
    """In the app's words."""
    stamps: Mapping[str, str]
    """Of its files, from before they were read."""

    @classmethod
    def of(cls, command: CommandLine, work: Work) -> "Finished":
        stamps = stamps_of(command.inputs)
        return cls.from_outcome(command, command.run(work), stamps)

    @classmethod
    def from_outcome(cls, command: CommandLine, outcome: Outcome, stamps: Mapping[str, str]) -> "Finished":
        report = report_of(outcome.result, by_label(settings_of(command.name)))
        understood, paths = report.understood, set(paths_among(outcome.options.values()))
        if len({path.name for path in paths}) == len(paths):  # the line is short, and the command has them
            for path in filter(Path.is_file, paths):
                understood = understood.replace(str(path), path.name)
        if where := command.values.get("--where"):  # first, where a small screen does not cut it off
            understood = f"[{' and '.join(where)}] {understood}"
        return cls(command, outcome, replace(report, understood=understood), stamps)

    @property
    def is_outdated(self) -> bool:
        return stamps_of(self.stamps) != self.stamps

    def entry(self) -> Entry:
        """As the command itself would report it."""
        files = " + ".join(Path(file).name for file in self.command.values.get("FILE", ()))
        title = f"{self.command.name}: {files}" if files else self.command.name
        return Entry(title, str(self.command), report_of(self.outcome.result))

    def for_history(self, pane: str) -> HistoryEntry:
        command, figures = self.command, main_figures(self.report.data)
        is_private = command.name in _ABOUT_SINGLE_PATIENTS and not figures
        samples = str(sample_folder())  # which are written afresh each time
        return HistoryEntry(
            datetime.now(UTC),
            this_folder(),
            pane,
            command.name,
            command.values,
            str(command),
            "" if is_private else without_commands(self.report.verdict),
            figures,
            {path: stamp for path, stamp in self.stamps.items() if not path.startswith(samples)},
        )

    def in_use(self) -> Values:
        """What the analysis took for the settings that were left to it. Its JSON has each by name."""
        data = self.report.data
        results = data["results"] if isinstance(data.get("results"), list) else []
        found = {}
        for setting in settings_of(self.command.name):
            value = data[setting.name] if setting.name in data else _shared_by(results, setting.name)
            value = value.value if isinstance(value, Estimate) else value
            is_count = setting.option.role == "column" and isinstance(value, int | float)
            is_answer = setting.flag == "--sites"  # its key holds the sites that a plan needs
            if setting.default is None and not (is_count or is_answer) and as_words(value):
                found[setting.flag] = rounded(value) if isinstance(value, float) else as_words(value)
        return found


def _shared_by(results: Sequence[object], key: str) -> object:
    """None if they differ, as the thresholds of several scores do."""
    values = [result.get(key) for result in results if isinstance(result, Mapping)]
    return values[0] if values and all(as_words(each) == as_words(values[0]) for each in values) else None
