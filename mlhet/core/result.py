"""What every analysis returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan
from typing import ClassVar, Self


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval. NaN stands for undefined."""

    value: float
    low: float = nan
    high: float = nan
    se: float | None = None

    def through(self, increasing: Callable[[float], float]) -> "Estimate":
        """The estimate on another scale: the value and both limits are transformed."""
        return Estimate(increasing(self.value), increasing(self.low), increasing(self.high))

    def spanning(self, *others: "Estimate") -> "Estimate":
        """With limits that hold the others' too. An estimate without limits gets none."""
        return replace(
            self,
            low=min([self.low, *(other.low for other in others)]),
            high=max([self.high, *(other.high for other in others)]),
        )


@dataclass(frozen=True)
class Account:
    """What was done to the data on its way in, by the place that it takes in a report."""

    understood: tuple[str, ...] = ()
    """Phrases for the line above the result, such as "-999 in age taken as missing"."""
    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __add__(self, other: "Account") -> "Account":
        if not (other.understood or other.cautions or other.notes):
            return self
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Account(*(tuple(dict.fromkeys(ours + theirs)) for ours, theirs in pairs))


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result:
    """The base of results, declared with `@dataclass(frozen=True, repr=False, eq=False)`.

    `cautions` change how a number should be read, and stand directly under the verdict. `notes` are the
    rest of what a reader should know, such as why a number is undefined.
    """

    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    understood: tuple[str, ...] = ()
    """How the data were taken, such as which rows were kept. It ends the line above the result."""

    # The core cannot draw. The package's `__init__` supplies these from `views`.
    as_text: ClassVar[Callable[["Result"], str]]
    as_html: ClassVar[Callable[["Result"], str]]
    as_json: ClassVar[Callable[["Result"], str]]

    def to_json(self) -> str:
        """What the command prints with --json, but without the options."""
        return Result.as_json(self)

    def with_notes(self, *notes: str) -> Self:
        """A copy with notes put first: what the reader did to the file, for example."""
        return replace(self, notes=(*notes, *self.notes))

    def with_cautions(self, *cautions: str) -> Self:
        return replace(self, cautions=(*cautions, *self.cautions))

    def with_account(self, account: Account) -> Self:
        return replace(self, **vars(account + Account(self.understood, self.cautions, self.notes)))

    def __repr__(self) -> str:
        return Result.as_text(self)

    def _repr_html_(self) -> str:
        return Result.as_html(self)
