"""One column of a table, which is taken as numbers, as names or as ids, whichever its role needs."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from mlhet.core.caching import cached_property
from mlhet.core.data import arrow, cells
from mlhet.core.data.arrow import Text
from mlhet.core.data.codes import Verdict, find_codes, is_code, written
from mlhet.core.data.names import Levels, name_of, natural_order, slip_among, usual_spellings
from mlhet.core.data.origin import Origin
from mlhet.core.data.parsing import DecimalMark, Parsed, parse
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Account

_PLUS = re.compile(r"\(?[1-4]?\+[-+/]*\)?")  # beside +, ++ or 2+, a dash is a negative result
_NO_ANSWER = re.compile(
    r"\W*(refus|declin|prefer not|(do not|don.?t|does not|doesn.?t) know|no (answer|response|data)|"
    r"not (applicable|asked|answered|available|ascertained|known|done)|inapplicable|missing|unknown|skip)",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Column:
    name: str
    cells: np.ndarray | Text
    """Numbers or truth values, with NaN for a missing one; or text, as it was written."""
    origin: Origin
    decimal: DecimalMark = DecimalMark()  # noqa: RUF009
    labels: Mapping[float, str] = field(default_factory=dict)
    """Names for the numbers, as Stata and SPSS store them."""
    na: tuple[str, ...] = ()
    """The values that the user has declared missing."""
    guesses_missing: bool = True
    account: Account = Account()  # noqa: RUF009
    """What reading the column has done to it so far."""

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: np.ndarray, origin: Origin | None = None) -> "Column":
        """The rows at these positions, where −1 gives a missing value."""
        absent, rows = rows < 0, np.maximum(rows, 0)
        if isinstance(self.cells, np.ndarray):
            taken = np.where(absent, np.nan, self.cells[rows]) if absent.any() else self.cells[rows]
        else:
            taken = arrow.replaced(self.cells.take(arrow.from_numpy(rows)), absent, "")
        return replace(self, cells=taken, origin=origin or self.origin.take(rows))

    def texts(self, rows: slice | np.ndarray = slice(None)) -> list[str]:
        """Some cells, as a user would see them."""
        if isinstance(self.cells, np.ndarray):
            return [self.labels.get(value) or cells.spell(value) for value in self.cells[rows]]
        part = self.cells[rows] if isinstance(rows, slice) else self.cells.take(arrow.from_numpy(rows))
        return part.to_pylist()

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is meant as numbers, though it may hold a stray word."""
        if self.labels:
            return not all(name in self.labels.values() for name in self.levels_as_written.names)
        if len(self) > 100_000 and not self._sample(5000).is_numeric:
            return False  # millions of ids are not worth parsing
        return self._parsed.is_numeric

    @property
    def is_single(self) -> bool:
        """Whether it is stored as float32, in which 0.7 is a little less than 0.7."""
        return isinstance(self.cells, np.ndarray) and self.cells.dtype == np.float32

    @property
    def is_blank(self) -> np.ndarray:
        return (
            self.cells != self.cells if isinstance(self.cells, np.ndarray) else arrow.among(self.cells, [""])
        )

    def is_missing(self) -> np.ndarray:
        if self.is_numeric:
            return np.isnan(self.numbers())
        self.account += self.levels_as_written.account
        return self.levels_as_written.codes < 0

    # As numbers. The arrays are shared, so do not write to them.

    @property
    def values(self) -> np.ndarray:
        """Float64, with NaN where a value is missing. No code is guessed. A word is an error."""
        if words := self._parsed.ambiguous:
            raise self.doubt_of_mark(words)
        if words := self._parsed.strays:
            rows = arrow.among(self.cells, words)
            more = f" ({rows.sum() - 1:,} more in this column)" if rows.sum() > 1 else ""
            advice = "Leave a missing value empty, write NA, or name it with --na."
            raise self.error(rows, f"is not a number{more}. {advice}", "--na")
        return self._parsed.values.astype(np.float64, copy=False)

    @property
    def values_or_none(self) -> np.ndarray | None:
        """For a look at a column that may not be used: None if it holds names or a stray word."""
        has_values = self.is_numeric and not self._parsed.strays
        return self._parsed.values.astype(np.float64, copy=False) if has_values else None

    @cached_property
    def first_values(self) -> np.ndarray | None:
        """The same, for a glance at a column that may be very long."""
        return self.take(np.arange(min(len(self), 1000))).values_or_none

    @cached_property
    def is_whole(self) -> bool:
        """Whether it holds numbers without fractions."""
        values = self.values_or_none
        return values is not None and not np.any(values > np.floor(values))

    @property
    def is_plain(self) -> bool:
        """Whether it holds bare numbers alone, so that no cell's notation needs a look."""
        return self._parsed.is_plain

    @property
    def is_in_percent(self) -> bool:
        return not self.is_plain and bool(self.has_percent_sign.any())

    @property
    def has_percent_sign(self) -> np.ndarray:
        if self.is_plain:
            return np.zeros(len(self), dtype=bool)
        return arrow.to_numpy(pc.ends_with(self.cells, "%")) & ~arrow.among(self.cells, self.na)

    def numbers(self) -> np.ndarray:
        """`values`, with codes such as −999 turned into NaN."""
        return self.without_codes(self._verdicts)

    def without_codes(self, verdicts: Mapping[float, Verdict]) -> np.ndarray:
        """`values`, with the codes that were judged missing turned into NaN. A doubtful code is an error."""
        values = self.values
        if not (self.guesses_missing and (verdicts or self.labels)):
            return values
        missing = [code for code in verdicts if verdicts[code] == "missing" and (values == code).any()]
        doubtful = {code for code in verdicts if verdicts[code] == "doubtful"}
        if doubtful := (doubtful | self._labelled_as_no_answer()) - {*missing}:
            cause = "may be" if doubtful & {*self.labels} else "lies apart from the other values, and may be"
            raise self.error(
                np.isin(values, list(doubtful)),
                f"{cause} a code for a missing value. If it is, give "
                f'--na="{self.name}={",".join(map(written, sorted(doubtful)))}"; '
                f'if it is real, --na="{self.name}=none".',
                "--na",
            )
        self.account += self._taken_as_missing(map(written, missing))
        return np.where(np.isin(values, missing), np.nan, values) if missing else values

    def _labelled_as_no_answer(self) -> set[float]:
        """The labelled codes that mean "no answer", such as −3 "Refused", but not 0 "no pain".

        They are known by their English label or, in any language, by lying outside the unlabelled values.
        """
        if not self.labels:
            return set()
        present = np.unique(self.values[~np.isnan(self.values)]).tolist()
        plain = [value for value in present if value not in self.labels]
        return {
            code
            for code in self.labels.keys() & present
            if _NO_ANSWER.match(self.labels[code])
            or (plain and (code < 0 <= plain[0] or (is_code(code) and code > plain[-1] + 1)))
        }

    def as_printed(self) -> np.ndarray:
        """`numbers`, in which a float32 0.7 is 0.7, and so falls on the right side of that threshold."""
        if not self.is_single:
            return self.numbers()
        return arrow.to_numpy(arrow.from_numpy(self.numbers().astype("f4")).cast("string").cast("float64"))

    @property
    def codes(self) -> tuple[float, ...]:
        """The numbers that are taken for missing values."""
        return tuple(code for code, verdict in self._verdicts.items() if verdict == "missing")

    @cached_property
    def _verdicts(self) -> dict[float, Verdict]:
        return find_codes(self.values) if self.guesses_missing else {}

    @cached_property
    def _parsed(self) -> Parsed:
        if isinstance(self.cells, np.ndarray):
            # Single precision is widened at each use: kept, the copy would treble a wide table's memory.
            values = self.cells if self.is_single else self.cells.astype(np.float64, copy=False)
            parsed = Parsed(values, is_plain=True)
        else:
            blanked = arrow.replaced(self.cells, arrow.among(self.cells, self.na), "") if self.na else None
            parsed = parse(self.cells if blanked is None else blanked, self.decimal)
        if declared := [value for word in self.na if (value := cells.number(word, ".")) is not None]:
            is_declared = np.isin(parsed.values, np.array(declared, "f4" if self.is_single else float))
            return parsed._replace(values=np.where(is_declared, np.nan, parsed.values))
        return parsed

    # As names.

    def levels(self, known: object = ()) -> Levels:
        """The classes, sites or arms. A name that is `known` to be one is never read as missing."""
        levels = self.levels_as_written
        named = frozenset(map(name_of, levels.split(known)))
        if any(levels.position(name) is None for name in named):
            levels = self._levels(named)
        self.account += levels.account
        if (slip := slip_among(levels)) and slip not in named:
            cause = f'may be a misspelling of "{listing([slip[:-1]])}". Correct it, or name it with --na.'
            raise self.error(levels.codes == levels.names.index(slip), cause, "--na")
        return levels

    def groups(self) -> Levels:
        """The same for sites or clusters, which may well be numbered 99 or 999."""
        taken = self.levels_as_written.account.understood
        return self.levels([w for w in self.distinct_cells()[1] if cells.any_number(w) > 0] if taken else ())

    @cached_property
    def levels_as_written(self) -> Levels:
        """The same, for a look at a column that may not be used: it leaves no note."""
        return self._levels(frozenset())

    def has_at_most(self, most: int) -> bool:
        """Whether it holds no more than so many different names. A sample of the rows may settle that."""
        sample = self._sample(8 * most + 200).cells
        seen = np.unique(sample) if isinstance(sample, np.ndarray) else sample.unique()
        # Some of those seen may be other spellings, or missing.
        return len(seen) <= 2 * most + 20 and len(self.levels_as_written.names) <= most

    def _levels(self, known: frozenset[str]) -> Levels:
        codes, words = self.distinct_cells()
        names = list(map(name_of, words))
        absent = (self._no_names(names) - known) | {"", *map(name_of, self.na)}
        counts: Counter[str] = Counter()
        sizes = np.bincount(codes) if len(words) > 2 else (np.count_nonzero(codes == k) for k in (0, 1))
        for name, size in zip(names, sizes, strict=False):
            if name not in absent:
                counts[name] += int(size)
        coded = [name for name in self._codes_among(counts + Counter(known)) if name not in known]
        merged = usual_spellings(counts)
        labels = {cells.spell(value): label for value, label in self.labels.items()}
        shown = {name: labels.get(name) or merged.get(name, name) for name in counts if name not in coded}
        in_order = {shown[name]: name for name in sorted(shown, key=natural_order) if name not in merged}
        position = {name: i for i, name in enumerate(in_order)}
        recode = [position[shown[name]] if name in shown else -1 for name in names]
        smallest = np.min_scalar_type(-len(position) - 1)
        is_in_order = recode == list(range(len(words)))
        codes = codes.astype(smallest, copy=False) if is_in_order else np.array(recode, smallest)[codes]
        account = self._taken_as_missing(coded)
        if spellings := listing((f"{other} as {usual}" for other, usual in merged.items()), 4):
            account += Account(notes=(f'In "{self.name}", other spellings are merged: {spellings}.',))
        return Levels(self.name, codes, tuple(in_order), tuple(in_order.values()), account)

    def _no_names(self, names: Sequence[str]) -> frozenset[str]:
        if not self.guesses_missing:
            return frozenset()
        return cells.MISSING if any(map(_PLUS.fullmatch, names)) else cells.MISSING | cells.DASHES

    def _codes_among(self, counts: Mapping[str, int]) -> list[str]:
        """The names, such as "-999", that are missing codes. Words are no neighbours to compare them with."""
        values = np.array([cells.any_number(name, ".") for name in counts])
        found = find_codes(values, np.array(list(counts.values()))) if self.guesses_missing else {}
        return [name for name, value in zip(counts, values, strict=True) if found.get(value) == "missing"]

    # As ids.

    def ids(self) -> np.ndarray:
        """A whole number for each subject, or −1 if missing.

        Ids must match exactly, and 999 is a valid id.
        """
        return self._ids

    @cached_property
    def _ids(self) -> np.ndarray:
        if isinstance(self.cells, np.ndarray):
            absent = np.isnan(self.values) | np.isin(self.values, [code for code in self.codes if code < 0])
            return np.where(absent, -1, np.unique(self.cells, return_inverse=True)[1])
        codes, distinct = arrow.distinct(self.cells)
        usual = [*self._no_names(()), *("-" + "9" * n for n in range(1, 7) if self.guesses_missing)]
        return np.where(arrow.among(distinct, ["", *self.na, *usual])[codes], -1, codes)

    @cached_property
    def has_repeats(self) -> bool:
        return bool(np.bincount(self.ids() + 1)[1:].max(initial=0) > 1)

    def count_repeats(self, groups: Iterable[np.ndarray]) -> int:
        """How many rows repeat an id within their own group."""
        parts = (ids[ids >= 0] for ids in (self.ids()[rows] for rows in groups))
        return sum(len(ids) - len(np.unique(ids)) for ids in parts)

    def _sample(self, size: int) -> "Column":
        """At most so many rows, evenly spread."""
        return self.take(np.arange(0, len(self), 1 + len(self) // size))

    def _taken_as_missing(self, codes: Iterable[str]) -> Account:
        phrase = listing(codes)
        return Account(understood=(f"{phrase} in {self.name} taken as missing",) if phrase else ())

    def error(self, rows: np.ndarray, cause: str, option: str | None = None) -> InputError:
        """It points at the first of the rows that are marked, and quotes its cell."""
        row = int(rows.argmax())
        place = f'{self.origin.place(row)}, column "{listing([self.name.removeprefix("column ")])}"'
        return InputError(f'{place}: "{listing(self.texts(slice(row, row + 1)))}" {cause}', option)

    def doubt_of_mark(self, words: Iterable[str]) -> InputError:
        cause = "may hold a decimal mark, group thousands or list several numbers."
        advice = 'Name the mark: --decimal="." or --decimal=",".'
        return self.error(arrow.among(self.cells, words), f"{cause} {advice}", "--decimal")

    def distinct_cells(self) -> tuple[np.ndarray, list[str]]:
        """Each cell's position among the different ones, and those as text."""
        if not isinstance(values := self.cells, np.ndarray):
            codes, words = arrow.distinct(values)
            return codes, words.to_pylist()
        seen = np.unique(values[:: 1 + len(values) // 1000])
        # Two classes, the usual case, need no sort.
        if len(seen) == 2 and ((is_second := values == seen[1]) | (values == seen[0])).all():
            return is_second.view(np.int8), list(map(cells.spell, seen))
        seen = np.unique(values)
        return seen.searchsorted(values), list(map(cells.spell, seen))
