"""How many sites and subjects a study needs for a given accuracy at a new site."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mlhet.core.errors import InputError, flag_of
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
from mlhet.core.stats.scales import accuracy_of_d, auc_of_d, d_of_accuracy

SITE_COUNTS = (1, 2, 4, 8, 16, 32, 64)
SIZE_FACTORS = (0.5, 1, 2, 4)
FURTHEST = 20
"""Warn if a plan has over this many times the pilot's subjects. Forecasts were checked up to about there."""

Effect = Callable[[float, float], Estimate]
"""The effect size at a new site, given the training sites and their subjects per class. Either may be inf."""


@dataclass(frozen=True)
class StudySize:
    """What to expect at a new site from one size of study."""

    sites: int
    per_class: float
    accuracy: Estimate
    auc: Estimate


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Plan(Result):
    """A needed size of infinity means that the target is out of reach. With a pilot, `d` and `n_features` are
    NaN.
    """

    d: Estimate
    f: Estimate
    n_features: float
    per_class: float
    target: float | None
    ceiling: Estimate
    sites_needed: Estimate | None
    sites_if_unlimited: float
    """The sites that the target would need if each had unlimited subjects."""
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

    With `pilot`, the result of `site_heterogeneity`, the forecast continues the pilot's learning curve.
    Without one, it follows from `d`, `f` and `n_features`, whose limits are carried into every figure; given
    the limits of f, `f` itself may be left out. `per_class` counts the subjects of each class at each site,
    and `sites` is a number of sites to plan for.
    """
    asked = Planning.among(locals())
    if pilot is None:
        return _from_equations(asked)
    if not isinstance(pilot := getattr(pilot, "pilot", pilot), Pilot):
        raise InputError("The pilot must be a result of site_heterogeneity.")
    check_for_pilot(asked)
    size = asked.per_class or max(round(pilot.per_class), LEAST_PLANNED)
    plan = _plan(pilot.effect, asked, size, d=Estimate(math.nan), f=pilot.f, n_features=math.nan, pilot=pilot)
    last, largest = pilot.learning_curve[-1], max(plan.sites or 0, sites or 0)
    if (times := largest * size / (last.sites * last.per_class)) > FURTHEST:
        plan = plan.with_cautions(
            f"A study of {largest:,} sites is {times:,.0f} times the size that the pilot's models were "
            "trained on, so its "
            "figures are a guess. Plan again once you have more sites."
        )
    return plan.with_account(pilot.account)


def check_for_pilot(asked: Planning) -> None:
    for name in sorted(asked.changed().keys() - {"target", "sites", "per_class"}):
        raise InputError(
            f"{flag_of(name)} does not go with a pilot, whose plan follows its own learning curve. To plan "
            "from assumed values, leave out the pilot and give --d, --f, --n-features and --per-class.",
            flag_of(name),
        )


def _from_equations(asked: Planning) -> Plan:
    d = _with_limits(_given(asked.d, "--d"), asked.d_low, asked.d_high, "--d")
    f = _with_limits(
        _given(asked.f, "--f") if asked.f_low is None else asked.f, asked.f_low, asked.f_high, "--f"
    )
    n_features, per_class = _given(asked.n_features, "--n-features"), _given(asked.per_class, "--per-class")
    # The effect rises with d and with f, so its limits lie at theirs.
    scenarios = [(d.value, f.value), (d.low, f.low), (d.high, f.high)]
    if asked.d_low is None:
        scenarios = [(d.value, shared) for _, shared in scenarios]
    elif asked.f_low is None:
        scenarios = [(size, f.value) for size, _ in scenarios]

    def effect(sites: float, size: float) -> Estimate:
        def at(d: float, f: float) -> float:
            if math.isinf(sites):
                return equations.d_ceiling(d, f)
            return equations.d_new(d, max(f, 0), sites, equations.weight_noise(n_features, size, sites))

        return Estimate(*(math.nan if math.isnan(each[1]) else at(*each) for each in scenarios))

    plan = _plan(effect, asked, per_class, d=d, f=f, n_features=n_features, pilot=None)
    if f.value < 0 or f.low < 0:
        plan = plan.with_notes("Many sites cannot all oppose each other, so an f below 0 is planned as 0.")
    return plan.with_cautions(
        *(
            f"{symbol} = {used.value:.3g} lies outside the limits that came with it, so they are widened to "
            "hold it."
            for symbol, used, limits in (
                ("d", d, (asked.d_low, asked.d_high)),
                ("f", f, (asked.f_low, asked.f_high)),
            )
            if None not in limits and limits != (used.low, used.high)
        )
    )


def _plan(
    effect: Effect,
    asked: Planning,
    per_class: float,
    *,
    d: Estimate,
    f: Estimate,
    n_features: float,
    pilot: Pilot | None,
) -> Plan:
    def design(sites: int, size: float) -> StudySize:
        found = effect(sites, size)
        return StudySize(sites, size, found.through(accuracy_of_d), found.through(auc_of_d))

    counts, needed, if_unlimited, subjects = {*SITE_COUNTS, asked.sites or 1}, None, math.nan, {}
    if asked.target is not None:
        wanted = d_of_accuracy(asked.target)
        needed = _least(lambda sites: effect(sites, per_class), wanted, 1)
        if_unlimited = _least(lambda sites: effect(sites, MAX_COUNT), wanted, 1).value
        if math.isfinite(needed.value):
            counts.add(int(needed.value))
        subjects = {sites: _least(partial(effect, sites), wanted, LEAST_PLANNED) for sites in sorted(counts)}
    sizes = sorted({per_class if k == 1 else max(round(k * per_class), LEAST_PLANNED) for k in SIZE_FACTORS})
    steps = sorted({round(max(counts) ** (i / 40)) for i in range(41)})
    return Plan(
        d=d,
        f=f,
        n_features=n_features,
        per_class=per_class,
        target=asked.target,
        ceiling=effect(math.inf, per_class).through(accuracy_of_d),
        sites_needed=needed,
        sites_if_unlimited=if_unlimited,
        planned=None if asked.sites is None else design(asked.sites, per_class),
        per_class_needed=subjects,
        grid=tuple(design(sites, size) for sites in sorted(counts) for size in sizes),
        curve=tuple(design(sites, per_class) for sites in steps),
        pilot=pilot,
    )


def _least(effect: Callable[[float], Estimate], wanted: float, fewest: int) -> Estimate:
    """The least whole number at which the effect reaches `wanted`: as expected, at best and at worst."""

    def search(field: str) -> float:
        def reaches(count: int) -> bool:
            return getattr(effect(count), field) >= wanted * (1 - 1e-12)

        if math.isnan(getattr(effect(fewest), field)):
            return math.nan
        enough = fewest
        while not reaches(enough):
            if (enough := 4 * enough) > MAX_COUNT:
                return math.inf
        return bisect_left(range(enough), True, max(enough // 4, fewest), key=reaches)

    return Estimate(search("value"), search("high"), search("low"))


def _given(value: float | None, option: str) -> float:
    if value is None:
        raise InputError(f"Give {option}, or a pilot table to measure it in.", option)
    return value


def _with_limits(value: float | None, low: float | None, high: float | None, option: str) -> Estimate:
    """Limits give way when the value is moved past them, as by a slider."""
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
