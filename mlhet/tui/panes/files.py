"""The first pane: recent files and samples, a preview of the open file, and the choice of its columns."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from platformdirs import user_cache_path
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from mlhet.tui.job import Job
from mlhet.tui.panes.pane import Pane
from mlhet.tui.widgets.name_list import NameList
from mlhet.views.text import plain

if TYPE_CHECKING:
    from mlhet.tui.widgets.preview import Preview


class Sample(NamedTuple):
    question: str
    pane: str
    files: tuple[str, ...]
    values: dict[str, tuple[str, ...]]


SAMPLES = (
    Sample("How strong is my classifier?", "Effect", ("scores.csv",), {}),
    Sample("Did it hold in a new sample?", "Compare", ("scores.csv", "scores_test.csv"), {}),
    Sample("Will it hold at another site?", "Sites", ("sites.csv",), {}),
    Sample(
        "Does a biomarker improve who gets which treatment?",
        "Trial",
        ("trial.csv",),
        {
            "--arm": ("arm",),
            "--outcome": ("improvement",),
            "--candidates": ("age", "sex", "bmi", "smoker", "severity", "crp", "albumin", "genotype"),
        },
    ),
)


class FilesPane(Pane):
    ABOUT = (
        "Open a table: CSV, tab- or space-separated, .gz, Excel, Parquet or MATLAB. A file of labels and "
        "scores goes straight to its effect sizes.\n\n"
        "Without a file, F5 asks what heterogeneity would do to an accuracy, and F8 runs the papers' "
        "simulations. The samples are simulated."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "app.show('Effect')", "Run", key_display="^r", tooltip="Show the effect sizes")
    ]

    preview: "Preview | None" = None
    unplaced: str | None = None
    """The open file, if it is not plainly one of scores: it may be meant for Sites or Trial."""
    is_just_opened = False

    @property
    def sample_folder(self) -> Path:
        return user_cache_path("mlhet") / "sample_data"

    def compose(self) -> ComposeResult:
        self.starts = NameList(can_focus=True)
        self.welcome = Static(self.ABOUT, classes="welcome", markup=False)
        self._actions: list[Callable[[], object] | None] = []
        yield from (self.starts, self.welcome, self.status)

    def menu(self) -> Iterable[tuple[str, str, Callable[[], object]]]:
        for sample in SAMPLES:
            yield f"Sample: {sample.question}", ", ".join(sample.files), partial(self.open_sample, sample)

    def enter(self) -> None:
        entries: list[tuple[str, Callable[[], object] | None]] = [("Samples", None)]
        entries += [(f"  {sample.question}", partial(self.open_sample, sample)) for sample in SAMPLES]
        entries += [("Your files", None), ("  Open a file...", self.mlhet.action_open)]
        for name in map(_near, self.mlhet.preferences.recent):
            entries.append((f"  {Path(name).name}  ({Path(name).parent})", partial(self.open, [name])))
        self._actions = [action for _, action in entries]
        self.starts.set_options(Option(Content(plain(text)), disabled=not action) for text, action in entries)
        self.starts.highlighted = len(SAMPLES) + 2 if self.values.get("FILE") else 1
        self.starts.focus()
        self.say("Up/Down and Enter: start from a sample or a file.")
        if self.values.get("FILE"):
            self.call_later(self._show_preview, False)

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if action := self._actions[event.option_index]:
            self.app.call_later(action)

    def open(self, paths: Sequence[str]) -> None:
        self.mlhet.replace_values("Files", {"FILE": tuple(paths)})
        self.unplaced, self.is_just_opened = paths[0], True
        self.starts.highlighted = len(SAMPLES) + 2
        self.call_later(self._show_preview, True)

    def reset(self) -> None:
        self.unplaced = None
        if self.preview:
            self.preview.clear()

    async def _show_preview(self, is_new: bool) -> None:
        from mlhet.tui.widgets.preview import Preview

        if self.preview is None:
            self.preview = Preview(self)
            self.welcome.display = False
            self.add_class("-open")
            await self.mount(self.preview)
        self.preview.load(is_new)

    def open_sample(self, sample: Sample) -> None:
        def write(work: object) -> None:
            from mlhet.files.samples import write_samples

            write_samples(self.sample_folder, replace=True)

        def written(job: Job) -> None:
            self.say(job.problem)
            if not job.error:
                values = {"FILE": tuple(str(self.sample_folder / name) for name in sample.files)}
                self.app.call_later(self.mlhet.start, sample.pane, values | sample.values, run=True)

        self.say("Opening the sample...")
        self.mlhet.type_ahead.hold(Job(self, write, written).is_running)

    def in_focus(self) -> tuple[str, str] | None:
        return self.preview.form.explanation() if self.preview else None


def _near(name: str) -> str:
    """Relative, if the file is under this folder."""
    return str(Path(name).relative_to(Path.cwd())) if Path(name).is_relative_to(Path.cwd()) else name
