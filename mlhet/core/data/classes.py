"""A column of labels as two classes, and which of them is positive."""

import re
from dataclasses import dataclass

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.names import Levels, listed
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

REST = "rest"
"""As the negative class, every value but the positive."""

_POSITIVE_WORDS = frozenset(
    ["true", "t", "yes", "y", "positive", "pos", "+", "case", "patient", "disease", "diseased", "sick", "ill"]
) | {"affected", "abnormal", "malignant", "event", "present"}
_NEGATIVE_WORDS = frozenset(
    ["false", "f", "no", "n", "negative", "neg", "-", "control", "ctrl", "healthy", "healthy control", "hc"]
) | {"unaffected", "normal", "benign", "absent"}
# Words that mark the negative class whatever the other is called, as in "schizophrenia" and "control".
_REFERENCE_WORDS = frozenset(["control", "ctrl", "healthy", "healthy control", "hc", "unaffected"])
_PLURALS = frozenset(["cases", "patients", "controls", "healthy controls", "positives", "negatives"])


@dataclass(frozen=True, eq=False)
class Classes:
    """Two classes. A row whose label is missing, or is another, is in neither."""

    is_positive: np.ndarray
    is_negative: np.ndarray
    positive: str
    negative: str
    account: Account = Account()  # noqa: RUF009
    """Says how many rows have other labels."""
    is_other: np.ndarray | None = None
    """Those rows; None if there are none."""

    def among(self, rows: np.ndarray) -> "Classes":
        return Classes(
            self.is_positive[rows], self.is_negative[rows], self.positive, self.negative, self.account
        )

    @property
    def is_labelled(self) -> np.ndarray:
        return self.is_positive | self.is_negative

    @property
    def signed(self) -> bool:
        """Whether the labels are −1 and +1."""
        return {self.positive, self.negative} == {"1", "-1"}


def split_classes(
    column: Column, positive: object = None, negative: object = None, *, option: str = "--positive"
) -> Classes:
    """`positive` is needed unless it is plain, and errors ask for it as `option`."""
    if not column.has_at_most(1000):
        first = listing(dict.fromkeys(column.texts(slice(100))), 5)
        raise InputError(
            f"'{column.name}' has over 1,000 different values ({first}): too many to be classes."
        )
    levels = column.levels(known=column.levels_as_written.split([*listed(positive), *listed(negative)]))
    if len(levels.names) < 2:
        why = "".join(f", with {phrase}" for phrase in column.account.understood)
        found = f"is only one class in '{column.name}' ({listing(levels.names)}{why})"
        raise InputError(
            f"There {found}; two are needed." if levels.names else f"There are no labels in '{column.name}'."
        )
    cases, controls = _sides(levels, positive, negative, option)
    is_positive, is_negative = (_is_among(levels.codes, side) for side in (cases, controls))
    account, is_other = Account(), None
    if others := [i for i in range(len(levels.names)) if i not in cases + controls]:
        count, names = levels.counts[others].sum(), listing((levels.names[i] for i in others), 4)
        account = Account(understood=(f"{count:,} with {column.name} {names} left out",))
        is_other = _is_among(levels.codes, others)
    positive, negative = (" or ".join(levels.names[i] for i in side) for side in (cases, controls))
    return Classes(
        is_positive, is_negative, positive, negative if len(controls) < 4 else REST, account, is_other
    )


def _is_among(codes: np.ndarray, positions: list[int]) -> np.ndarray:
    return codes == positions[0] if len(positions) == 1 else np.isin(codes, positions)


def _sides(levels: Levels, positive: object, negative: object, option: str) -> tuple[list[int], list[int]]:
    is_rest = list(map(str, listed(negative))) == [REST] and levels.position(REST) is None
    cases = levels.find_all(positive, option)
    controls = [] if is_rest else levels.find_all(negative, "--negative")
    if both := [levels.names[i] for i in cases if i in controls]:
        raise InputError(f"{option} and --negative both name {listing(both)}.", "--negative")
    left = [i for i in range(len(levels.names)) if i not in cases + controls]
    if cases and controls:
        return cases, controls
    if cases and (len(left) == 1 or (left and is_rest)):
        return cases, left
    if controls and len(left) == 1:
        return left, controls
    if len(levels.names) > 2 or not left:
        advice = f"Name the cases with {option}, and the controls with --negative or --negative={REST}."
        raise InputError(
            f"There are {len(levels.names):,} different labels in '{levels.column}' "
            f"({listing(levels.names)}); exactly two are needed. {advice * (option == '--positive')}".strip(),
            "--negative" if cases and option == "--positive" else option,
        )
    for names in (levels.names, levels.written):
        plain = [i for i in (0, 1) if _plainly_ordered(names[i].casefold(), names[1 - i].casefold())]
        if len(plain) == 1:
            return plain, [1 - plain[0]]
    raise InputError(
        f"The labels in '{levels.column}' are {listing(levels.names[:1])} and {listing(levels.names[1:])}. "
        f"Say which is the positive class with {option}.",
        option,
    )


def _plainly_ordered(positive: str, negative: str) -> bool:
    """Not so for 1 and 2: the cases are 1 in PRoNTo and 2 in PLINK."""
    if re.fullmatch(r"((label|class)_?)?1", positive):
        return negative in (positive.replace("1", "0"), "-1")
    positive, negative = (key[:-1] if key in _PLURALS else key for key in (positive, negative))
    if re.fullmatch(rf"(non?|not)[ _-]?{re.escape(positive)}", negative):
        return positive in _POSITIVE_WORDS
    if positive in _POSITIVE_WORDS and negative in _NEGATIVE_WORDS:
        return True
    return negative in _REFERENCE_WORDS and positive not in _NEGATIVE_WORDS
