"""A trial as the methods see it: numeric, with arms as codes and higher outcomes better."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar

import numpy as np

from mlhet.core.caching import cached_property
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.names import name_of, natural_order
from mlhet.core.errors import InputError
from mlhet.core.result import Account, Estimate, Result
from mlhet.core.stats.censoring import FollowUp
from mlhet.core.stats.folds import deal_folds
from mlhet.core.stats.influence import correction, interval
from mlhet.core.treatment.trial import scores
from mlhet.core.treatment.trial.conduct import Conduct
from mlhet.core.treatment.trial.grouping import Grouping, codes_of, group_sums
from mlhet.core.treatment.trial.options import SurvivalScale
from mlhet.core.treatment.trial.overlap import Overlap

Arm: TypeAlias = str | int | float
AnyResult = TypeVar("AnyResult", bound=Result)


@dataclass(frozen=True)
class Labels:
    """The user's words for the arms and the outcome."""

    arms: tuple[Arm, ...] = (1, -1)
    """What the data call each arm, by its code."""
    arm: str = "arm"
    outcome: str = "outcome"
    lower_is_better: bool = False
    good: str | None = None
    """The good value of a two-valued outcome, whose benefit is then 1 or 0."""
    propensity: str | None = None
    """The name of the given propensities, or None if each arm's share stands for them."""
    costs: tuple[float, ...] = ()
    """Each arm's burden in the outcome's units, or nothing if no arm has one."""
    event: str | None = None
    """What marks an event, such as "status=dead", where the outcome is a censored time."""
    horizon: float | None = None
    scale: SurvivalScale | None = None
    """For a censored time: "mean" for the time up to the horizon, "survival" for being event-free at it."""
    competing: str | None = None
    """The values of the event's column that rule the event out, such as "dead".

    The outcome is then turned round: it is the time since the event up to the horizon, or having had it.
    """
    overlap: Overlap | None = field(default=None, compare=False)
    """For an observational study in which some patients had next to no chance of an arm: who had a fair one.
    """

    @property
    def sooner_is_better(self) -> bool:
        """Whether an early event is the good outcome, where the outcome is a censored time."""
        return self.lower_is_better != bool(self.competing)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name_of(arm) for arm in self.arms)

    @property
    def shown(self) -> tuple[int, ...]:
        """The codes in the order in which a reader expects the arms: 5 mg before 10 mg."""
        return tuple(sorted(range(len(self.arms)), key=lambda code: natural_order(self.names[code])))

    @property
    def is_chance(self) -> bool:
        """Whether the mean outcome is a probability."""
        return self.good is not None or self.scale == "survival"

    @property
    def limits(self) -> tuple[float, float]:
        """The worst and the best benefit that there can be, before costs."""
        if not (self.is_chance or self.horizon):
            return -np.inf, np.inf
        most = 1.0 if self.is_chance else self.horizon or 0.0
        return (-most, 0.0) if self.lower_is_better else (0.0, most)

    def possible(self, means: np.ndarray) -> np.ndarray:
        """Mean outcomes, held between 0 and 1 where they are probabilities."""
        return np.clip(means, 0, 1) if self.is_chance and not self.costs else means


@dataclass(frozen=True)
class TrialSummary:
    """What a result keeps of its trial."""

    labels: Labels
    arm_sizes: tuple[int, ...]
    events: tuple[int, ...] = ()
    """The events in each arm up to the horizon, where the outcome is censored."""
    conduct: Conduct = field(default_factory=Conduct)

    @property
    def n(self) -> int:
        return sum(self.arm_sizes)


@dataclass(frozen=True, eq=False)
class Trial:
    """Markers are addressed by their position in `markers.variables`; a categorical one is a block."""

    measured: Design
    """The markers, with NaN where one is missing."""
    given: np.ndarray
    """The code of each patient's arm: its position in `labels.arms`."""
    benefit: np.ndarray
    """The outcome with higher better, censoring made up for, and the arm's cost taken off."""
    chances: np.ndarray
    """Patients by arms: the probability of each, for a patient of that site and with those markers."""
    source_rows: np.ndarray
    """Each patient's row in the user's table, from 0."""
    labels: Labels = Labels()
    account: Account = Account()  # noqa: RUF009
    """What was done to the table on its way in."""
    n_existing: int = 0
    """The first so many markers are in the rule already."""
    follow_up: FollowUp | None = None
    ids: np.ndarray | None = None
    sites: Grouping | None = None
    clusters: Grouping | None = None
    """What was randomised, if it was not the patients one by one."""
    weights: np.ndarray | None = None
    """Where some patients have no outcome and are not here: how many patients each of these stands for."""
    outcome_chances: np.ndarray | None = None
    """In that case, patients by arms: the chance of having an outcome. `chances` allow for it."""
    conduct: Conduct = field(default_factory=Conduct)

    @classmethod
    def simulated(cls, x: np.ndarray | Design, arm: np.ndarray, benefit: np.ndarray) -> "Trial":
        """From arrays that need no checks, with `arm` already ±1. Users' data goes through `make_trial`."""
        given = (np.asarray(arm) < 0).astype(np.intp)
        if not isinstance(x, Design):
            x = Design(np.asarray(x, dtype=float), tuple(Variable(f"X{j + 1}") for j in range(x.shape[1])))
        return cls(x, given, benefit, share_chances(given, 2), np.arange(len(given)))

    def __len__(self) -> int:
        return len(self.given)

    @property
    def n_arms(self) -> int:
        return len(self.labels.arms)

    @cached_property
    def markers(self) -> Design:
        """The markers for methods that need them complete: a gap holds the median or commonest category."""
        values, gaps = self.measured.values, np.isnan(self.measured.values)
        if not gaps.any():
            return self.measured
        return Design(np.where(gaps, typical_values(self.measured), values), self.measured.variables)

    @cached_property
    def propensity(self) -> np.ndarray:
        """The probability of the arm that each patient received."""
        return self.chances[np.arange(len(self)), self.given]

    @property
    def arm_weights(self) -> np.ndarray:
        """With these, the patients of any one arm stand for all."""
        return (1 if self.weights is None else self.weights) / self.propensity

    @cached_property
    def arm(self) -> np.ndarray:
        """+1.0 for the first of two arms and −1.0 for the second."""
        self.require_two_arms("This method")
        return 1.0 - 2.0 * self.given

    @property
    def recorded(self) -> list[np.ndarray]:
        """The outcome's columns: the benefit, or a time and what ended it."""
        if self.follow_up is None:
            return [self.benefit]
        return [each for each in vars(self.follow_up).values() if each is not None]

    @property
    def is_bounded(self) -> bool:
        """Whether the outcome is a chance or a time up to a horizon, and so has no outliers."""
        return self.labels.is_chance or self.follow_up is not None

    @cached_property
    def learning_scores(self) -> scores.LearningScores:
        return scores.fit_learning_scores(self)

    @cached_property
    def expected_benefit(self) -> np.ndarray:
        return scores.expected_benefit(self)

    @cached_property
    def value_scores(self) -> np.ndarray:
        """Patients by arms. The `mean` of a column estimates the mean benefit if everyone had that arm."""
        return scores.value_scores(self)

    @cached_property
    def had_event(self) -> np.ndarray | None:
        """Who had the event by the horizon, or the bad one of two outcomes. None for a numeric outcome."""
        if self.follow_up and self.labels.horizon is not None:
            return self.follow_up.had_event_by(self.labels.horizon)
        costs = np.array(self.labels.costs or [0.0] * self.n_arms)
        return self.benefit + costs[self.given] < 0.5 if self.labels.good is not None else None

    @cached_property
    def units(self) -> np.ndarray:
        """Each patient's independent unit, from 0 without gaps: their cluster, or else themselves."""
        return self.clusters.codes if self.clusters else np.arange(len(self))

    @property
    def n_units(self) -> int:
        return len(self.clusters or self)

    def sum_in_units(self, values: np.ndarray) -> np.ndarray:
        """From a row for each patient to a row for each unit."""
        return group_sums(values, self.units) if self.clusters else values

    def degrees_of_freedom(self, among: np.ndarray | None = None) -> float | None:
        """For Student's t, from the clusters of the patients marked. None without clusters."""
        if not self.clusters:
            return None
        return max(len(np.unique(self.units if among is None else self.units[among])) - self.n_arms, 1)

    def influences(
        self, values: np.ndarray, among: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean of `values` in the patients marked, and each unit's part in its error.

        `values` has a row for every patient, and one column or several. The parts' sum of squares is the
        mean's variance, and their sums of products with another mean's parts are the covariance.
        """
        marked = np.ones(len(self), bool) if among is None else among
        shares = marked * (1.0 if self.weights is None else self.weights)
        shares /= shares.sum()
        mean, units = shares @ values, np.count_nonzero(self.sum_in_units(shares))
        parts = self.sum_in_units(((values - mean).T * shares).T)
        return mean, parts * np.sqrt(correction(int(units)))

    def mean(self, values: np.ndarray, among: np.ndarray | None = None) -> Estimate:
        """Of one score for each patient, with an interval that honours clusters and missing outcomes."""
        mean, parts = self.influences(values, among)
        return interval(float(mean), float(np.linalg.norm(parts)), self.degrees_of_freedom(among))

    def folds(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each patient's fold, stratified by arm, with every cluster whole."""
        return deal_folds(self.given, count, rng, codes_of(self.clusters))

    @property
    def summary(self) -> TrialSummary:
        def by_arm(codes: np.ndarray) -> tuple[int, ...]:
            return tuple(np.bincount(codes, minlength=self.n_arms).tolist())

        events = by_arm(self.given[self.had_event]) if self.follow_up else ()
        return TrialSummary(self.labels, by_arm(self.given), events, self.conduct)

    def annotate(self, result: AnyResult) -> AnyResult:
        """The result of an analysis of this trial, with what a reader should know of its data."""
        return result.with_account(self.account)

    @property
    def existing(self) -> tuple[int, ...]:
        return tuple(range(self.n_existing))

    @property
    def candidates(self) -> tuple[int, ...]:
        return tuple(range(self.n_existing, len(self.measured.variables)))

    def names(self, markers: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.measured.names[marker] for marker in markers)

    def x(self, markers: Sequence[int]) -> np.ndarray:
        """Patients by the columns of these markers, complete and in their own units."""
        return np.ascontiguousarray(self.markers.values[:, self.markers.columns(markers)])

    def rows(self, index: np.ndarray) -> "Trial":
        return replace(
            self,
            measured=self.measured.rows(index),
            given=self.given[index],
            benefit=self.benefit[index],
            chances=self.chances[index],
            source_rows=self.source_rows[index],
            follow_up=self.follow_up and self.follow_up.rows(index),
            ids=None if self.ids is None else self.ids[index],
            sites=self.sites and self.sites.rows(index),
            clusters=self.clusters and self.clusters.rows(index),
            weights=None if self.weights is None else self.weights[index],
            outcome_chances=None if self.outcome_chances is None else self.outcome_chances[index],
        )

    def with_arms(self, order: Sequence[int] | np.ndarray) -> "Trial":
        """The same trial with its arms recoded: `order` lists the present codes in their new order."""
        arms, costs = self.labels.arms, self.labels.costs
        labels = replace(
            self.labels, arms=tuple(arms[a] for a in order), costs=costs and tuple(costs[a] for a in order)
        )
        return replace(
            self,
            given=np.argsort(order)[self.given],
            chances=self.chances[:, order],
            outcome_chances=None if self.outcome_chances is None else self.outcome_chances[:, order],
            labels=labels,
        )

    def as_given(self) -> "Trial":
        """In the table's own order, with the first arm to appear first, as the published programs take it."""
        if np.all(np.diff(self.source_rows) > 0):
            return self
        trial = self.rows(np.argsort(self.source_rows))
        return trial.with_arms(np.argsort(np.unique(trial.given, return_index=True)[1]))

    def require_two_arms(self, method: str) -> None:
        if self.n_arms != 2:
            names = ", ".join(self.labels.names[code] for code in self.labels.shown)
            raise InputError(
                f"{method} compares two arms, and {self.labels.arm} has {self.n_arms} ({names}). "
                "Pick two with --arms=A,B, or use the default method, which takes them all.",
                "--arms",
            )


def share_chances(given: np.ndarray, n_arms: int) -> np.ndarray:
    """Patients by arms, where everyone's chance of an arm is its share of the trial."""
    return np.tile(np.bincount(given, minlength=n_arms) / len(given), (len(given), 1))


def stream(seed: int, *purpose: int) -> np.random.Generator:
    """Random numbers for one purpose, whatever else is drawn and in whatever order."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=purpose))


def typical_values(markers: Design) -> np.ndarray:
    """For each column, a number's median or the commonest category, which is all zeros."""
    numeric = [j for j, variable in enumerate(markers.variables) if variable.levels is None]
    columns, typical = markers.columns(numeric), np.zeros(markers.values.shape[1])
    columns = columns[~np.isnan(markers.values[:, columns]).all(axis=0)]  # a fold may have no value of one
    if len(columns):
        typical[columns] = np.nanmedian(markers.values[:, columns], axis=0)
    return typical
