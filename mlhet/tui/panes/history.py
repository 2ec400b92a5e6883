"""All that was done in this folder: to compare, to do again, or to save as a report or a script."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList

from mlhet.commands.catalog import settings_of
from mlhet.core.work import Work
from mlhet.files.history import HistoryEntry, is_on, stored_entries, this_folder
from mlhet.tui.board.banner import Banner
from mlhet.tui.board.report_view import ReportView
from mlhet.tui.dialogs.chooser import choose_deed
from mlhet.tui.dialogs.file_chooser import FileChooser
from mlhet.tui.dialogs.forgetting import history_deeds
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.opening import reopen
from mlhet.tui.pane import Pane
from mlhet.tui.parts.saving import SAVING_KEYS, Saver
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.savings import Saving, history_savings
from mlhet.tui.state.sitting import Kept, when
from mlhet.tui.state.wording import analysis_of, by_label, title_of
from mlhet.tui.widgets.lines import shortened
from mlhet.tui.widgets.name_list import NameList
from mlhet.views.changes import figures_moved
from mlhet.views.text import plain

_MOST_LISTED = 500


def _command_of(entry: HistoryEntry) -> CommandLine:
    return CommandLine.of(entry.command, entry.values)


def _titles(entries: Sequence[HistoryEntry]) -> Iterator[str]:
    """Each with the settings that tell it from others of the same analysis and table."""
    titles = [f"{analysis_of(each.pane, each.command)}  {title_of(each.values)}".strip() for each in entries]
    counts = Counter(titles)
    uses = Counter(
        (title, *item) for title, each in zip(titles, entries, strict=True) for item in each.values.items()
    )
    for title, entry in zip(titles, entries, strict=True):
        own = (
            (flag, words) for flag, words in entry.values.items() if uses[title, flag, words] < counts[title]
        )
        yield ", ".join([title, *(f"{flag.lstrip('-')} {' '.join(words)}" for flag, words in own)])


def _differences(left: HistoryEntry, right: HistoryEntry) -> str:
    """In their settings, and in their main figures."""
    parts = [f"{right.command} (was {left.command})"] * (left.command != right.command)
    for setting in () if parts else settings_of(left.command):
        old, new = (", ".join(each.values.get(setting.flag, ["default"])) for each in (left, right))
        parts += [f"{setting.option.label} {new} (was {old})"] * (old != new)
    return "; ".join([*figures_moved(left.figures, right.figures)[:2], *parts]) or "the same settings."


class _Side(Vertical):
    """One entry: its result if that is at hand or `is_wanted`, and else what the history holds of it."""

    def __init__(self, pane: "HistoryPane") -> None:
        self.pane, self.view = pane, ReportView()
        self.view.context.button = ""
        super().__init__(self.view.context, self.view.banner, self.view)
        self._shown: object = None
        self._job: Job | None = None

    def show(self, kept: Kept | None, is_wanted: bool) -> None:
        def prepare(work: Work) -> Finished:
            assert kept
            self.view.prepare((finished := self.pane.result_of(kept.entry, work)).report)
            return finished

        def prepared(job: Job) -> None:
            if job is self._job and job.error:
                self.view.show_text("This could not be computed", job.problem())
            elif job is self._job:
                self.view.wording = by_label(settings_of(job.value.command.name))
                self.view.show(job.value.report)

        self.display, wanted = kept is not None, kept and (kept.entry, is_wanted or bool(kept.finished))
        if wanted == self._shown:
            return
        if self._job:
            self._job.work.cancel()
        self._shown, self._job = wanted, Job(self, prepare, prepared) if wanted and wanted[1] else None
        if not (kept and kept.finished):
            self.view.show(None)
        if kept and not kept.finished:
            way = "Computing it again..." if is_wanted else "Enter computes it again, from the files."
            self.view.show_text(when(kept.entry), f"{kept.entry.verdict}\n\n{kept.entry.line}\n\n{way}")


class HistoryPane(Pane):
    NAME = "History"
    ABOUT = (
        "Every result in this folder, with its command and its verdict; no rows are stored. Enter brings one "
        "back. Space marks one, and sets it beside the one under the cursor. Ctrl+S saves those that are "
        "marked, or else this sitting's, as a report or a shell script. Ctrl+E clears it or turns it off."
    )
    BINDINGS = keys(
        ("space", "mark", "Mark, compare", "Set this beside another"),
        ("f", "other_file", "On another file", "Repeat, or rerun, this on new data"),
        ("delete", "forget", "Remove", "Delete this entry (Del)"),
        ("right_square_bracket", "tab(1)"),
        ("left_square_bracket", "tab(-1)"),
        ("ctrl+e", "settings", "Settings", "Clear the history, or turn it off"),
        ("escape", "to_list"),
        *SAVING_KEYS,
    ) + keys(("enter", "reopen", "Reopen", "Bring this work back"), priority=True)

    def __init__(self) -> None:
        super().__init__()
        self.list, self.differences, self.saver = NameList(can_focus=True), Banner(), Saver(self)
        self.sides = _Side(self), _Side(self)
        self.sides[0].view.twin, self.sides[1].view.twin = self.sides[1].view, self.sides[0].view
        self._kept: list[Kept] = []
        self._marked: list[HistoryEntry] = []
        self._computed: dict[str, Finished] = {}

    def compose(self) -> ComposeResult:
        yield from (self.list, self.differences, Horizontal(*self.sides), self.hint)

    def enter(self) -> None:
        self._computed = {}
        self._list(0)
        self.give_focus(self.list)

    def result_of(self, entry: HistoryEntry, work: Work | None = None) -> Finished:
        """It may have to be computed, so this is for a job's thread."""
        found = next((kept.finished for kept in self._kept if kept.entry is entry), None)
        if not found and entry.line not in self._computed:
            self._computed[entry.line] = Finished.of(_command_of(entry), work or Work())
        return found or self._computed[entry.line]

    def _list(self, highlighted: int) -> None:
        own = {kept.entry.identity: kept for kept in reversed(self.sitting.history)}
        stored = islice(stored_entries(this_folder()), _MOST_LISTED)
        self._kept = [*own.values(), *(Kept(entry) for entry in stored if entry.identity not in own)]
        self._kept.sort(key=lambda kept: kept.entry.time, reverse=True)
        self._marked = [entry for entry in self._marked if any(kept.entry == entry for kept in self._kept)]
        where = "Done in this folder" if is_on() else "This sitting only, as the history is off"
        self.list.border_title = f"{where}. Ctrl+S saves a report or a script"
        self._draw(highlighted)

    def _draw(self, highlighted: int) -> None:
        entries, text = [kept.entry for kept in self._kept], partial(plain, ascii_only=self.shell.ascii_only)
        times = [when(each) for each in entries]
        titles = [text(title) for title in _titles(entries)]
        widths = [min(max(map(len, each), default=0), self.app.size.width // 2) for each in (times, titles)]
        self.list.set_options(
            Content.assemble(
                ("● " if entry in self._marked else "  ") + f"{time:>{widths[0]}}  ",
                (shortened(title, widths[1]).ljust(widths[1]), "bold"),
                "  " + text(entry.verdict),
            )
            for entry, time, title in zip(entries, times, titles, strict=True)
        )
        if not entries:
            self.list.add_option("  Nothing yet. Each result that a pane finishes is kept here.")
        self.list.highlighted = min(highlighted, len(entries) - 1) if entries else None
        self.on_option_list_option_highlighted()

    @property
    def _current(self) -> Kept | None:
        return self._kept[self.list.highlighted] if self._kept and self.list.highlighted is not None else None

    def on_option_list_option_highlighted(self) -> None:
        current = self._current
        others = (kept for entry in self._marked[::-1] for kept in self._kept if kept.entry == entry)
        beside = next((kept for kept in others if kept is not current), None)
        self.sides[0].show(beside, True)
        self.sides[1].show(current, beside is not None)
        moved = f"On the right: {_differences(beside.entry, current.entry)}" if beside and current else ""
        self.differences.show(None, moved)
        self.on_highlighted()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_reopen()

    def action_to_list(self) -> None:
        self.give_focus(self.list)

    def stops(self) -> list[Widget]:
        return [self.list, *(side.view.board for side in self.sides if side.display)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "other_file":
            return self._current is not None and "FILE" in self._current.entry.values
        on_list = self.list.has_focus
        return {"to_list": not on_list, "reopen": on_list, "settings": True}.get(action, bool(self._kept))

    def action_tab(self, step: int) -> None:
        for side in self.sides:
            side.view.tabs.step(step)

    def action_reopen(self) -> None:
        if kept := self._current:
            reopen(kept, self)

    def action_other_file(self) -> None:
        def chosen(paths: Sequence[str] | None) -> None:
            if kept and paths:
                reopen(kept, self, paths)

        kept = self._current
        self.app.push_screen(FileChooser("On which file should it be run?", many=True), chosen)

    def action_mark(self) -> None:
        if kept := self._current:
            others, at = [each for each in self._marked if each != kept.entry], self.list.highlighted or 0
            is_new = others == self._marked
            self._marked = others + [kept.entry] * is_new
            self._draw((at + is_new) % len(self._kept))

    def action_forget(self) -> None:
        if kept := self._current:
            self.sitting.forget(kept.entry)
            self._list(self.list.highlighted or 0)

    def action_settings(self) -> None:
        choose_deed(self, "The history", history_deeds(self.shell, self.enter))

    def action_save(self) -> None:
        def saved(saving: Saving, path: Path) -> None:
            with suppress(OSError):
                path.chmod(path.stat().st_mode | 0o100 * (saving.ending == ".sh"))

        unmarked = (each.entry for each in self.sitting.history or filter(None, [self._current]))
        entries = sorted(self._marked or unmarked, key=lambda each: each.time)
        self.saver.save("mlhet report", history_savings(entries, self.result_of), saved)

    def action_copy(self) -> None:
        if kept := self._current:
            self.saver.copy(partial(self.result_of, kept.entry))

    def action_command(self) -> None:
        if kept := self._current:
            self.saver.show_command(_command_of(kept.entry))

    def usual_hint(self) -> str:
        if self.sides[0].display:
            return "* marks rows that differ. Ctrl+S saves the marked results as a report or a script."
        return self._current.entry.line if self._current else ""

    def glossary(self) -> Mapping[str, str]:
        return self.sides[1].view.board.glossary
