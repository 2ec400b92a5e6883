"""The equations, the planners and the conversions, with a curve against whichever slider has the focus."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from textual.widget import Widget

from mlhet.core.data.options import Setting
from mlhet.tui.job import Job
from mlhet.tui.keys import keys
from mlhet.tui.panes.analysis import AnalysisPane
from mlhet.tui.panes.desks import DESKS, MODEL, MODEL_TASKS, ONE_OF, outdated_by, starting_values
from mlhet.tui.state.command_line import CommandLine, Values, rounded
from mlhet.tui.state.finished import Finished
from mlhet.tui.state.offer import Deed
from mlhet.tui.state.pilot import ON_A_PILOT, PLAN, PLANNING, is_pilot_of, planned
from mlhet.tui.state.requests import Visit
from mlhet.tui.state.setup import PaneSetup
from mlhet.tui.state.sweep import Plotted, Sweep, Traced, chart_of
from mlhet.tui.state.tables import Choices
from mlhet.tui.state.wording import title_of
from mlhet.views.changes import figure
from mlhet.views.report import Curves, Report, Section

_MOST_PINS = 3
_ROWS_FOR_EVERY_SLIDER = 34


class CalculatorPane(AnalysisPane):
    NAME, KEY = "Calculator", "F5"
    ABOUT = (
        "What does heterogeneity do to an accuracy, and how large must a study be? d is the effect size "
        "within one site, and f the share of the disease pattern that two sites have in common. The curve "
        "is drawn against the slider that has the focus."
    )
    TASKS = tuple(desk.task for desk in DESKS.values())
    LIVE = True
    HAS_SIDEBAR = False  # the sliders are its settings, and a sidebar would stand empty
    BINDINGS = keys(("p", "pin", "Pin", "Keep the present curve for comparison"))

    def __init__(self) -> None:
        super().__init__()
        self._values = {command: starting_values(command) for command in DESKS}
        self._along, self.view.banner.is_whole = "", True
        self._pins: list[Finished] = []
        self._swept: dict[object, list[list[float]]] = {}
        self._sweeping: Job | None = None
        self._chart: Curves | None = None

    @property
    def choices(self) -> Choices:
        return Choices(self._values[self.command_name])

    @property
    def _has_pilot(self) -> bool:
        return self.command_name == PLAN and bool(self.choices.get("FILE"))

    def body(self) -> Sequence[Widget]:
        return self.sliders, self.view

    def is_worth_keeping(self, finished: Finished) -> bool:
        return finished.command != CommandLine.of(self.command_name, starting_values(self.command_name))

    def slider_settings(self) -> Sequence[Setting]:
        usual = ON_A_PILOT if self._has_pilot else DESKS[self.command_name].sliders
        has_room, has_file = self.app.size.height >= _ROWS_FOR_EVERY_SLIDER, bool(self.choices.get("FILE"))
        if has_file and self.command_name == "het estimate":  # weights take the place of accuracies
            return []
        others = [
            setting
            for setting in self.settings()
            if setting.flag not in usual and not setting.option.rare and not has_file
            if has_room or (self.choices.get(setting.flag) and not self.form.field(setting.flag))
        ]
        return [each for each in (*map(self.setup.setting, usual), *others) if each and each.option.slider]

    def for_the_form(self, setup: PaneSetup) -> PaneSetup:
        """Less the sliders, and less what only a file gives a meaning to."""
        idle = {field.setting.flag for field in self.sliders.fields}.union(
            PLANNING if self._has_pilot else ()
        )
        if not setup.table:
            idle |= {each.flag for each in setup.settings if each.option.role in ("column", "level")}
            idle |= {"--model", "--harmonise"}
        return setup._replace(settings=[each for each in setup.settings if each.flag not in idle])

    def focus_result(self) -> None:
        if self.asker.display or not self.sliders.fields:
            super().focus_result()
        else:
            self.give_focus(self.sliders.field(self._along) or self.sliders.fields[0])

    def choose_task(self, command: str) -> None:
        if command != self.command_name:
            self._along, self._pins, self._chart = "", [], None
        super().choose_task(command)

    def change(self, changes: Values, is_step: bool = False) -> None:
        for flag, words in changes.items():
            self._take(flag, words)
            if flag == "FILE" and not words:  # nothing measures them any more
                own = {flag: each for flag, each in self.choices.own.items() if self.sliders.field(flag)}
                shared = {flag: self._values["het predict"].get(flag, ()) for flag in MODEL}
                self.choices.restore(starting_values(self.command_name) | own)
                self.choices.update(shared if self.command_name == PLAN else {})
        super().change(changes, is_step)

    def _take(self, flag: str, words: tuple[str, ...]) -> None:
        """Each task keeps its own values, as one flag may mean two things. But d and f go along."""
        is_of_the_model = self.command_name in MODEL_TASKS and flag in MODEL
        for command in (MODEL_TASKS if is_of_the_model else [self.command_name]) if words else ():
            values = self._values[command]
            if command == PLAN and flag in MODEL and "FILE" in values:  # a pilot takes their place
                continue
            for outdated in outdated_by(flag, command) if values.get(flag) != words else ():
                values.pop(outdated, None)
            values[flag] = words

    def start(self, command: CommandLine, is_step: bool = False) -> None:
        """A pilot that has been analysed already is not analysed again."""
        at_hand = [self.finished, *(kept.finished for kept in reversed(self.sitting.history))]
        pilot = next((each for each in at_hand if each and is_pilot_of(command, each)), None)
        if self._has_pilot and pilot:
            self.runner.start(command, is_step=is_step, shortcut=partial(planned, command, pilot))
        else:
            super().start(command, is_step)

    # The curve

    def on_descendant_focus(self) -> None:
        if (slider := self.sliders.focused) and slider.setting.flag != self._along:
            self._along = slider.setting.flag
            self._draw_again()

    def present(self, finished: Finished, is_step: bool = False, moved: str = "") -> None:
        self.finished, self.view.context.display = finished, "FILE" in finished.command.values
        self._trace()
        super().present(finished, is_step, moved)

    def _draw_again(self) -> None:
        if self.finished:
            self._trace()
            self.view.show_tabs(self.for_screen(self.finished.report))

    def _sweep_of(self, finished: Finished, along: Setting, plotted: Plotted) -> Sweep:
        group = ONE_OF.get(self.command_name, ())
        if along.flag not in group:
            return Sweep(finished.command, along, plotted)
        values = {flag: words for flag, words in finished.command.values.items() if flag not in group}
        here = finished.command.values.get(along.flag) or finished.in_use()[along.flag]
        return Sweep(CommandLine.of(self.command_name, values | {along.flag: here}), along, plotted)

    def _trace(self) -> None:
        """The last curve stays until a job has computed the next."""
        plotted = DESKS[self.command_name].plotted
        along = self.setup.setting(self._along or next(iter(DESKS[self.command_name].sliders)))
        if not (self.finished and plotted and along) or "FILE" in self.finished.command.values:
            self._chart = None
            return
        results = [self.finished, *self._pins]
        sweeps = [self._sweep_of(finished, along, plotted) for finished in results]
        if lacking := [sweep for sweep in sweeps if sweep.key not in self._swept]:
            if self._sweeping:
                self._sweeping.work.cancel()
            self._sweeping = Job(self, lambda work: {s.key: s.compute(work) for s in lacking}, self._traced)
        else:
            names = ["", *(f"pinned: {self._difference(pin)}" for pin in self._pins)]
            rows = [self._swept[sweep.key] for sweep in sweeps]
            data = [each.report.data for each in results]
            self._chart = chart_of([*map(Traced, sweeps, rows, data, names)])

    def _traced(self, job: Job) -> None:
        if job is self._sweeping and not job.error:
            self._swept |= job.value
            self._draw_again()
        elif job is self._sweeping and job.problem():
            self.complain(job.problem(self.setup.wording))

    def _difference(self, pin: Finished) -> str:
        now: Values = self.finished.command.values if self.finished else {}
        parts = [
            f"{setting.option.label} {' '.join(pin.command.values.get(setting.flag, [str(setting.default)]))}"
            for setting in self.settings()
            if pin.command.values.get(setting.flag) != now.get(setting.flag) and setting.flag != self._along
        ]
        return ", ".join(parts[:2]) or "the same curve"

    def for_screen(self, report: Report) -> Report:
        """Under the sliders there is room for the pictures alone, so the numbers get a tab of their own."""
        if not report.sections:
            return report
        first, *rest = report.sections
        pictures = [block for block in (self._chart, *first.blocks) if isinstance(block, Curves)]
        numbers = [block for block in first.blocks if not isinstance(block, Curves)]
        if not pictures:
            return report
        tabs = [Section(first.name, pictures.copy), *[Section("Numbers", numbers.copy)] * bool(numbers)]
        return replace(report, sections=[*tabs, *rest])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        own = {"pin": self._chart is not None, "run": False} | ({"undo": True} if self._pins else {})
        return own[action] if action in own else super().check_action(action, parameters)

    def action_pin(self) -> None:
        def pin(finished: Finished) -> None:
            self._pins = [*(each for each in self._pins if each is not finished), finished][-_MOST_PINS:]
            self._draw_again()
            self.say("Pinned. Move another slider, then come back to this one to compare the curves.")
            self.refresh_bindings()

        self.with_result(pin)

    def action_undo(self) -> None:
        if not self._pins:
            return super().action_undo()
        self._pins.pop()
        self._draw_again()
        self.refresh_bindings()

    # From the other panes

    def receive(self, visit: Visit) -> None:
        if visit.command == PLAN and visit.values and not (visit.finished or visit.against):
            target = self._values[PLAN].get("--target", ("0.7",))
            visit = replace(visit, values={"--target": target, **visit.values})
        super().receive(visit)
        for flag in MODEL if visit.values else ():
            self._take(flag, self.choices.get(flag))

    def next_steps(self) -> Sequence[Deed]:
        if self._has_pilot:
            return [Deed("Plan without the pilot", "From d and f.", partial(self.change, {"FILE": ()}))]
        for kept in reversed(self.sitting.history):
            if kept.finished and math.isfinite(d := figure(kept.finished.report.data, "results.d_ml_auc")):
                source = title_of(kept.entry.values)
                return [Deed(f"Take d = {d:.2f} from Effect", source, partial(self._take_d, d))]
        return [self.step_to("Plan a study", PLAN)] * (self.command_name == "het predict")

    def _take_d(self, d: float) -> None:
        self.choose_task(self.command_name if self.command_name in MODEL_TASKS else "het predict")
        self._take("--d", rounded(d))
        self.enter()
