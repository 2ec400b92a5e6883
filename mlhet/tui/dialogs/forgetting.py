"""Clearing the history, and turning it off."""

from collections.abc import Callable
from functools import partial

from mlhet.files import history
from mlhet.tui.dialogs.chooser import choose_deed
from mlhet.tui.shell import Shell
from mlhet.tui.state.offer import Deed


def history_deeds(app: Shell, then: Callable[[], object]) -> list[Deed]:
    def do(act: Callable[[], object]) -> None:
        app.write_history(act)
        then()

    def confirm() -> None:
        yes = Deed("Delete it all", "", partial(do, app.sitting.forget_all))
        choose_deed(app, "Delete the history of every folder?", [Deed("Keep it", "", then), yes])

    is_on = history.is_on()
    about = "Store nothing more, for privacy" if is_on else "Remember commands and verdicts"
    turn = partial(do, partial(history.turn, not is_on))
    switch = Deed(f"Turn the history {'off' if is_on else 'on'}", about, turn)
    return [switch, Deed("Clear the history", "Delete, or forget, all that is stored", confirm)]
