"""Saving a result: what to save, and under which name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from mlhet.core.errors import InputError
from mlhet.files.write import check_destination, write_whole
from mlhet.tui.job import Job
from mlhet.tui.widgets.bars import KeyBar
from mlhet.tui.widgets.name_list import NameList
from mlhet.views.formats import FIGURE_SUFFIXES, Format, render
from mlhet.views.report import Chart, Report
from mlhet.views.text import error_text, plain, plain_lines


@dataclass(frozen=True)
class Saving:
    """One thing that can be saved of a result."""

    description: str
    ending: str
    write: Callable[[Path], object]


def savings_of(report: Report, options: Mapping[str, Any], ascii_only: bool) -> list[Saving]:
    """What can be saved of any report."""

    def text(format: Format) -> Callable[[Path], None]:
        return lambda path: write_whole(path, render(report, format, options, ascii_only))

    def figure(path: Path) -> None:
        from mlhet.views.formats.figure import figure_files

        write_whole(path, figure_files(report, path)[path])

    has_chart = any(isinstance(block, Chart) for block in report.blocks())
    return [
        Saving("Table for a spreadsheet, at full precision", ".csv", text("csv")),
        Saving("Markdown, for a manuscript", ".md", text("markdown")),
        Saving("JSON, with the options and the version", ".json", text("json")),
        Saving("Text, as on the screen", ".txt", text("table")),
        *(Saving("Figure", ending, figure) for ending in FIGURE_SUFFIXES if has_chart),
    ]


class SaveDialog(ModalScreen[Path | None]):
    """The name's ending and the highlighted kind follow each other."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", "Save", key_display="Enter", priority=True),
        Binding("down,tab", "step(1)", "Kind", key_display="Up/Down", priority=True),
        Binding("up,shift+tab", "step(-1)", show=False, priority=True),
        Binding("escape", "dismiss", "Cancel", key_display="Esc"),
    ]

    def __init__(self, stem: str, savings: Sequence[Saving], inputs: Sequence[Path]) -> None:
        super().__init__()
        self.savings, self.inputs = savings, inputs
        self.entry = Input(stem + savings[0].ending, compact=True)
        self.kinds = NameList(*(f"{kind.ending:<13}{kind.description}" for kind in savings))
        self.message = Static(classes="error")
        self._may_replace: Path | None = None
        self._job: Job | None = None

    def compose(self) -> ComposeResult:
        yield Vertical(
            Static("Save as", classes="heading"), self.entry, self.message, self.kinds, classes="dialog"
        )
        yield KeyBar()

    def _kind(self) -> Saving:
        """The highlighted kind if the name agrees with it, else the one that the name asks for."""
        current = self.savings[self.kinds.highlighted or 0]
        suffix = Path(self.entry.value).suffix.lower()
        if suffix and current.ending.endswith(suffix):
            return current
        return next((kind for kind in self.savings if kind.ending == suffix), current)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self.kinds.highlighted = self.savings.index(self._kind())
        self.message.update("")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        index = ((self.kinds.highlighted or 0) + step) % len(self.savings)
        endings = [kind.ending for kind in self.savings if self.entry.value.endswith(kind.ending)]
        self.kinds.highlighted = index
        self.entry.value = (
            self.entry.value.removesuffix(max(endings, key=len, default="")) + self.savings[index].ending
        )
        self.entry.cursor_position = len(self.entry.value)

    def action_save(self) -> None:
        if self._job or not self.entry.value.strip():
            return
        kind = self._kind()
        try:
            path = Path(self.entry.value.strip()).expanduser()
            if not (path.suffix and kind.ending.endswith(path.suffix.lower())):  # never CSV as `.xlsx`
                path = Path(f"{path}{kind.ending}")
            check_destination(path, self.inputs)
        except (InputError, OSError, RuntimeError) as error:
            self.message.update(Content(plain(error_text(error))))
            return
        if path.exists() and path != self._may_replace:
            self._may_replace = path
            self.message.update(Content(plain(f"{path} exists. Enter again replaces it.")))
        else:
            self.message.update("Saving...")
            self._job = Job(self, lambda work: kind.write(path), lambda job: self._saved(job, path))

    def _saved(self, job: Job, path: Path) -> None:
        self._job = None
        if job.error:
            self.message.update(Content(plain_lines(job.problem)))
        elif self.is_active:
            self.dismiss(path)
