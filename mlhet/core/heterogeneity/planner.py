"""How many sites and subjects a study needs for a given accuracy at a new site."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity import equations
from mlhet.core.result import Estimate, Result

if TYPE_CHECKING:
    from mlhet.core.heterogeneity.sites import SiteHeterogeneity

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
    learning_curve: tuple[LearningPoint, ...] = ()


@dataclass(frozen=True)
class Design:
    """Accuracy at a new site for one size of study. The limits are those at the limits of f."""

    sites: int
    per_class: float
    accuracy: Estimate


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Plan(Result):
    """In the needs, infinity stands for out of reach; the limits are those at the limits of f."""

    d: float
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
    f_low: float | None = None,
    f_high: float | None = None,
    n_features: float | None = None,
    per_class: float | None = None,
    target: float | None = None,
    sites: int | None = None,
) -> Plan:
    """Accuracy at a new site against sites and subjects, and what the accuracy `target` needs.

    The parameters come from `pilot`, the result of `site_heterogeneity`; any that is given replaces
    the pilot's. `per_class` counts the subjects of each class at each site. `f_low` and `f_high`
    carry the uncertainty of f into every figure. `sites` is a number of sites to plan for.
    """
    notes = []
    if pilot is not None and not isinstance(pilot, Pilot):
        notes, pilot = list(pilot.preparation_notes), pilot.pilot
    if pilot is not None:
        if f is None:
            _check_pilot_tells_f(pilot.f)
            f = pilot.f.value
            f_low = pilot.f.low if f_low is None else f_low
            f_high = pilot.f.high if f_high is None else f_high
        per_class = max(round(pilot.per_class), 1) if per_class is None else per_class
    d = _given(d, pilot.d if pilot else None, "--d")
    f = _given(f, None, "--f")
    n_features = _given(n_features, pilot.n_features if pilot else None, "--n-features")
    per_class = _given(per_class, None, "--per-class")

    equations.check_model(d, f)
    equations.check_training(n_features, per_class)
    if target is not None:
        equations.check_accuracy(target, "--target", above=0.5)
    if sites is not None:
        equations.check_range(sites, 1, equations.MAX_COUNT, "--sites")
    shared = _with_limits(f, f_low, f_high)
    if f < 0 or shared.low < 0:
        notes.append("Many sites cannot all oppose each other, so an f below 0 is planned as 0.")

    def over_f(figure: Callable[[float], float]) -> Estimate:
        """Every figure here is monotone in f, so its limits lie at the limits of f."""
        ends = sorted(figure(max(end, 0)) for end in (shared.low, shared.high) if not math.isnan(end))
        return Estimate(figure(max(f, 0)), *ends)

    def design(count: int, size: float) -> Design:
        noise = equations.weight_noise(n_features, size, count)
        return Design(count, size, over_f(lambda f: equations.accuracy(equations.d_new(d, f, count, noise))))

    def subjects(count: int, target: float) -> Estimate:
        return over_f(lambda f: _whole(equations.per_class_needed(d, f, n_features, count, target)))

    counts = {*SITE_COUNTS, sites or 1}
    needed = None
    if target is not None:
        needed = over_f(lambda f: _whole(equations.sites_needed(d, f, n_features, per_class, target)))
        if math.isfinite(needed.value):
            counts.add(int(needed.value))
    sizes = sorted({per_class if k == 1 else max(round(k * per_class), 1) for k in SIZE_FACTORS})
    steps = sorted({round(max(counts) ** (i / 40)) for i in range(41)})
    return Plan(
        d=d,
        f=shared,
        n_features=n_features,
        per_class=per_class,
        target=target,
        ceiling=over_f(lambda f: equations.accuracy(equations.d_ceiling(d, f))),
        sites_needed=needed,
        planned=None if sites is None else design(sites, per_class),
        per_class_needed={} if target is None else {h: subjects(h, target) for h in sorted(counts)},
        grid=tuple(design(count, size) for count in sorted(counts) for size in sizes),
        curve=tuple(design(count, per_class) for count in steps),
        pilot=pilot,
        notes=tuple(notes),
    )


def _check_pilot_tells_f(f: Estimate) -> None:
    if math.isnan(f.value):
        raise InputError(
            "The pilot data hold too little signal to tell f. To plan for a value that you assume, give --f.",
            "--f",
        )


def _given(typed: float | None, measured: float | None, option: str) -> float:
    if typed is not None:
        return typed
    if measured is None:
        raise InputError(f"Give {option}, or a pilot table to measure it in.", option)
    if math.isnan(measured):
        raise InputError(f"The pilot data cannot tell the value of {option}. Give one.", option)
    return measured


def _with_limits(f: float, low: float | None, high: float | None) -> Estimate:
    if low is None and high is None:
        return Estimate(f)
    if low is None or high is None:
        raise InputError("Give both --f-low and --f-high.", "--f-low" if low is None else "--f-high")
    equations.check_range(low, -1, f, "--f-low")
    equations.check_range(high, f, 1, "--f-high")
    return Estimate(f, low, high)


def _whole(count: float) -> float:
    """Rounded up, though not for a rounding error; past the largest count it is out of reach."""
    return max(math.ceil(count - 1e-9), 1) if count <= equations.MAX_COUNT else math.inf
