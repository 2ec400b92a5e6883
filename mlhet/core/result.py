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


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result:
    """The base of results, declared with `@dataclass(frozen=True, repr=False, eq=False)`.

    `cautions` change how a number should be read, and stand directly under the verdict. `notes` are the
    rest of what a reader should know, such as why a number is undefined.
    """

    cautions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    # The core cannot draw. The package's `__init__` supplies these from `views`.
    as_text: ClassVar[Callable[["Result"], str]]
    as_html: ClassVar[Callable[["Result"], str]]

    def with_notes(self, *notes: str) -> Self:
        """A copy with notes put first: what the reader did to the file, for example."""
        return replace(self, notes=(*notes, *self.notes))

    def with_cautions(self, *cautions: str) -> Self:
        return replace(self, cautions=(*cautions, *self.cautions))

    def __repr__(self) -> str:
        return Result.as_text(self)

    def _repr_html_(self) -> str:
        return Result.as_html(self)
