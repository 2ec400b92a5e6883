"""Which mistakes are better put as questions, and the answers to offer."""

from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.data.options import Setting
from mlhet.core.errors import InputError
from mlhet.tui.state.command_line import Unanswered, Values, fixed_choices, takes_several
from mlhet.tui.state.offer import Offer
from mlhet.tui.state.setup import Setup
from mlhet.tui.state.wording import question_for, values_suggested

OPEN_A_FILE = "Open a file…"
_ADDED_TO = ("--where", "--exclude")


def cause_of(error: Exception, problem: str, setup: Setup, last_changed: str | None) -> Setting | None:
    """A column of words, just chosen as a score, is itself the cause, whatever would excuse them."""
    named, changed = setup.setting(getattr(error, "option", None)), setup.setting(last_changed)
    if changed and changed.option.role == "column" and not (named and named.option.role):
        is_in_the_message = any(f'column "{name}"' in problem for name in setup.choices.get(changed.flag))
        return changed if is_in_the_message else named
    return named


def is_a_question(error: Exception, setting: Setting, setup: Setup) -> bool:
    """It is if a list can settle it, or if a file or a number is simply lacking."""
    role, is_lacking = setting.option.role, not setup.choices.get(setting.flag)
    return isinstance(error, InputError) and bool(
        role in ("column", "level")
        or fixed_choices(setting)
        or values_suggested(error, setting.flag)
        or (role == "input" and isinstance(error, Unanswered))
        or (setting.flag == "--horizon" and is_lacking)
    )


def usual_offer(setting: Setting, setup: Setup) -> Offer:
    """It may read the file."""
    chosen, question = setup.choices.get(setting.flag), question_for(setting)
    if setting.option.role == "input":
        return Offer(question, [OPEN_A_FILE])
    if choices := fixed_choices(setting):
        return Offer(question, choices, chosen=chosen, many=takes_several(setting))
    if setup.table:
        from mlhet.tui.state.columns import horizon_offer, offer_for

        if setting.option.role:
            return offer_for(setting, setup.table, chosen, setup.words(setting.option.level_of))
        if setting.flag == "--horizon" and (times := setup.words("--time") or setup.words("--outcome")):
            return horizon_offer(setup.table.read()[times[0]])
    return Offer(question, (), chosen=chosen, adds=setting.repeated, takes_text=True)


def offer_of_stop(stop: Stop, setup: Setup) -> Offer:
    answers = [each.meaning for each in stop.answers if all(map(setup.setting, each.options))]
    return Offer(setup.worded(stop.question), answers, reason=setup.worded(stop.sign))


def values_of_answer(stop: Stop, meaning: str, setup: Setup) -> tuple[Values, Setting | None]:
    """The settings that it makes, and one that is left for the user to give."""
    options = next(each.options for each in stop.answers if each.meaning == meaning)
    values: Values = {}
    for flag, value in options.items():
        if value is not None:
            values[flag] = (*setup.choices.get(flag) * (flag in _ADDED_TO), value or "yes")
    return values, setup.setting(next((flag for flag in options if flag not in values), None))
