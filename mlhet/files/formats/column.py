"""One column's cells as numbers or as categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import nan

import numpy as np

from mlhet.core.data.labels import without_case
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import cells
from mlhet.files.formats.sheet import Run, Spellings, Words

_TRUTH = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0}
_ADORNED = re.compile(r"[(\[<>≤≥~]? ?[-+]?\d*[.,]\d+[-)\]*]*")  # (0.25), 0.25-, <0.25, 0.25**
_AMOUNT = re.compile(r"^([$€£]? ?)[-+]?\d[\d.,]* ?")


@dataclass
class Column:
    name: str
    plain: np.ndarray
    """The cells that were plainly numbers. What it holds within `runs` means nothing."""
    runs: list[tuple[int, Run]]
    """The other cells, each run with its first row."""
    decimal: str | None
    decimal_is_given: bool
    where: Callable[[int], str]

    def numbers(self, copy: bool = True) -> np.ndarray:
        """The values, NaN where missing. A word is an error."""
        values, strays = self._parsed
        if strays:
            rows = np.flatnonzero(self._among(strays))
            more = f" ({len(rows) - 1:,} more in this column)" if len(rows) > 1 else ""
            raise self._error(
                int(rows[0]), f"is not a number{more}. Leave a missing value empty, or write NA."
            )
        return values.copy() if copy else values

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant as numbers, though it may hold a stray word.

        Doses 10, 20 and "placebo" are names. Ages with one "4O", assays with many "<LOD" and
        weights such as "72 kg" are not.
        """
        if not self.runs:
            return True
        written = [word for word in self._words if word not in cells.MISSING]
        if len(written) > cells.FEW_LEVELS and _share_a_unit(written):
            return True
        if sum(map(bool, map(_ADORNED.fullmatch, written))) > cells.FEW_LEVELS:
            return True
        if written and not any(map(cells.is_number, written)) and self._all_text:
            return False
        if any(len(word) > 15 and word.isdigit() for word in self._words):
            return False
        values, strays = self._parsed
        names = strays | {word for word in self._words if word.lower() == "none"}
        if not names:
            return True
        numbers = values[~np.isnan(values)]
        levels = len(np.unique(numbers))
        if levels > cells.FEW_LEVELS:
            return True
        return bool(strays) and 9 * int(self._among(names).sum()) < len(numbers)

    def categories(self, fold_case: bool = True) -> tuple[Words, list[str]]:
        """The cells as names, code -1 where missing, and the spellings that gave way to another."""
        missing = cells.MISSING if "+" in self._words else cells.MISSING | cells.DASHES
        names = {word: cells.tidy(word) for word in self._words if word not in missing}
        replaced = []
        if fold_case and len(set(map(_folded, names.values()))) < len(set(names.values())):
            counts: Counter[str] = Counter()
            for _, run in self.runs:
                counts.update(dict(zip(run.words, np.bincount(run.codes).tolist(), strict=False)))
            usual = {_folded(names[word]): names[word] for word in sorted(names, key=counts.__getitem__)}
            replaced = [name for name in names.values() if usual[_folded(name)] != name]
            names = {word: usual[_folded(name)] for word, name in names.items()}

        levels: dict[str, int] = {}
        codes = np.empty(len(self.plain), dtype=np.int32)
        for start, run in self.runs:
            recode = [
                levels.setdefault(names[word], len(levels)) if word in names else -1 for word in run.words
            ]
            codes[start : start + len(run)] = np.array(recode, dtype=np.int32)[run.codes]
        for span in self._plain_spans():
            values, inverse = np.unique(self.plain[span], return_inverse=True)
            spelt = map(cells.spell, values.tolist())
            recode = [levels.setdefault(name, len(levels)) if name else -1 for name in spelt]
            codes[span] = np.array(recode, dtype=np.int32)[inverse]
        return Words(codes, list(levels)), replaced

    def has_repeats(self) -> bool:
        if not self.runs:
            return _has_equal(self.plain.copy())
        if not any(self._plain_spans()) and not _has_equal(
            np.concatenate([_hashes(run) for _, run in self.runs])
        ):
            return False
        found, _ = self.categories(fold_case=False)
        return int(np.count_nonzero(found.codes >= 0)) > len(found.words)

    def text(self, row: int) -> str:
        for start, run in self.runs:
            if start <= row < start + len(run):
                return run.words[run.codes[row - start]]
        return cells.spell(self.plain[row])

    @cached_property
    def _words(self) -> dict[str, None]:
        return dict.fromkeys(word for _, run in self.runs for word in run.words)

    @property
    def _all_text(self) -> bool:
        return all(np.isnan(self.plain[span]).all() for span in self._plain_spans())

    def _plain_spans(self) -> Iterator[slice]:
        starts = [0] + [start + len(run) for start, run in self.runs]
        stops = [start for start, _ in self.runs] + [len(self.plain)]
        return (slice(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop)

    def _among(self, words: set[str]) -> np.ndarray:
        found = np.zeros(len(self.plain), dtype=bool)
        for start, run in self.runs:
            found[start : start + len(run)] = np.array([word in words for word in run.words])[run.codes]
        return found

    @cached_property
    def _parsed(self) -> tuple[np.ndarray, set[str]]:
        """The values, and the words that have none."""
        if not self.runs:
            return self.plain, set()
        written = [word for word in self._words if not cells.is_missing(word)]
        proven = set(cells.proven_marks(written))
        decimal = self.decimal if self.decimal_is_given or not proven else None
        if decimal is None and len(proven) == 1:
            (decimal,) = proven
        # A column with nothing but 2.589, 2.701 and the like hardly counts thousands.
        grouping = "." if decimal == "," else ","
        if (
            not (proven or self.decimal_is_given)
            and self._all_text
            and all(grouping in word for word in written)
        ):
            decimal = None
        # A column may have another mark than the file, but that says nothing of its cells with the file's.
        odd = decimal if self.decimal not in (None, decimal) else None
        meaning = {word: self._value(word, None if odd and odd not in word else decimal) for word in written}
        if self._all_text and all(word.lower() in _TRUTH for word in written):
            meaning = {word: _TRUTH[word.lower()] for word in written}
        # Beside 85%, a bare 85 may mean either 85% or 85.
        if not self._all_text or any(value and "%" not in word for word, value in meaning.items()):
            meaning |= {word: None for word in written if "%" in word}
        values = self.plain.copy()
        for start, run in self.runs:
            known = np.array([meaning.get(word, nan) for word in run.words], dtype=float)
            values[start : start + len(run)] = known[run.codes]
        return values, {word for word, value in meaning.items() if value is None}

    def _value(self, word: str, decimal: str | None) -> float | None:
        if decimal is not None:
            return cells.number(word, decimal)
        point, comma = cells.number(word, "."), cells.number(word, ",")
        if point is None or comma is None or point == comma:
            return comma if point is None else point
        raise self._error(
            int(self._among({word}).argmax()),
            f"may mean {cells.spell(point)} or {cells.spell(comma)}. "
            'Name the decimal mark: --decimal="." or --decimal=",".',
            "--decimal",
        )

    def _error(self, row: int, cause: str, option: str | None = None) -> InputError:
        place = f'{self.where(row)}, column "{listing([self.name.removeprefix("column ")])}"'
        return InputError(f'{place}: "{listing([self.text(row)])}" {cause}', option)


def _share_a_unit(words: list[str]) -> bool:
    """As "72 kg" and "80 kg" do, or "$5" and "$7"."""
    if not all(map(_AMOUNT.match, words)):
        return False
    units = {_AMOUNT.sub(r"\1", word) for word in words}
    return len(units) == 1 and re.fullmatch(r"[^\d_][^_]*", units.pop()) is not None


def _has_equal(values: np.ndarray) -> bool:
    """Sorts the values."""
    values.sort()
    return bool(np.any(values[1:] == values[:-1]))


def _hashes(run: Run) -> np.ndarray:
    """A number for each cell, equal for equal cells. Missing ids are left out."""
    if isinstance(run, Spellings):
        spelt = np.strings.strip(run.cells)
    else:
        spelt = np.array([word.encode() for word in run.words], dtype=bytes)[run.codes]
    spelt = spelt[(spelt != b"") & (spelt != b"NA")].astype(f"S{-(-spelt.itemsize // 8) * 8}", copy=False)
    hashes = np.zeros(len(spelt), dtype=np.uint64)
    # From the last eight bytes to the first, so that padding adds nothing. The factor is 2⁶⁴/φ.
    for part in spelt.view(np.uint64).reshape(len(spelt), spelt.itemsize // 8).T[::-1]:
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
        hashes += part
    return hashes


def _folded(name: str) -> str:
    """What spellings of one name share."""
    return without_case(unicodedata.normalize("NFKC", name).removesuffix("."))
