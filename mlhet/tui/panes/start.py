"""The first screen: the work last done here, runs to resume, the samples and recent files."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from mlhet.files.history import HistoryEntry, stored_entries, this_folder
from mlhet.files.preferences import RecentFile
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.pane import Pane
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.requests import OpenFiles, Visit
from mlhet.tui.state.samples import SAMPLES
from mlhet.tui.state.sitting import Kept, when
from mlhet.tui.state.wording import analysis_of, title_of
from mlhet.tui.widgets.name_list import NameList
from mlhet.views.text import plain

_NAME = """\
█▄ ▄█ █    █  █ █▀▀▀ ▀▀█▀▀
█ ▀ █ █    █▀▀█ █▀▀    █
▀   ▀ ▀▀▀▀ ▀  ▀ ▀▀▀▀   ▀"""
_PURPOSE = (
    "Effect sizes of classifiers,",
    "heterogeneity between sites,",
    "and who benefits from a treatment.",
)
_MOST_RUNS, _MOST_WORK, _ENTRIES_READ = 3, 4, 30
_TITLE_WIDTH = 38
_ROWS_AROUND_THE_LIST = 5


class _Start(NamedTuple):
    title: str
    detail: str = ""
    hint: str = ""
    action: Callable[[], object] | None = None
    """None for a heading."""


class StartPane(Pane):
    NAME = "Start"
    ABOUT = (
        "Start from a question, on simulated data, or open a table of your own with Ctrl+O. A file of labels "
        "and scores goes straight to its effect sizes; any other is shown in Data."
    )
    BINDINGS = keys(
        ("enter,space,right", "choose", "Start"),
        ("ctrl+r", "resume", "Resume", "Resume the last unfinished run"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.list = NameList(can_focus=True)
        self._entries: list[_Start] = []
        self._runs: list[_Start] = []
        self._work: list[HistoryEntry] = []

    def compose(self) -> ComposeResult:
        rows = ["", "m l h e t", ""] if self.shell.ascii_only else _NAME.splitlines()
        title = Content("\n").join(
            Content.assemble((row.ljust(_TITLE_WIDTH), "bold $primary"), (words, "$muted"))
            for row, words in zip(rows, _PURPOSE, strict=True)
        )
        yield from (Vertical(Static(title, id="name"), self.list), self.hint)

    def _starts(self) -> Iterator[_Start]:
        post = self.app.post_message
        if self._runs:  # the newest is one step up from the first sample
            yield from (_Start("Unfinished runs"), *reversed(self._runs))
        yield from [_Start("Last done in this folder")] * bool(self._work)
        for entry in self._work:
            title = f"{when(entry)}  {title_of(entry.values) or analysis_of(entry.pane, entry.command)}"
            yield _Start(title, entry.verdict or entry.command, entry.line, partial(self._reopen, entry))
        yield _Start("Samples")
        for sample in SAMPLES:
            hint = f"Opens simulated data in {sample.pane}."
            yield _Start(sample.question, " + ".join(sample.files), hint, partial(post, sample.opening()))
        hint = "Sliders for the accuracy at a new site, and for the size of a study."
        yield _Start("How large must my study be?", "needs no data", hint, partial(post, Visit("Calculator")))
        yield _Start("Your files")
        kinds, hint = "CSV, Excel, R, Stata, SPSS, SAS, …", "Ctrl+O does this in every pane."
        yield _Start("Open a file…", kinds, hint, partial(self.app.run_action, "open"))
        listed = set().union(*map(_files_of, self._work))
        for file in (file for file in self.sitting.preferences.recent if file.path not in listed):
            near = Path(_near(file.path))
            yield _Start(near.name, str(near.parent), file.path, partial(self._open_recent, file))

    def _reopen(self, entry: HistoryEntry) -> None:
        from mlhet.tui.opening import reopen

        reopen(next((kept for kept in self.sitting.history if kept.entry == entry), Kept(entry)), self)

    def _open_recent(self, file: RecentFile) -> None:
        """As it was last analysed, in whichever folder."""
        if entry := next((each for each in stored_entries() if file.path in _files_of(each)), None):
            self._reopen(entry)
        else:
            self.app.post_message(OpenFiles([_near(file.path)], file.pane, file.roles))

    def enter(self) -> None:
        """Of several tries at one question and file, the last is listed; so too of all calculations."""
        latest: dict[object, HistoryEntry] = {}
        for entry in islice(stored_entries(this_folder()), _ENTRIES_READ):
            files = entry.values.get("FILE")
            latest.setdefault((entry.command, files) if files else entry.pane, entry)
        if self._work != (work := list(latest.values())[:_MOST_WORK]):
            self._work, self._entries = work, []  # which puts the cursor on the newest
        self._list()
        self.give_focus(self.list)
        if os.path.isdir("mlhet-runs"):  # noqa: PTH112
            job_before_keys(self, lambda work: self._find_runs(), self._found)

    def _list(self) -> None:
        def option(start: _Start, is_first: bool) -> Option:
            title, detail = (plain(text, self.shell.ascii_only) for text in start[:2])
            if not start.action:
                gap = "\n" * (not is_first and self.app.size.height > 20)
                return Option(Content(gap + title), disabled=True)
            return Option(Content.assemble(f"  {title}  ".ljust(_TITLE_WIDTH), (detail, "dim")))

        before = self._entries[self.list.highlighted or 0].title if self._entries else ""
        self._entries = list(self._starts())
        self.list.set_options(option(start, not place) for place, start in enumerate(self._entries))
        titles = [start.title for start in self._entries]
        first = titles.index("Last done in this folder" if self._work else "Samples") + 1
        self.list.highlighted = titles.index(before) if before in titles else first

    def on_resize(self) -> None:
        self.list.styles.max_height = max(self.size.height - _ROWS_AROUND_THE_LIST, 1)

    def _find_runs(self) -> list[_Start]:
        from mlhet.runs.listing import list_runs
        from mlhet.tui.state.earlier_runs import question_of, resuming_values

        return [
            _Start(
                f"Resume {run.finished:,} of {run.requested:,}",
                question_of(run.setup.study),
                f"Stored in {run.folder}.",
                partial(self.app.post_message, Visit("Runs", f"run {run.setup.study}", resuming_values(run))),
            )
            for run in [run for run in list_runs() if run.state == "unfinished"][:_MOST_RUNS]
        ]

    def _found(self, job: Job) -> None:
        self._runs = job.value or []
        self._list()
        self.refresh_bindings()

    def on_option_list_option_highlighted(self) -> None:
        self.show_hint()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        if action := self._entries[self.list.highlighted or 0].action:
            self.app.call_later(action)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "resume" or bool(self._runs)

    def action_resume(self) -> None:
        self.list.highlighted = self._entries.index(self._runs[0])
        self.action_choose()

    def stops(self) -> list[Widget]:
        return [self.list]

    def usual_hint(self) -> str:
        return self._entries[self.list.highlighted or 0].hint if self._entries else ""

    def menu(self) -> Iterable[Deed]:
        for sample in SAMPLES:
            opening = partial(self.app.post_message, sample.opening())
            yield Deed(f"Sample: {sample.question}", " + ".join(sample.files), opening)


def _files_of(entry: HistoryEntry) -> set[str]:
    return {str(Path(entry.folder, path)) for path in entry.values.get("FILE", ())}


def _near(name: str) -> str:
    """Relative, if the file is under this folder."""
    return str(Path(name).relative_to(Path.cwd())) if Path(name).is_relative_to(Path.cwd()) else name
