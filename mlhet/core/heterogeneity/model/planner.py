"""How many sites and subjects a study needs for a given accuracy at a new site."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.model import equations
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.scales import accuracy_of_d

if TYPE_CHECKING:
    from mlhet.core.heterogeneity.sites.analysis import SiteHeterogeneity

SITE_COUNTS = (1, 2, 4, 8, 16, 32, 64)
SIZE_FACTORS = (0.5, 1, 2, 4)


@dataclass(frozen=True)
class LearningPoint:
    """Models trained on some of a pilot's sites and tested on the others, beside the forecast."""

    sites: int
    auc: float
    accuracy: float
    """Balanced, with the threshold re-centred at each test site."""
    forecast_auc: float
    forecast_accuracy: float


@dataclass(frozen=True)
class Pilot:
    """The planner's parameters as measured in multi-site data; NaN where the data cannot tell."""

    d: float
    f: Estimate
    n_features: float
    """The number of independent features that would add as much noise to the weights."""
    per_class: float
    subtypes: float
    """So many equal, balanced sites of `per_class` carry the information of the real ones."""
    d_low: float = math.nan
    d_high: float = math.nan
    """The d that goes with each limit of f, so that the limits of f·d² hold too."""
    learning_curve: tuple[LearningPoint, ...] = ()

    @property
    def options(self) -> dict[str, float]:
        """As the keyword options of `plan_study`, less those that the data cannot tell."""
        options = {
            "d": self.d,
            "f": self.f.value,
            "n_features": self.n_features,
            "per_class": max(round(self.per_class), 1),
            "f_low": self.f.low,
            "f_high": self.f.high,
            "d_low": self.d_low,
            "d_high": self.d_high,
        }
        return {name: value for name, value in options.items() if not math.isnan(value)}


@dataclass(frozen=True)
class Design:
    """Accuracy at a new site for one size of study. The limits are those at the limits of f."""

    sites: int
    per_class: float
    accuracy: Estimate


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Plan(Result):
    """In the needs, infinity stands for out of reach; the limits are those at the limits of f."""

    d: Estimate
    f: Estimate
    n_features: float
    per_class: float
    target: float | None
    ceiling: Estimate
    sites_needed: Estimate | None
    planned: Design | None
    """At the number of sites that the user has."""
    per_class_needed: dict[int, Estimate]
    """For each number of sites; empty without a target."""
    grid: tuple[Design, ...]
    curve: tuple[Design, ...]
    pilot: Pilot | None

    @property
    def sites(self) -> int | None:
        """The sites needed for the target; None if it is out of reach."""
        needed = self.sites_needed
        return int(needed.value) if needed and math.isfinite(needed.value) else None


def plan_study(
    pilot: "SiteHeterogeneity | Pilot | None" = None,
    *,
    d: float | None = None,
    f: float | None = None,
    n_features: float | None = None,
    per_class: float | None = None,
    target: float | None = None,
    sites: int | None = None,
    f_low: float | None = None,
    f_high: float | None = None,
    d_low: float | None = None,
    d_high: float | None = None,
) -> Plan:
    """Accuracy at a new site against sites and subjects, and what the accuracy `target` needs.

    The parameters come from `pilot`, the result of `site_heterogeneity`; any that is given replaces
    the pilot's. `per_class` counts the subjects of each class at each site, and `sites` is a number
    of sites to plan for. The limits of f and d are carried into every figure; given the limits of f,
    `f` itself may be left out.
    """
    notes: list[str] = []
    if pilot is not None and not isinstance(pilot, Pilot):
        notes, pilot = list(pilot.preparation_notes), pilot.pilot
    if pilot is not None:
        measured = pilot.options
        if (f, f_low, f_high) == (None, None, None):
            f, f_low, f_high = map(measured.get, ("f", "f_low", "f_high"))
            if (d, d_low, d_high) == (None, None, None):
                d_low, d_high = map(measured.get, ("d_low", "d_high"))
        if d is None and "d" not in measured:
            raise InputError(
                "The pilot shows no evident difference between the classes. Give --d as you assume it.", "--d"
            )
        d = measured["d"] if d is None else d
        n_features = measured["n_features"] if n_features is None else n_features
        per_class = measured["per_class"] if per_class is None else per_class

    effect = _with_limits(_given(d, "--d"), d_low, d_high, "--d", 0, equations.MAX_D)
    shared = _with_limits(_given(f, "--f") if f_low is None else f, f_low, f_high, "--f", -1, 1)
    n_features, per_class = _given(n_features, "--n-features"), _given(per_class, "--per-class")
    equations.check_training(n_features, per_class)
    check_goal(target, sites)
    if math.isnan(shared.value):
        notes.append("f has no value, so only the limits of each figure are given.")
    if shared.value < 0 or shared.low < 0:
        notes.append("Many sites cannot all oppose each other, so an f below 0 is planned as 0.")

    scenarios = [(effect.value, shared.value), (effect.low, shared.low), (effect.high, shared.high)]
    if d_low is None:
        scenarios = [(effect.value, f) for _, f in scenarios]
    elif f_low is None:
        scenarios = [(d, shared.value) for d, _ in scenarios]

    def over_f(figure: Callable[[float, float], float]) -> Estimate:
        """Every figure here is monotone in d and f, so its limits lie at theirs."""
        value, *ends = (math.nan if math.isnan(f) else figure(d, max(f, 0)) for d, f in scenarios)
        return Estimate(value, *sorted(ends))

    def design(count: int, size: float) -> Design:
        noise = equations.weight_noise(n_features, size, count)
        return Design(count, size, over_f(lambda d, f: accuracy_of_d(equations.d_new(d, f, count, noise))))

    def subjects(count: int, target: float) -> Estimate:
        return over_f(lambda d, f: _whole(equations.per_class_needed(d, f, n_features, count, target)))

    counts = {*SITE_COUNTS, sites or 1}
    needed = None
    if target is not None:
        needed = over_f(lambda d, f: _whole(equations.sites_needed(d, f, n_features, per_class, target)))
        if math.isfinite(needed.value):
            counts.add(int(needed.value))
    sizes = sorted({per_class if k == 1 else max(round(k * per_class), 1) for k in SIZE_FACTORS})
    steps = sorted({round(max(counts) ** (i / 40)) for i in range(41)})
    return Plan(
        d=effect,
        f=shared,
        n_features=n_features,
        per_class=per_class,
        target=target,
        ceiling=over_f(lambda d, f: accuracy_of_d(equations.d_ceiling(d, f))),
        sites_needed=needed,
        planned=None if sites is None else design(sites, per_class),
        per_class_needed={} if target is None else {h: subjects(h, target) for h in sorted(counts)},
        grid=tuple(design(count, size) for count in sorted(counts) for size in sizes),
        curve=tuple(design(count, per_class) for count in steps),
        pilot=pilot,
        notes=tuple(notes),
    )


def check_goal(target: float | None, sites: int | None) -> None:
    if target is not None:
        equations.check_accuracy(target, "--target", above=0.5)
    if sites is not None:
        equations.check_range(sites, 1, equations.MAX_COUNT, "--sites")


def _given(value: float | None, option: str) -> float:
    if value is None:
        raise InputError(f"Give {option}, or a pilot table to measure it in.", option)
    return value


def _with_limits(
    value: float | None, low: float | None, high: float | None, option: str, least: float, most: float
) -> Estimate:
    if value is not None:
        equations.check_range(value, least, most, option)
        if low is None and high is None:
            return Estimate(value)
    if low is None or high is None:
        raise InputError(
            f"Give both {option}-low and {option}-high.", option + ("-low" if low is None else "-high")
        )
    equations.check_range(low, least, most if value is None else value, f"{option}-low")
    equations.check_range(high, low if value is None else value, most, f"{option}-high")
    return Estimate(math.nan if value is None else value, low, high)


def _whole(count: float) -> float:
    """Rounded up, though not for a rounding error; past the largest count it is out of reach."""
    return max(math.ceil(count - 1e-9), 1) if count <= equations.MAX_COUNT else math.inf
