"""A column of labels as two classes, and which of them is positive."""

import re
from dataclasses import dataclass

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.names import Levels, listed
from mlhet.core.data.origin import Origin
from mlhet.core.data.table import Table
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

    @property
    def is_labelled(self) -> np.ndarray:
        return self.is_positive | self.is_negative

    @property
    def signed(self) -> bool:
        """Whether the labels are −1 and +1."""
        return {self.positive, self.negative} == {"1", "-1"}


def split_classes(column: Column, positive: object = None, negative: object = None) -> Classes:
    """`positive` is needed unless it is plain, and `negative` where there are further labels."""
    if not column.has_at_most(1000):
        first = listing(dict.fromkeys(column.texts(slice(100))), 5)
        raise InputError(f"'{column.name}' has over 1,000 different values ({first}): too many for classes.")
    levels = column.levels(known=[*listed(positive), *listed(negative)])
    if len(levels.names) < 2:
        raise InputError(f"'{column.name}' has {levels.too_few('class')}; two classes are needed.")
    cases, controls = _sides(levels, positive, negative, column.origin)
    if others := [i for i in range(len(levels.names)) if i not in cases + controls]:
        count, names = levels.counts[others].sum(), listing((levels.names[i] for i in others), 4)
        column.account += Account(understood=(f"{count:,} with {column.name} {names} left out",))
    is_positive, is_negative = (np.isin(levels.codes, side, kind="sort") for side in (cases, controls))
    positive, negative = (" or ".join(levels.names[i] for i in side) for side in (cases, controls))
    return Classes(is_positive, is_negative, positive, negative if len(controls) < 4 else REST)


def classes_in(table: Table, label: str, positive: object, negative: object) -> tuple[Table, Classes]:
    """The table without the rows of any third class, and the two classes."""
    with table.naming_the_file():
        classes = split_classes(table[label], positive, negative)
    if negative is None or (kept := classes.is_labelled | (table[label].levels().codes < 0)).all():
        return table, classes
    is_positive, is_negative = classes.is_positive[kept], classes.is_negative[kept]
    return table.take(kept), Classes(is_positive, is_negative, classes.positive, classes.negative)


def plain_positive(levels: Levels) -> int | None:
    """The position of the positive class, if there are two and their names or their numbers tell."""
    for names in levels.namings if len(levels.names) == 2 else ():
        plain = [i for i in (0, 1) if _plainly_ordered(names[i].casefold(), names[1 - i].casefold())]
        if len(plain) == 1:
            return plain[0]
    return None


def _sides(levels: Levels, positive: object, negative: object, origin: Origin) -> tuple[list[int], list[int]]:
    """The positions of the cases' labels, and of the controls'."""
    is_rest = list(map(str, listed(negative))) == [REST] and levels.position(REST) is None
    cases = levels.find_all(positive, "--positive")
    controls = [] if is_rest else levels.find_all(negative, "--negative")
    if both := [levels.names[i] for i in cases if i in controls]:
        raise InputError(f"--positive and --negative both name {listing(both)}.", "--negative")
    if not (cases or controls) and (plain := plain_positive(levels)) is not None:
        cases = [plain]
    left = [i for i in range(len(levels.names)) if i not in cases + controls]
    if len(left) == 1 or (cases and is_rest):
        cases, controls = cases or left, controls or left
    if cases and controls:
        return cases, controls
    advice = "Say which is the positive class with --positive."
    if len(left) != 2 or cases or controls:
        advice = f"Name the cases with --positive, and the controls with --negative or --negative={REST}."
        advice += " If a label stands for a missing one, name it with --na."
    found = (
        f"There are {len(levels.names):,} different labels in '{levels.column}' ({listing(levels.names)})."
    )
    if len(levels.names) > 2 and np.count_nonzero(levels.counts == 1) == 1:  # a slip, or a row of totals
        lone = int(np.argmax(levels.counts == 1))
        place = origin.place(int(np.argmax(levels.codes == lone)))
        found += f" {place} is the only one with {listing([levels.names[lone]])}."
    raise InputError(f"{found} {advice}", "--negative" if cases else "--positive")


def _plainly_ordered(positive: str, negative: str) -> bool:
    """Whether these labels are plainly case and control. 1 and 2 are not: PRoNTo's cases are 1, PLINK's 2."""
    if re.fullmatch(r"((label|class)_?)?1", positive):
        return negative in (positive.replace("1", "0"), "-1")
    positive, negative = (key[:-1] if key in _PLURALS else key for key in (positive, negative))
    if re.fullmatch(rf"(non?|not)[ _-]?{re.escape(positive)}", negative):
        return positive in _POSITIVE_WORDS
    if positive in _POSITIVE_WORDS and negative in _NEGATIVE_WORDS:
        return True
    return negative in _REFERENCE_WORDS and positive not in _NEGATIVE_WORDS
