"""The app names an option by its label, where a shell would name its flag."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from mlhet.core.data.options import Setting
from mlhet.core.errors import Cancelled, InputError, Wording, worded
from mlhet.views.text import error_text, fault_text

_BY_KEY = dict.fromkeys(("--plot", "--output", "--save", "--scores", "--json", "--format"), "Ctrl+S")
_PLACES = {
    "effect": "Effect (F3)",
    "calibration": "“Calibration in full”",
    "compare": "Compare (F4)",
    "het sites": "Sites (F6)",
    "het fit": "“Fit a model”",
    "het apply": "“Apply a model”",
    "het pool": "“Pool results”",
    "itr explore": "“Explore”",
    "itr fit": "“Fit a rule”",
    "itr test": "“Test markers”",
    "itr select": "“Select markers”",
    "itr predict": "“Recommend”",
    "itr evaluate": "“Confirm”",
    "run report": "Ctrl+O in Runs",
    "run": "Ctrl+R in Runs",
} | dict.fromkeys(("het", "power", "convert"), "Calculator (F5)")
_QUESTIONS = {
    "File": "Which file?",
    "Files": "Which files?",
    "Join a file": "Which file has the columns to add?",
    "Weight files": "Which files hold the weights?",
    "Models": "Which saved model? Mark several to average them",
    "Results": "Which results, or which table of AUCs?",
    "Leave out": "Which columns should be left out?",
}
"""For the labels that do not name what a column or a file holds."""


def _named(label: str, value: str) -> str:
    return f"“{label}: {value.strip(chr(34))}”" if value else f"“{label}”"


def by_name(flag: str, value: str) -> str:
    """For an option that is no setting of the command at hand."""
    return _BY_KEY.get(flag) or _named(flag.lstrip("-").replace("-", " ").capitalize(), value)


def by_label(settings: Iterable[Setting]) -> Wording:
    labels = {setting.flag: setting.option.label for setting in settings}

    def wording(flag: str, value: str) -> str:
        if flag not in labels and (switch := flag.replace("--no-", "--", 1)) in labels:
            flag, value = switch, "no"
        return _named(labels[flag], value) if flag in labels else by_name(flag, value)

    return wording


def without_commands(text: str) -> str:
    """A message that points a shell's user to a command points to its place in the app."""

    def place(found: re.Match[str]) -> str:
        words = found[1].split()
        return _PLACES.get(" ".join(words[:2])) or _PLACES.get(words[0]) or found[0]

    return re.sub(r"`(?:mlhet )?([a-z][^`]*)`", place, text.replace("; - is standard input", ""))


def problem_text(error: Exception | None, wording: Wording) -> str:
    if error is None or isinstance(error, Cancelled):
        return ""
    can_be_mended = isinstance(error, InputError | OSError | MemoryError)
    return without_commands(error_text(error, wording)) if can_be_mended else fault_text(error)


def reason_for_asking(problem: str) -> str:
    """A message without the sentences that only put the question, which a list puts better."""
    sentences = re.split(r"(?<=[.?]) (?=[A-Z])", problem)
    return " ".join(each for each in sentences if not re.match(r"Which |Say which|Name it|.*=VALUE", each))


def values_suggested(error: Exception, flag: str) -> list[str]:
    """What a message proposes for this option, as in "give --id=none"."""
    found = []

    def note(mentioned: str, value: str) -> str:
        found.extend([value.strip('"')] * (mentioned == flag and bool(value)))
        return ""

    worded(getattr(error, "message", ""), note)
    return list(dict.fromkeys(found))


def analysis_of(pane: str, command: str) -> str:
    """Such as "Effect", or "Trial: fit"."""
    return pane if (task := command.split()[-1]) == pane.lower() else f"{pane}: {task}"


def title_of(values: Mapping[str, Sequence[str]]) -> str:
    """A command's files, with their joins and filters."""
    files = " + ".join(Path(each).name for flag in ("FILE", "--join") for each in values.get(flag, ()))
    return ", ".join([files, *values.get("--where", ())])


def question_for(setting: Setting) -> str:
    label, is_plural = setting.option.label, setting.repeated or setting.listed
    if label in _QUESTIONS:
        return _QUESTIONS[label]
    noun = "the " + (label if label[1:2].isupper() else label[0].lower() + label[1:]).removeprefix("the ")
    if setting.option.role == "column":
        return f"Which columns hold {noun}?" if is_plural else f"Which column holds {noun}?"
    if setting.option.role == "level":
        return f"Which {'are' if is_plural else 'is'} {noun}?"
    return f"Which file holds {noun}?" if setting.option.role == "input" else f"{label}?"
