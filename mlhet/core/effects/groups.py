"""What the groups of `--by` are: a sample, as sites are, or fixed, as the sexes are."""

import math
import re
from dataclasses import replace

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.column_names import words
from mlhet.core.errors import InputError
from mlhet.core.result import Account

MAX_GROUPS = 10_000
MOST_UNASKED_SITES = 1000

SITE_WORDS = r"site|cent(?:re|er)|hospital|clinic(?!al)|scanner|cohort|study|institut"
"""A column of groups with one of these in its name holds sites."""

UNNAMED = "group"
"""What stands for the name of an array of groups."""

_SAMPLED = re.compile(
    rf"(.*_)?({SITE_WORDS}|studies|trial|data_?set|file|fold|batch|lab|practice|ward|school|cluster|country)"
    r"(e|ion)?s?(_?(id|name|no|nr|num|number|code))?(_?\d+)?"
)
_CODE = re.compile(r".*(id|code)")
_MOST_UNCUT = 20
"""A number with more values than this is a measurement, and not a code for groups."""


def are_sampled(column: Column, is_named: bool) -> bool:
    """Whether the groups are clearly sites or studies.

    An unnamed array counts, unless it is a measurement.
    """
    if not is_named:
        return not column.is_numeric or column.is_whole or column.has_at_most(_MOST_UNCUT)
    if _SAMPLED.fullmatch(words(column.name)):
        return True
    if column.is_numeric or not column.has_at_most(MAX_GROUPS):
        return False
    return all(re.search(SITE_WORDS, name, re.IGNORECASE) for name in column.levels_as_written.names)


def are_several_sites(column: Column | None) -> bool:
    """Whether a column that is named like one of sites is worth using unasked."""
    return column is not None and not column.has_at_most(1) and column.has_at_most(MOST_UNASKED_SITES)


def groups_in(column: Column, is_fixed: bool) -> Column:
    """The column itself; or for a measurement such as age, its quarters."""
    is_measured = column.is_numeric and not _CODE.fullmatch(words(column.name))
    if is_fixed and is_measured and not column.has_at_most(_MOST_UNCUT):
        return _quarters(column)
    if not column.has_at_most(MAX_GROUPS):
        cause = f"has over {MAX_GROUPS:,} different values: too many to be groups."
        raise InputError(f"'{column.name}' {cause}", "--by")
    if not column.groups().names:
        raise InputError(f"'{column.name}' has no values to group by.", "--by")
    return column


def _quarters(column: Column) -> Column:
    """Cut at round numbers near the quartiles."""
    values = column.numbers()
    finite = values[np.isfinite(values)]
    above_least = finite[finite > finite.min()]
    cuts = np.unique(np.quantile(finite, [0.25, 0.5, 0.75], method="inverted_cdf").clip(above_least.min()))
    if len(cuts) > 1:
        cuts = np.unique(cuts.round(-math.floor(math.log10(np.ptp(cuts) / 5))))
    ends = [f"{cut:.10g}" for cut in cuts]
    names = [f"under {ends[0]}", *map("{} to under {}".format, ends, ends[1:]), f"{ends[-1]} or more"]
    codes = np.where(np.isnan(values), np.nan, cuts.searchsorted(values, "right") + 1)
    said = Account(understood=(f"{column.name} cut at {', '.join(ends)}",))
    labels = {float(code): name for code, name in enumerate(names, 1)}
    return replace(column, cells=codes, labels=labels, na=(), account=column.account + said)


def reference_in(column: Column, given: object, counts: np.ndarray | None) -> str:
    """The group that was named, or else the one with the most subjects."""
    levels = column.groups()
    if given is not None:
        return levels.names[levels.find(given, "--reference")]
    sizes = np.bincount(levels.codes.astype(np.intp) + 1, counts)[1:]
    return levels.names[int(sizes.argmax())]
