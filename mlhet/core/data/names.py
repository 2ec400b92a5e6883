"""The one rule for the names of classes, sites and arms: which spellings are one name, and their order."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mlhet.core.data import cells
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

# Pairs of alleles, as in Aa, A/a and AaBb, with at most one odd letter between pairs, as in ccDee.
_GENOTYPE = re.compile(r"(([a-z])\W?\2\W?)+([a-z]\W?(([a-z])\W?\5\W?)+)?", re.IGNORECASE)
# 1.0, +1 and 1.0e+00. Not 007, whose zeros may matter, nor 1.000, which may be a thousand.
_WHOLE = re.compile(r"[+\-−]?(0|[1-9]\d{0,14})([.,](0{1,2}|0{4,}))?|[+-]?\d([.,]\d+)?[eE]\+\d+")
_NUMBERED = re.compile(r"(\d+) ?[:=_.] ?([^\W\d].*)")
_RARE = 5
# An East Asian keyboard types the same letters and digits at twice the width.
_NARROW = {0xFEE0 + code: code for code in range(ord("!"), ord("~") + 1)}
_TRUTH = {"true": "1", "false": "0", "1": "true", "0": "false"}


def name_of(value: object) -> str:
    """A value as a name: without what the eye cannot see, and a whole number as in 1, never 1.0."""
    text = cells.tidy(cells.spell(value) if isinstance(value, float | np.floating) else str(value))
    text = text.translate(_NARROW) if re.search("[Ａ-Ｚａ-ｚ０-９]", text) else text
    number = cells.any_number(text) if _WHOLE.fullmatch(text) else math.nan
    return cells.spell(number) if number.is_integer() else text


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Maps each rarer capitalisation of a name to the commonest, such as "NORTH" to "North"."""
    alike = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name.swapcase())):
        alike[name.casefold()].append(name)
    if len(counts) == 2 and all(len(name) == 1 for name in counts):
        return {}  # A and a, and nothing else: two alleles
    # Merge a group only if capitals mean nothing in all its spellings. They do in haplotypes: cDE, Cde, cde.
    groups = (group for group in alike.values() if group[1:] and all(map(_case_means_nothing, group)))
    return {other: usual for usual, *others in groups for other in others}


def slip_among(levels: "Levels") -> str | None:
    """A rare name such as "north." beside a common "north". Only the user can say that they are one."""
    for position, name in enumerate(levels.names):
        usual = levels.position(name[:-1]) if name.endswith(".") else None
        if usual is not None and _RARE * levels.counts[position] < levels.counts[usual]:
            return name
    return None


def same_name(name: str, names: Sequence[str]) -> int | None:
    """The position of `name` among `names`: as it is spelt, else by its capitals or its number."""
    if name in names:
        return names.index(name)
    number, folded = cells.any_number(name), name.casefold()
    matches = [
        position
        for position, other in enumerate(names)
        if (other.casefold() == folded and _case_means_nothing(name) and _case_means_nothing(other))
        or cells.any_number(other) == number
    ]
    return matches[0] if len(matches) == 1 else None


def natural_order(name: str) -> tuple[float, list[Any], str]:
    """Sorts numbers by value, then words, with `site2` before `site10`."""
    parts = enumerate(re.split(r"(\d+)", name.casefold()))
    number = cells.any_number(name)
    return math.inf if math.isnan(number) else number, [(len(p), p) if i % 2 else p for i, p in parts], name


def _case_means_nothing(name: str) -> bool:
    is_ordinary = all(
        word in (word.lower(), word.upper(), word.capitalize()) for word in re.findall(r"[^\W\d_]+", name)
    )
    return is_ordinary and not _GENOTYPE.fullmatch(name)


@dataclass(frozen=True, eq=False)
class Levels:
    """A column as names. Their order does not depend on the order of the rows."""

    column: str
    codes: np.ndarray
    """Each row's position in `names`, or −1 if its value is missing."""
    names: tuple[str, ...]
    written: tuple[str, ...]
    """What the file holds for each name: the number, where the name is its value label."""
    account: Account = Account()  # noqa: RUF009
    """Which codes were taken as missing, and which spellings merged."""

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))

    @cached_property
    def namings(self) -> tuple[tuple[str, ...], ...]:
        """The ways to name the levels, words before numbers: "1:YES" is also "YES" and "1"."""
        parts = [found.groups()[::-1] for found in map(_NUMBERED.fullmatch, self.names) if found]
        halves = zip(*parts, strict=True) if len(parts) == len(self.names) else ()
        return self.names, *(half for half in halves if len(set(half)) == len(half)), self.written

    def members(self) -> dict[str, np.ndarray]:
        """Each level's rows."""
        order = np.argsort(self.codes, kind="stable")
        starts = self.codes[order].searchsorted(np.arange(len(self.names) + 1).astype(self.codes.dtype))
        return {name: order[starts[code] : starts[code + 1]] for code, name in enumerate(self.names)}

    def only(self, chosen: Sequence[int] | np.ndarray) -> "Levels":
        """These levels, in this order. The rows of any other have the code −1."""
        position = np.full(len(self.names) + 1, -1)
        position[chosen] = np.arange(len(chosen))
        names, written = (tuple(each[k] for k in chosen) for each in (self.names, self.written))
        return Levels(self.column, position[self.codes], names, written)

    def position(self, typed: object) -> int | None:
        """The level that a user means. Capitals are free wherever they leave no doubt."""
        name = name_of(typed)
        for names in self.namings:
            if (position := same_name(name, names)) is not None:
                return position
        folded = [other.casefold() for other in self.names]
        loose = [] if _GENOTYPE.fullmatch(name) else [name.casefold(), _TRUTH.get(name.casefold())]
        return next((folded.index(key) for key in loose if key and folded.count(key) == 1), None)

    def find(self, typed: object, option: str) -> int:
        if (position := self.position(typed)) is None:
            raise InputError(
                f"{option} is '{listing([typed])}', but the values in '{self.column}' are "
                f"{listing(self.names)}.",
                option,
            )
        return position

    def find_all(self, typed: object, option: str) -> list[int]:
        """The levels in a list such as "a,b", once each."""
        return list(dict.fromkeys(self.find(word, option) for word in self.split(typed)))

    def too_few(self, noun: str) -> str:
        """For an error where two are needed, which a missing code may explain."""
        why = "".join(f", with {phrase}" for phrase in self.account.understood)
        return f"only one {noun} ({listing(self.names)}{why})" if self.names else "no values"

    def split(self, typed: object) -> list[object]:
        return split_lists(typed, lambda entry: name_of(entry).casefold() in map(str.casefold, self.names))


def split_lists(given: object, is_name: Callable[[str], bool]) -> list[Any]:
    """The words in lists such as "a,b". A name of its own, such as "drug, low dose", is not split."""
    groups = (x.split(",") if isinstance(x, str) and not is_name(x) else [x] for x in listed(given))
    return [word for group in groups for word in group if str(word).strip()]


def listed(given: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
