"""The calculator's tasks: each one's sliders, its starting values and what it plots."""

from collections.abc import Mapping
from typing import NamedTuple

from mlhet.tui.panes.analysis import Task
from mlhet.tui.state.command_line import Values
from mlhet.tui.state.sweep import Plotted


class Desk(NamedTuple):
    task: Task
    sliders: Mapping[str, str]
    """The flags that a small screen shows, each with the value that it starts at."""
    plotted: Plotted | None = None


DESKS = {
    desk.task.command: desk
    for desk in (
        Desk(
            Task("het predict", "Predict", "The accuracy to expect at a new site, from d and f."),
            {"--d": "2", "--f": "0.5", "--subtypes": ""},
            Plotted("Accuracy", {"training": "accuracy_train", "new site": "accuracy_test"}, pinned=1),
        ),
        Desk(
            Task("het plan", "Plan a study", "The sites and subjects that an accuracy at a new site needs."),
            {"--d": "2", "--f": "0.5", "--n-features": "100", "--per-class": "50", "--target": "0.7"},
            Plotted(
                "Sites needed",
                {"expected": "sites", "at best": "sites_low", "at worst": "sites_high"},
                is_count=True,
            ),
        ),
        Desk(
            Task("power", "Sample size", "The subjects needed to validate a model, or to tell two apart."),
            {"--auc": "0.8", "--prevalence": "0.2", "--width": ""},
            Plotted("Subjects needed", {"in all": "n", "for the AUC": "n_auc"}, is_count=True),
        ),
        Desk(
            Task("convert", "Convert", "A published accuracy, AUC or effect size as the other two."),
            {"--accuracy": "0.8", "--auc": "", "--d": ""},
            Plotted("Accuracy and AUC", {"accuracy": "accuracy", "AUC": "auc"}),
        ),
        Desk(
            Task("het estimate", "From two studies", "f from two accuracies, or from files of weights."),
            {"--train-accuracy": "0.85", "--test-accuracy": "0.7", "--subtypes": ""},
            Plotted("Shared pattern (f)", {"f": "f"}, y_range=(0, 1)),
        ),
        Desk(
            Task("het curve", "Growth", "Accuracy against sample size, as samples take in more subtypes."),
            {"--d": "2", "--f": "", "--n0": ""},
        ),
    )
}
MODEL_TASKS = ("het predict", "het plan", "het curve")
MODEL = ("--d", "--f")
"""What those tasks share: moved in one, it moves in all."""
ONE_OF = {"convert": ("--accuracy", "--auc", "--d")}
"""Forms of one value, of which a task takes only one."""


def starting_values(command: str) -> Values:
    return {flag: (text,) for flag, text in DESKS[command].sliders.items() if text}


def outdated_by(flag: str, command: str) -> list[str]:
    """What would contradict a new value: another form of it, its measured limits, or what a file measures."""
    if flag == "FILE":
        return [each for each in DESKS[command].sliders if each != "--target" and command != "het curve"]
    group = ONE_OF.get(command, ())
    return [*(each for each in group if flag in group and each != flag), f"{flag}-low", f"{flag}-high"]
