"""How many sites and subjects a study needs for a given accuracy at a new site."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.model import equations
from mlhet.core.heterogeneity.model.pilot import HasPilot, Pilot
from mlhet.core.heterogeneity.options import (
    LEAST_PLANNED,
    MAX_COUNT,
    D,
    DHigh,
    DLow,
    F,
    FHigh,
    FLow,
    NFeatures,
    PerClass,
    PlannedSites,
    Planning,
    Target,
)
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.scales import accuracy_of_d

SITE_COUNTS = (1, 2, 4, 8, 16, 32, 64)
SIZE_FACTORS = (0.5, 1, 2, 4)


@dataclass(frozen=True)
class StudySize:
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
    planned: StudySize | None
    """At the number of sites that the user has."""
    per_class_needed: dict[int, Estimate]
    """For each number of sites; empty without a target."""
    grid: tuple[StudySize, ...]
    curve: tuple[StudySize, ...]
    pilot: Pilot | None

    @property
    def sites(self) -> int | None:
        """The sites needed for the target; None if no number reaches it at the values of d and f."""
        needed = self.sites_needed
        return int(needed.value) if needed and math.isfinite(needed.value) else None


def plan_study(
    pilot: HasPilot | Pilot | None = None,
    *,
    d: D | None = None,
    f: F | None = None,
    n_features: NFeatures = None,
    per_class: PerClass = None,
    target: Target = None,
    sites: PlannedSites = None,
    f_low: FLow = None,
    f_high: FHigh = None,
    d_low: DLow = None,
    d_high: DHigh = None,
) -> Plan:
    """Accuracy at a new site against sites and subjects, and what the accuracy `target` needs.

    The parameters come from `pilot`, the result of `site_heterogeneity`; any that is given replaces
    the pilot's. `per_class` counts the subjects of each class at each site, and `sites` is a number
    of sites to plan for. The limits of f and d are carried into every figure; given the limits of f,
    `f` itself may be left out.
    """
    asked = Planning.among(locals())
    if pilot is None:
        return _plan(asked, None)
    if not isinstance(pilot := getattr(pilot, "pilot", pilot), Pilot):
        raise InputError("The pilot must be a result of site_heterogeneity.")
    plan = _plan(_completed(asked, pilot), pilot).with_account(pilot.account)
    if asked.changed().keys() <= {"target", "sites"}:  # otherwise the plan is not for sites like the pilot's
        plan = plan.with_cautions(*_on_shortfall(plan, pilot))
    return plan


def _on_shortfall(plan: Plan, pilot: Pilot) -> Iterator[str]:
    """The forecast is made to agree with the pilot's largest models. Its smaller ones may do worse."""
    needed, target = plan.sites or math.inf, plan.target or 0
    if short := [
        point for point in pilot.learning_curve if point.sites >= needed and point.accuracy < target
    ]:
        yield (
            f"Trained on {short[-1].sites} of its sites, the pilot's own models reached only "
            f"{short[-1].accuracy:.1%}. Plan for at least {short[-1].sites + 1} sites."
        )


def _completed(asked: Planning, pilot: Pilot) -> Planning:
    """The pilot's parameters where none is given. Its limits go only with its own values."""
    if asked.d is None and math.isnan(pilot.d):
        raise InputError(
            "The pilot shows no evident difference between the classes. Give --d as you assume it.", "--d"
        )
    given = set(asked.changed())
    if given & {"f", "f_low", "f_high"}:
        given |= {"f", "f_low", "f_high", "d_low", "d_high"}
    if given & {"d", "d_low", "d_high"}:
        given |= {"d_low", "d_high"}
    measured: dict[str, Any] = {name: value for name, value in pilot.options.items() if name not in given}
    return replace(asked, **measured)


def _plan(asked: Planning, pilot: Pilot | None) -> Plan:
    effect = _with_limits(_given(asked.d, "--d"), asked.d_low, asked.d_high, "--d")
    shared = _with_limits(
        _given(asked.f, "--f") if asked.f_low is None else asked.f, asked.f_low, asked.f_high, "--f"
    )
    n_features, per_class = _given(asked.n_features, "--n-features"), _given(asked.per_class, "--per-class")
    target, sites = asked.target, asked.sites
    cautions = [
        f"{symbol} = {used.value:.3g} lies outside the limits that came with it, so they are widened to "
        "hold it."
        for symbol, used, limits in (
            ("d", effect, (asked.d_low, asked.d_high)),
            ("f", shared, (asked.f_low, asked.f_high)),
        )
        if None not in limits and limits != (used.low, used.high)
    ]
    notes = []
    if shared.value < 0 or shared.low < 0:
        notes.append("Many sites cannot all oppose each other, so an f below 0 is planned as 0.")

    scenarios = [(effect.value, shared.value), (effect.low, shared.low), (effect.high, shared.high)]
    if asked.d_low is None:
        scenarios = [(effect.value, f) for _, f in scenarios]
    elif asked.f_low is None:
        scenarios = [(d, shared.value) for d, _ in scenarios]

    def over_f(figure: Callable[[float, float], float]) -> Estimate:
        """Every figure here is monotone in d and f, so its limits lie at theirs."""
        value, *ends = (math.nan if math.isnan(f) else figure(d, max(f, 0)) for d, f in scenarios)
        return Estimate(value, *sorted(ends))

    def design(count: int, size: float) -> StudySize:
        noise = equations.weight_noise(n_features, size, count)
        return StudySize(count, size, over_f(lambda d, f: accuracy_of_d(equations.d_new(d, f, count, noise))))

    def subjects(count: int, target: float) -> Estimate:
        return over_f(
            lambda d, f: _whole(equations.per_class_needed(d, f, n_features, count, target), LEAST_PLANNED)
        )

    counts = {*SITE_COUNTS, sites or 1}
    needed = None
    if target is not None:
        needed = over_f(lambda d, f: _whole(equations.sites_needed(d, f, n_features, per_class, target)))
        if math.isfinite(needed.value):
            counts.add(int(needed.value))
    sizes = sorted({per_class if k == 1 else max(round(k * per_class), LEAST_PLANNED) for k in SIZE_FACTORS})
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
        cautions=tuple(cautions),
        notes=tuple(notes),
    )


def _given(value: float | None, option: str) -> float:
    if value is None:
        raise InputError(f"Give {option}, or a pilot table to measure it in.", option)
    return value


def _with_limits(value: float | None, low: float | None, high: float | None, option: str) -> Estimate:
    """Limits that were carried over from a pilot give way when the value is moved past them."""
    if low is None and high is None and value is not None:
        return Estimate(value)
    if low is None or high is None:
        raise InputError(
            f"Give both {option}-low and {option}-high.", option + ("-low" if low is None else "-high")
        )
    if low > high:
        raise InputError(f"{option}-low must not be above {option}-high.", f"{option}-low")
    return (
        Estimate(math.nan, low, high) if value is None else Estimate(value, min(low, value), max(high, value))
    )


def _whole(count: float, least: int = 1) -> float:
    """Rounded up, though not for a rounding error; past the largest count it is out of reach."""
    return max(math.ceil(count - 1e-9), least) if count <= MAX_COUNT else math.inf
