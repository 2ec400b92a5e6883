"""Accuracy against sample size (Figure 1 of Schnack & Kahn 2016), with studies laid over it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from mlhet.core.data.options import checked
from mlhet.core.effects.compare import carryover
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.options import MAX_COUNT, N0, CurveModel, D, F, MaxN
from mlhet.core.result import Result
from mlhet.core.stats.normal import Z95
from mlhet.core.stats.scales import accuracy_of_d, d_of_accuracy

MAX_STUDIES = 100_000

_POINTS = 80


@dataclass(frozen=True)
class CurvePoint:
    n: float
    subtypes: float
    d: float
    accuracy: float
    low: float
    high: float
    """95% of accuracies observed in `n` subjects lie between these."""


@dataclass(frozen=True)
class PlottedStudy:
    name: str
    n: float
    accuracy: float
    expected: float
    z: float
    """The accuracy less the curve's, in sampling SDs."""
    test_accuracy: float
    f: float
    """From the two accuracies, taking the training sample as one site, as the paper does."""
    f_subtypes: float
    """The same, taking it as N / `n0` subtypes, as the curve does."""

    @property
    def side(self) -> int:
        """1 above the curve, −1 below it, and 0 within sampling error of it."""
        return (self.z > Z95) - (self.z < -Z95)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class AccuracyCurve(Result):
    d: float
    f: float
    n0: float
    points: tuple[CurvePoint, ...]
    doublings: tuple[CurvePoint, ...]
    """At `n0`, twice `n0`, and so on."""
    studies: tuple[PlottedStudy, ...]


@checked
def accuracy_curve(
    sizes: Iterable[float] | None = None,
    accuracies: Iterable[float] | None = None,
    test_accuracies: Iterable[float] | None = None,
    names: Iterable[object] | None = None,
    *,
    d: D = CurveModel.d,
    f: F = CurveModel.f,
    n0: N0 = CurveModel.n0,
    max_n: MaxN = None,
) -> AccuracyCurve:
    """The cross-validated accuracy of a sample of N subjects that holds N / `n0` subtypes.

    The defaults are the paper's. Studies' total `sizes` and `accuracies` (all fractions or all
    percentages) are laid over the curve; those with `test_accuracies` also get an f.
    """
    if max_n is not None and max_n < n0:
        raise InputError(f"--max-n must be at least --n0 ({n0:g}), not {max_n:g}.", "--max-n")

    def point(n: float) -> CurvePoint:
        subtypes = max(1, n / n0)
        effect = equations.d_own(d, f, subtypes)
        accuracy = accuracy_of_d(effect)
        reach = Z95 * equations.accuracy_sd(accuracy, n)
        return CurvePoint(n, subtypes, effect, accuracy, max(accuracy - reach, 0), min(accuracy + reach, 1))

    studies, notes = _studies(sizes, accuracies, test_accuracies, names, point)
    largest = max_n or max([16 * n0, *(study.n for study in studies)])
    smallest = min([max(0.4 * n0, 2), *(study.n for study in studies)])
    cautions = []
    if f < equations.lowest_f(largest / n0):
        cautions.append(
            f"Beyond N = {n0 * (1 - 1 / f):,.0f} so many subtypes cannot all oppose each other by "
            f"f = {f:g}. The curve stays at chance there."
        )
    doublings = [n0 * 2**i for i in range(int(math.log2(largest / n0)) + 1)]
    between = (round(smallest * (largest / smallest) ** (i / _POINTS)) for i in range(1, _POINTS))
    grid = {smallest, largest, *doublings, *between}
    return AccuracyCurve(
        d=d,
        f=f,
        n0=n0,
        points=tuple(map(point, sorted(grid))),
        doublings=tuple(map(point, doublings)),
        studies=studies,
        cautions=tuple(cautions),
        notes=tuple(notes),
    )


def _studies(
    sizes: Any, accuracies: Any, test_accuracies: Any, names: Any, point: Callable[[float], CurvePoint]
) -> tuple[tuple[PlottedStudy, ...], list[str]]:
    if all(column is None for column in (sizes, accuracies, test_accuracies, names)):
        return (), []
    if sizes is None or accuracies is None:
        raise InputError("Studies need both their sizes and their accuracies.")
    sizes = _numbers(sizes, "--size")
    if len(sizes) > MAX_STUDIES:
        raise InputError(f"There are {len(sizes):,} studies, and the limit is {MAX_STUDIES:,}.")
    tests = [math.nan] * len(sizes) if test_accuracies is None else test_accuracies
    trains, tests = _numbers(accuracies, "--accuracy"), _numbers(tests, "--test-accuracy")
    names = [f"study {i + 1}" for i in range(len(sizes))] if names is None else list(map(str, names))
    if not len(sizes) == len(trains) == len(tests) == len(names):
        raise InputError("The studies' sizes, accuracies and names differ in length.")
    trains, tests = _fractions(trains, names, "--accuracy"), _fractions(tests, names, "--test-accuracy")

    studies = []
    for name, n, accuracy, test in zip(names, sizes, trains, tests, strict=True):
        if math.isnan(n) or math.isnan(accuracy):
            continue
        if not 2 <= n <= MAX_COUNT:
            raise InputError(f"The size of {name} is {n:g}, which is not a number of subjects.", "--size")
        at = point(n)
        expected = at.accuracy
        sd = equations.accuracy_sd(expected, n)
        f = d_of_accuracy(test) / d_of_accuracy(accuracy) if 0.5 < accuracy < 1 and 0 < test < 1 else math.nan
        z = (accuracy - expected) / sd if sd else math.nan
        studies.append(
            PlottedStudy(name, n, accuracy, expected, z, test, f, carryover.f_from_ratio(f, at.subtypes))
        )
    if not studies:
        raise InputError("No study has both a size and an accuracy.")
    dropped = len(sizes) - len(studies)
    return tuple(studies), [f"Studies left out for a missing size or accuracy: {dropped:,}."] * (dropped > 0)


def _numbers(values: Any, option: str) -> list[float]:
    try:
        return [math.nan if value is None else float(value) for value in values]
    except (TypeError, ValueError):
        raise InputError(f"The studies' values for {option} must be numbers.", option) from None


def _fractions(accuracies: Sequence[float], names: Sequence[str], option: str) -> list[float]:
    """One column is all fractions or all percentages; a mixture is more likely a slip than 0.8%."""
    present = [(name, value) for name, value in zip(names, accuracies, strict=True) if not math.isnan(value)]
    percent = 2 * sum(value > 1 for _, value in present) > len(present)
    for name, value in present:
        if not (1 < value <= 100 if percent else 0 <= value <= 1):
            raise InputError(
                f"The accuracy of {name} is {value:g}. Give all as fractions (0 to 1) or all as percentages.",
                option,
            )
    return [value / 100 if percent else value for value in accuracies]
