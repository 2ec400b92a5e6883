"""A pane that offers several commands, and keeps the last result of each."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from mlhet.tui.panes.asking import AskingPane
from mlhet.tui.state.finished import Finished
from mlhet.tui.widgets.tabs import TabStrip


class Task(NamedTuple):
    """One of the commands that a pane offers."""

    command: str
    title: str
    about: str = ""


class TasksPane(AskingPane):
    TASKS: ClassVar[Sequence[Task]]
    """The usual one first."""

    def __init__(self) -> None:
        super().__init__()
        self.command_name = self.tasks()[0].command
        self.task_strip = TabStrip(id="tasks")
        self.task_strip.display = len(self.TASKS) > 1
        self.results: dict[str, Finished] = {}
        """The last of each task."""

    def start_afresh(self) -> None:
        raise NotImplementedError

    def present(self, finished: Finished, is_step: bool = False) -> None:
        raise NotImplementedError

    def show_tasks(self) -> None:
        self.task_strip.meanings = [task.about for task in self.tasks()]
        commands = [task.command for task in self.tasks()]
        self.task_strip.show([task.title for task in self.tasks()], commands.index(self.command_name))

    def tasks(self) -> Sequence[Task]:
        return self.TASKS

    def choose_task(self, command: str) -> None:
        if command != self.command_name:
            self.command_name = command
            self.start_afresh()
            if earlier := self.results.get(command):
                self.present(earlier)

    def switch_to(self, command: str) -> None:
        keeps_focus = self.task_strip is self.screen.focused
        self.choose_task(command)
        self.enter()
        if keeps_focus:
            self.give_focus(self.task_strip)

    def step_task(self, step: int) -> None:
        commands = [task.command for task in self.tasks()]
        self.switch_to(commands[(commands.index(self.command_name) + step) % len(commands)])

    def enter_again(self) -> None:
        if self.task_strip.display:
            self.focus_result()
            self.step_task(1)

    def on_tab_strip_tab_chosen(self, event: TabStrip.TabChosen) -> None:
        self.switch_to(self.tasks()[event.index].command)

    def menu(self) -> Iterable[tuple[str, str, Callable[[], object]]]:
        for task in self.tasks() if len(self.tasks()) > 1 else ():
            yield f"{self.NAME}: {task.title}", task.about, partial(self.switch_to, task.command)
