"""Columns of labels: their distinct values, the missing ones, and which of two classes is positive.

Pandas objects are recognised by their attributes, so that a small file never pays for the import.
"""

import math
import re
from typing import Any

import numpy as np

from mlhet.core.data.classes import Classes
from mlhet.core.errors import InputError, listing

_POSITIVE_WORDS = frozenset(
    ["true", "t", "yes", "y", "positive", "pos", "+", "case", "patient", "disease", "diseased", "sick", "ill"]
) | {"affected", "abnormal", "malignant", "event", "present"}
_NEGATIVE_WORDS = frozenset(
    ["false", "f", "no", "n", "negative", "neg", "-", "control", "ctrl", "healthy", "healthy control", "hc"]
) | {"unaffected", "normal", "benign", "absent"}
# Words that mark the negative class whatever the other is called, as in "schizophrenia" and "control".
_REFERENCE_WORDS = frozenset(["control", "ctrl", "healthy", "healthy control", "hc", "unaffected"])
_PLURALS = frozenset(["cases", "patients", "controls", "healthy controls", "positives", "negatives"])
_NUMBER = re.compile(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+)(e[+-]?\d+)?")


def split_labels(
    labels: Any, positive: object = None, *, option: str = "--positive", name: str = "labels"
) -> Classes:
    """The two classes among `labels`, whatever their case and outer spaces.

    `positive` names the positive class, and is needed unless that is plain. Errors call the column
    `name`, and ask for `option`.
    """
    values, distinct = _two_numbers(labels, name) or encode(labels, name=name, most=1000)
    present = list(distinct.values())
    if not present:
        raise InputError(f"There are no labels in '{name}'.")
    if len(present) == 1:
        raise InputError(f"There is only one class in '{name}' ({listing(present)}); two are needed.")
    if len(present) > 2:
        raise InputError(
            f"There are {len(present):,} different labels in '{name}' ({listing(present)}); "
            "exactly two are needed."
        )
    first = _positive_index(present, positive, option, name)
    codes = list(distinct)
    return Classes(values == codes[first], values == codes[1 - first], present[first], present[1 - first])


def encode(
    values: Any, *, name: str, exact: bool = False, most: float = math.inf
) -> tuple[np.ndarray, dict[Any, str]]:
    """A code from 0 up for each row (−1 where it is missing or blank), and each code's text.

    Spellings such as `Case` and `case`, or `1` and `1.0`, are one value unless `exact`. Codes follow
    the order of the values, so they do not depend on the order of the rows. More than `most` are refused.
    """
    codes, raw = _factorize(values, name)
    used = np.zeros(len(raw) + 1, dtype=bool)
    used[codes] = True
    if (count := np.count_nonzero(used[:-1])) > most:
        first = listing((_text(raw[code]) for code in np.flatnonzero(used[:-1])), 5)
        raise InputError(
            f"'{name}' has {count:,} different values ({first}): too many to be classes or groups."
        )
    texts = [_text(value) if present else "" for value, present in zip(raw, used, strict=False)]
    keys = texts if exact else [_key(text) for text in texts]
    spelling = {key: text for key, text in zip(reversed(keys), reversed(texts), strict=True) if key}
    rank = {key: code for code, key in enumerate(sorted(spelling, key=None if exact else _natural))}
    recode = np.array([rank.get(key, -1) for key in keys] + [-1], dtype=np.min_scalar_type(-len(raw) - 1))
    return recode[codes], {code: spelling[key] for key, code in rank.items()}


def as_column(values: Any, name: str) -> np.ndarray:
    """`values` as a one-dimensional array, with None where a masked array is masked."""
    if hasattr(values, "mask") and hasattr(values, "filled"):
        values = values.tolist()
    try:
        column = np.asarray(values)
        if column.dtype.kind == "U" and not isinstance(values, np.ndarray):
            column = np.asarray(values, dtype=object)  # or a NaN among words would become the word "nan"
    except ValueError:
        raise InputError(f"'{name}' must be one column, with one value in each row.") from None
    if column.ndim == 2 and column.shape[1] == 1:
        return column[:, 0]
    if column.ndim != 1:
        raise InputError(f"'{name}' must be one column, not an array of shape {column.shape}.")
    return column


def _two_numbers(labels: Any, name: str) -> tuple[np.ndarray, dict[Any, str]] | None:
    """The usual case without a sort: numeric labels whose two values both occur in a thin sample."""
    if getattr(getattr(labels, "dtype", None), "kind", "O") not in "biuf":
        return None
    column = as_column(labels, name)
    if column.dtype.kind not in "biuf":
        return None
    seen = [value for value in set(column[:: max(1, len(column) // 1000)].tolist()) if value == value]
    if len(seen) != 2:
        return None
    low, high = sorted(seen)
    is_low, is_high = column == low, column == high
    rest = ~(is_low | is_high)
    if rest.any() and not np.isnan(column[rest]).all():
        return None
    return is_high.view(np.int8) - is_low.view(np.int8), {-1: _text(low), 1: _text(high)}


def _factorize(values: Any, name: str) -> tuple[np.ndarray, list[Any]]:
    values = getattr(values, "array", values)
    if hasattr(values, "categories"):
        return np.asarray(values.codes), values.categories.tolist()
    if hasattr(values, "factorize"):
        codes, distinct = values.factorize()
        return codes, distinct.tolist()
    column = as_column(values, name)
    if column.dtype.kind != "O":
        distinct = np.unique(column)
        return np.searchsorted(distinct, column), distinct.tolist()
    index: dict[Any, int] = {}
    try:
        codes = np.array([index.setdefault(value, len(index)) for value in column], dtype=np.intp)
    except TypeError:
        raise InputError(f"'{name}' must hold one number or word in each row.") from None
    return codes, list(index)


def _text(value: Any) -> str:
    """A value as a user would type it; empty if it is missing."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value) + 0.0).removesuffix(".0")
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def without_case(name: str) -> str:
    """A name in lower case, but for the genotypes AA, Aa and aa, which are three names."""
    folded = name.casefold()
    return name if len(folded) == 2 and folded[0] == folded[1] else folded


def _key(text: str) -> str:
    """What the spellings of one label have in common."""
    text = without_case(" ".join(text.replace("−", "-").split()))
    return _text(float(text)) if _NUMBER.fullmatch(text) else text


def _natural(key: str) -> tuple[float, list[Any]]:
    """Sorts numbers by value, then words, with `site2` before `site10`."""
    parts = [(len(part), part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", key))]
    return float(key) if _NUMBER.fullmatch(key) else math.inf, parts


def _positive_index(labels: list[str], positive: object, option: str, name: str) -> int:
    keys = [_key(label) for label in labels]
    if positive is not None:
        wanted = _key(_text(positive))
        same_truth = {"true": "1", "false": "0", "1": "true", "0": "false"}.get(wanted)
        for key in (wanted, same_truth):
            if key in keys:
                return keys.index(key)
        raise InputError(
            f"{option} is '{listing([positive])}', but the labels in '{name}' are {listing(labels)}.", option
        )
    plain = [i for i in (0, 1) if _plainly_ordered(keys[i], keys[1 - i])]
    if len(plain) != 1:
        raise InputError(
            f"The labels in '{name}' are {listing(labels[:1])} and {listing(labels[1:])}. "
            f"Say which is the positive class with {option}.",
            option,
        )
    return plain[0]


def _plainly_ordered(positive: str, negative: str) -> bool:
    """Not so for 1 and 2: the cases are 1 in PRoNTo and 2 in PLINK."""
    if positive == "1":
        return negative in ("0", "-1")
    positive, negative = (key[:-1] if key in _PLURALS else key for key in (positive, negative))
    if re.fullmatch(rf"(non?|not)[ _-]?{re.escape(positive)}", negative):
        return positive in _POSITIVE_WORDS
    if positive in _POSITIVE_WORDS and negative in _NEGATIVE_WORDS:
        return True
    return negative in _REFERENCE_WORDS and positive not in _NEGATIVE_WORDS
