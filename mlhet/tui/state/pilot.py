"""A plan from a pilot whose analysis is at hand, so that the sliders need not wait for another."""

from typing import Any

from mlhet.commands.catalog import settings_of, value_typed
from mlhet.commands.command import Outcome
from mlhet.core.data.options import settings_in
from mlhet.core.heterogeneity.options import Planning
from mlhet.tui.state.command_line import CommandLine
from mlhet.tui.state.finished import Finished

PLAN = "het plan"
PLANNING = {setting.flag for setting in settings_in(Planning)}
ON_A_PILOT = ("--target", "--per-class", "--sites")


def is_pilot_of(command: CommandLine, earlier: Finished) -> bool:
    ours, theirs = (
        {flag: words for flag, words in each.values.items() if flag not in PLANNING}
        for each in (command, earlier.command)
    )
    return earlier.command.name in (PLAN, "het sites") and ours == theirs and not earlier.is_outdated


def planned(command: CommandLine, earlier: Finished) -> Finished:
    """What running `command` would give."""
    from mlhet.core.heterogeneity.model.planner import plan_study

    typed = {each: value_typed(each, command.values.get(each.flag, ())) for each in settings_in(Planning)}
    asked: dict[str, Any] = {each.name: each.checked(value) for each, value in typed.items()}
    options = {each.name: earlier.outcome.options.get(each.name) for each in settings_of(PLAN)} | asked
    source: Any = earlier.outcome.result
    return Finished.from_outcome(command, Outcome(plan_study(source.pilot, **asked), options), earlier.stamps)
