"""A command's settings as they stand, which is all that the parts of a pane need to know of it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError, Wording, worded
from mlhet.tui.state.command_line import Values, as_words, fixed_choices, takes_several
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.tables import Choices, OpenTable
from mlhet.tui.state.wording import by_label, question_for, without_commands
from mlhet.views.report import StandsFor

OPEN_A_FILE = "Open a file…"
_LISTS_OF_COLUMNS = ("--markers", "--candidates", "--features", "--score")


class PaneSetup(NamedTuple):
    settings: Sequence[Setting]
    choices: Choices
    table: OpenTable | None
    """Where the columns that its settings name are."""
    in_use: Values
    """What the last result took for the settings that were left to it."""

    def setting(self, flag: str | None) -> Setting | None:
        return next((setting for setting in self.settings if setting.flag == flag), None)

    def words(self, flag: str) -> tuple[str, ...]:
        return self.choices.get(flag) or self.in_use.get(flag, ())

    @property
    def wording(self) -> Wording:
        return by_label(self.settings)

    def worded(self, text: str) -> str:
        return without_commands(worded(text, self.wording))

    def labels(self, flags: Iterable[str]) -> str:
        return ", ".join(setting.option.label for flag in flags if (setting := self.setting(flag)))

    def cause_of(self, error: Exception, last_changed: str | None) -> Setting | None:
        """A column of words, just chosen as a score, is itself the cause, whatever would excuse them."""
        named, changed = self.setting(getattr(error, "option", None)), self.setting(last_changed)
        if (
            changed
            and changed.option.role == "column"
            and not (named and (named.option.role or named.switches))
        ):
            is_at_fault = any(f'column "{name}"' in str(error) for name in self.words(changed.flag))
            return changed if is_at_fault else named
        return named

    def offer(self, setting: Setting) -> Offer:
        """It may read the file."""
        from mlhet.tui.state.columns import horizon_offer, offer_for

        chosen, question = self.choices.get(setting.flag), question_for(setting)
        if setting.option.role == "input":
            return Offer(question, [OPEN_A_FILE])
        if choices := fixed_choices(setting):
            chosen = chosen or as_words(setting.default) * bool(setting.switches)  # so that no yes is hasty
            return Offer(question, choices, chosen=chosen, many=takes_several(setting))
        if self.table and setting.option.role:
            return offer_for(setting, self.table, chosen, self.words(setting.option.level_of))
        times = self.words("--time") or self.words("--outcome")
        if self.table and setting.flag == "--horizon" and times:
            return horizon_offer(self.table.read()[times[0]])
        return Offer(question, (), chosen=chosen, adds=setting.repeated, takes_text=True)

    def narrowed(self, row: StandsFor, is_kept: bool) -> Values:
        """What leaves out, or keeps only, that which a row stands for. It may read the file."""
        if row.level is not None:
            condition = f"{row.column}{'=' if is_kept else '!='}{row.level}"
            grouping = [flag for flag in ("--by", "--site") if self.choices.get(flag) == (row.column,)]
            return dict.fromkeys(grouping * is_kept, ()) | {
                "--where": (*self.choices.get("--where"), condition)
            }
        flag = next(filter(self.setting, _LISTS_OF_COLUMNS), None)
        if not (flag and self.table and self.table.read().knows(row.column)):
            raise InputError(f"{row.column} is not a column that this analysis can do without.")
        if is_kept:
            return {flag: (row.column,)}
        if self.setting("--exclude"):
            return {"--exclude": (*self.choices.get("--exclude"), row.column)}
        names = self.table.read().find_all(self.words(flag), flag)  # which may be a pattern, as in lh_*
        if row.column not in names or len(names) == 1:
            raise InputError(f"{row.column} is not one of several under {flag}, so it cannot be left out.")
        return {flag: tuple(name for name in names if name != row.column)}
