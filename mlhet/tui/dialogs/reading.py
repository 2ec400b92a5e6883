"""Short questions: a filter, the key of a join, how a file is read, and the threshold."""

from collections.abc import Callable, Sequence
from pathlib import Path

from textual.dom import DOMNode

from mlhet.core.data.options import Setting
from mlhet.tui.dialogs.chooser import choose_one
from mlhet.tui.dialogs.prompt import Prompt
from mlhet.tui.state.command_line import Values, fixed_choices, words_typed
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.setup import PaneSetup
from mlhet.tui.state.tables import HOW_TO_READ, READING
from mlhet.tui.state.wording import question_for

_AIMS = {"For a sensitivity of…": "--sensitivity", "For a specificity of…": "--specificity"}
_RULES = {"Youden's: the best balance of the two": ("youden",), "The default": ()}


def ask_for_threshold(asker: DOMNode, setup: PaneSetup, then: Callable[[Values], object]) -> None:
    def chosen(name: str) -> None:
        if aim := setup.setting(_AIMS.get(name)):
            ask_for_value(asker, aim, f"{aim.option.help} Such as 90, or 0.9.", then)
        else:
            then(dict.fromkeys(_AIMS.values(), ()) | {"--threshold": _RULES.get(name, (name,))})

    reason = "Choose a rule, or type the threshold itself."
    choose_one(asker, Offer("Which threshold?", [*_AIMS, *_RULES], reason=reason, takes_text=True), chosen)


def ask_for_filter(asker: DOMNode, start: str, then: Callable[[str], object], problem: str = "") -> None:
    def answered(text: str | None) -> None:
        if text:
            then(text.strip())

    help = "Such as site=A,B or site!=C or age>=65. It holds in every analysis of this table."
    asker.app.push_screen(Prompt("Keep the rows where", f"! {problem}" if problem else help, start), answered)


def join_keys(ours: Sequence[str], under_cursor: str, theirs: Sequence[str], their_path: str) -> Offer:
    """The names that both files have, then the column under the cursor against each of theirs."""
    keys = {name: "in both files" for name in ours if name in theirs}
    keys.setdefault("row", "none: pair the rows in their order")
    for name in (name for name in theirs if name != under_cursor):
        keys[f"{under_cursor}={name}"] = f"{name} in {Path(their_path).name}"
    return Offer("Which column matches the rows?", list(keys), keys, takes_text=True)


def ask_how_to_read(asker: DOMNode, values: Values, then: Callable[[Values], object]) -> None:
    def ask(label: str) -> None:
        setting = settings[label]
        ask_for_value(asker, setting, setting.option.help, then, now[label])

    settings = {READING[flag].option.label: READING[flag] for flag in (*HOW_TO_READ, "--na")}
    now = {label: ",".join(values.get(setting.flag, ())) for label, setting in settings.items()}
    choose_one(asker, Offer("How should the file be read?", list(settings), now), ask)


def ask_for_value(
    asker: DOMNode, setting: Setting, reason: str, then: Callable[[Values], object], now: str = ""
) -> None:
    """From a list where the setting has one. `then` is not called if the question is closed with Esc."""

    def answered(word: str | None) -> None:
        if word is not None:
            then({setting.flag: words_typed(setting, word)})

    if choices := fixed_choices(setting):
        choose_one(asker, Offer(question_for(setting), choices, chosen=[now], reason=reason), answered)
    else:
        asker.app.push_screen(Prompt(setting.option.label, reason, now), answered)
