"""A result, with the command that reproduces it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mlhet.commands.catalog import settings_of
from mlhet.commands.command import Outcome, paths_among
from mlhet.core.result import Estimate
from mlhet.tui.state.command_line import CommandLine, Values, as_words, rounded
from mlhet.tui.state.wording import by_label
from mlhet.views import report_of
from mlhet.views.report import Entry, Report


@dataclass(frozen=True, eq=False)
class Finished:
    command: CommandLine
    outcome: Outcome
    report: Report
    """In the app's words."""

    @classmethod
    def of(cls, command: CommandLine, outcome: Outcome) -> "Finished":
        report = report_of(outcome.result, by_label(settings_of(command.name)))
        understood, paths = report.understood, set(paths_among(outcome.options.values()))
        if len({path.name for path in paths}) == len(paths):  # the line is short, and the command has them
            for path in filter(Path.is_file, paths):
                understood = understood.replace(str(path), path.name)
        return cls(command, outcome, replace(report, understood=understood))

    @property
    def title(self) -> str:
        files = " + ".join(Path(file).name for file in self.command.values.get("FILE", ()))
        return f"{self.command.name}: {files}" if files else self.command.name

    def entry(self) -> Entry:
        """As the command itself would report it."""
        return Entry(self.title, str(self.command), report_of(self.outcome.result))

    def in_use(self) -> Values:
        """What the analysis took for the settings that were left to it. Its JSON has each by name."""
        data = self.report.data
        results = data["results"] if isinstance(data.get("results"), list) else []
        found, given = {}, self.command.values
        for setting in settings_of(self.command.name):
            value = data[setting.name] if setting.name in data else _shared_by(results, setting.name)
            value = value.value if isinstance(value, Estimate) else value
            is_count = setting.option.role == "column" and isinstance(value, int | float)
            if setting.default is None and not is_count and as_words(value):
                found[setting.flag] = rounded(value) if isinstance(value, float) else as_words(value)
            ends = [given.get(f"{setting.flag}-{end}") for end in ("low", "high")]
            if setting.flag not in found and all(ends):  # only its limits are known
                found[setting.flag] = ("–".join(f"{round(float(end[0]), 2):g}" for end in ends if end),)
        return found


def _shared_by(results: Sequence[object], key: str) -> object:
    """None if they differ, as the thresholds of several scores do."""
    values = [result.get(key) for result in results if isinstance(result, Mapping)]
    return values[0] if values and all(as_words(each) == as_words(values[0]) for each in values) else None
