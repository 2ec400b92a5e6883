"""Saving a result: what to save, and under which name."""

from collections.abc import Sequence
from pathlib import Path

from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from mlhet.core.data.options import user_path
from mlhet.core.errors import InputError, listing
from mlhet.files.write import WouldReplace, check_destination
from mlhet.tui.dialogs.chooser import choose_one
from mlhet.tui.dialogs.dialog import Dialog
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.shell import job_before_keys
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.savings import Saving
from mlhet.tui.state.wording import by_name, problem_text
from mlhet.tui.widgets.name_list import NameList

_REPLACE = "Yes, and lose what it holds"


class SaveDialog(Dialog[tuple[Saving, Sequence[Path]]]):
    """The name's ending and the highlighted kind follow each other. It closes with the files written."""

    BINDINGS = keys(
        ("enter", "save", "Save"),
        ("down,tab", "step(1)", "Kind"),
        ("up,shift+tab", "step(-1)"),
        priority=True,
    )

    def __init__(self, stem: str, savings: Sequence[Saving], inputs: Sequence[Path]) -> None:
        super().__init__()
        self.savings, self.inputs = savings, inputs
        self.listed = [kind for kind in savings if kind.description]
        self.entry = Input(stem + savings[0].ending, compact=True)
        self.kinds = NameList(*(f"{kind.ending:<15}{kind.description}" for kind in self.listed))
        self.message = Static(classes="error")
        self._may_replace: list[Path] = []
        self._job: Job | None = None

    def body(self) -> Widget:
        return self.titled("Save as", [self.entry, self.message, self.kinds])

    def _kind(self) -> Saving:
        """The highlighted kind if the name agrees with it, else the one that the name asks for."""
        current = self.listed[self.kinds.highlighted or 0]
        suffix = Path(self.entry.value).suffix.lower()
        for kind in self.savings:
            if kind.ending != suffix and f"-{self.entry.value}".endswith(kind.ending):  # such as rule.json
                return kind
        if suffix and current.ending.endswith(suffix):
            return current
        return next((kind for kind in self.savings if kind.ending == suffix), current)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if (kind := self._kind()) in self.listed:
            self.kinds.highlighted = self.listed.index(kind)
        self.message.update("")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        index = ((self.kinds.highlighted or 0) + step) % len(self.listed)
        endings = [kind.ending for kind in self.savings if self.entry.value.endswith(kind.ending)]
        self.kinds.highlighted = index
        stem = self.entry.value.removesuffix(max(endings, key=len, default=""))
        self.entry.value = stem + self.listed[index].ending
        self.entry.select_all()  # so that a name can still be typed over it

    def action_save(self, force: bool = False) -> None:
        if self._job or not self.entry.value.strip():
            return
        kind = self._kind()
        try:
            path = user_path(self.entry.value.strip())
            if not (path.suffix and kind.ending.endswith(path.suffix.lower())):  # never CSV as `.xlsx`
                path = Path(f"{path}{kind.ending}")
            check_destination(path, self.inputs)
        except (InputError, OSError) as error:
            self.message.update(self.content(problem_text(error, by_name)))
            return
        self.message.update("Saving...")
        self._job = job_before_keys(
            self, lambda work: self._write(kind, path, force), lambda job: self._saved(job, kind)
        )

    def _write(self, kind: Saving, path: Path, force: bool) -> list[Path]:
        """Nothing is written until every file that it would replace has been agreed to."""
        files = kind.files(path)
        for each in files:
            check_destination(each, self.inputs)
        if (existing := [each for each in files if each.exists()]) and existing != self._may_replace:
            self._may_replace = existing
            raise InputError(f"{listing(existing, 3)} exists. Enter again replaces it.")
        for each, write in files.items():
            write(each, force=force)
        return list(files)

    def _saved(self, job: Job, kind: Saving) -> None:
        self._job = None
        if isinstance(job.error, WouldReplace):  # not an earlier result, so a hasty Enter must not lose it
            self.message.update("")
            reason = f"{job.error.path}: {job.error.reason}."
            offer = Offer("Replace it all the same?", ["No, choose another name", _REPLACE], reason=reason)
            choose_one(self, offer, lambda said: said == _REPLACE and self.call_later(self.action_save, True))
        elif job.error:
            self.message.update(self.content(job.problem()))
        else:
            self.answer((kind, job.value))
