"""How a table's rows came to be: their unit, weight, site and follow-up. Every topic's intake makes one."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mlhet.core.data.column import Column
from mlhet.core.data.study_options import unless_none
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Estimate
from mlhet.core.stats.censoring import CensoringWeights, FollowUp
from mlhet.core.stats.influence import Scale, Statistic, Units, weighted_mean

FEWEST_EVENTS = 10
_LARGEST_COUNT = 1e12


@dataclass(frozen=True, kw_only=True)
class StudyNames:
    """What a report says of a study: its columns' names, and nothing of any row."""

    unit: str | None = None
    site: str | None = None
    sample_weight: str | None = None
    count: str | None = None
    time: str | None = None
    competing: str | None = None
    """The values that mark a competing event."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """Each array has a value for each row. With all of them None, the rows are a plain random sample."""

    n_rows: int
    unit: np.ndarray | None = None
    """A code for the subject or cluster, whose rows are not independent."""
    site: np.ndarray | None = None
    """A code for the site. Censoring is estimated within each."""
    sample_weight: np.ndarray | None = None
    count: np.ndarray | None = None
    """How many identical subjects a row is."""
    follow_up: FollowUp | None = None
    horizon: float | None = None
    names: StudyNames = field(default_factory=StudyNames)

    def take(self, rows: np.ndarray | slice) -> "Study":
        """Some rows as a study of their own, whose censoring is estimated from them alone."""
        arrays = {
            name: each[rows] for name, each in vars(self).items() if name in _BY_ROW and each is not None
        }
        if isinstance(rows, slice):
            n_rows = len(range(self.n_rows)[rows])
        else:
            n_rows = int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)
        return replace(self, n_rows=n_rows, follow_up=self.follow_up and self.follow_up.rows(rows), **arrays)

    @property
    def is_plain(self) -> bool:
        """Whether each row counts once, and has a final outcome. It may still share a unit with others."""
        return self.sample_weight is None and self.count is None and self.follow_up is None

    @cached_property
    def units(self) -> Units:
        if self.unit is not None:
            return Units.of(self.unit)
        return Units(self.n_rows if self.count is None else int(self.count.sum()), copies=self.count)

    @cached_property
    def design_weights(self) -> np.ndarray | None:
        """Sampling weights times counts: for what is known of every row, such as a predicted risk."""
        if self.sample_weight is None or self.count is None:
            return self.count if self.sample_weight is None else self.sample_weight
        return self.sample_weight * self.count

    @cached_property
    def censoring(self) -> CensoringWeights | None:
        """None if everyone's state at the horizon is known."""
        follow_up, horizon = self.follow_up, self.horizon
        if follow_up is None or horizon is None or not follow_up.lost_before(horizon).any():
            return None
        strata = self.site if self.every_site_reaches_horizon else None
        return CensoringWeights(follow_up, horizon, self.design_weights, strata)

    @cached_property
    def every_site_reaches_horizon(self) -> bool:
        """If not, some site has nobody to stand in for those it lost, so all share one censoring curve."""
        if self.site is None or self.follow_up is None or self.horizon is None:
            return True
        time, site = self.follow_up.time, self.site - self.site.min(initial=0)
        ends = np.zeros(site.max(initial=0) + 1)
        np.maximum.at(ends, site, time)
        return not self.follow_up.lost_before(self.horizon)[time == ends[site]].any()

    @property
    def weights(self) -> np.ndarray | None:
        """The weights for anything that uses the outcome: `design_weights` times the censoring weights, or
        None.
        """
        return self.design_weights if self.censoring is None else self.censoring.weights

    def corrected(self, statistic: Statistic) -> Statistic:
        """Allow for the censoring weights being estimated. Call it once on each statistic that used
        `weights`.
        """
        if self.censoring is None:
            return statistic
        return Statistic(statistic.value, self.censoring.corrected(statistic.influence))

    def mean(self, values: np.ndarray) -> Statistic:
        """The population's mean of something that involves the outcome. It is already `corrected`."""
        return self.corrected(weighted_mean(values, self.weights))

    def estimate(self, statistic: Statistic, scale: Scale = "plain") -> Estimate:
        return self.units.estimate(statistic, scale)


_BY_ROW = ("unit", "site", "sample_weight", "count")


# The readers take a whole column, and check the `rows` that are in use, which a mask marks.


def read_sample_weights(column: Column, rows: np.ndarray) -> np.ndarray:
    """Scaled so that the largest is 1: only their ratios matter. A row of weight 0 is not in the sample."""
    weights = _amounts(column, rows, "weight", "--sample-weight")
    return weights / weights.max()


def read_counts(column: Column, rows: np.ndarray) -> np.ndarray:
    counts = _amounts(column, rows, "count", "--count")
    advice = "If the column holds sampling weights, name it with --sample-weight instead."
    _refuse(column, counts % 1 != 0, f"is not a whole number. {advice}", "count", "--count")
    _refuse(column, counts > _LARGEST_COUNT, "is more than there are people.", "count", "--count")
    return counts


def read_times(column: Column, rows: np.ndarray, option: str = "--time") -> np.ndarray:
    """With NaN where a time is missing."""
    _require_numbers(column, "the time from the start of follow-up", option)
    times = column.numbers()
    advice = "Correct it, or if it stands for a missing value, name it with --na."
    _refuse(column, rows & (times < 0), f"is negative. {advice}", "time", option)
    _refuse(column, rows & np.isinf(times), f"is infinite. {advice}", "time", option)
    return times


def competing_codes(column: Column, given: object) -> list[int]:
    """The positions among the column's levels of the values that `--competing` names."""
    if (given := unless_none(given)) is None:
        return []
    return column.levels(known=given).find_all(given, "--competing")


def check_horizon(study: Study) -> None:
    """Someone must be followed to the horizon, and there must be events before it."""
    follow_up, horizon, name = study.follow_up, study.horizon, study.names.time
    if follow_up is None or horizon is None:
        return
    if horizon > (end := float(follow_up.time.max(initial=0))):
        raise InputError(
            f"--horizon is {horizon:g}, but follow-up in {name} ends at {end:g}. "
            "Give an earlier time, in that column's units.",
            "--horizon",
        )
    counts = np.ones(study.n_rows) if study.count is None else study.count
    events, in_all = (int(counts[each].sum()) for each in (follow_up.had_event_by(horizon), follow_up.event))
    if events < FEWEST_EVENTS:
        advice = f" Give a later --horizon, in the units of {name}." if in_all >= FEWEST_EVENTS else ""
        raise InputError(
            f"There are too few events: {events:,} by time {horizon:g} ({in_all:,} in all), and at least "
            f"{FEWEST_EVENTS} are needed.{advice}",
            "--horizon",
        )


def _amounts(column: Column, rows: np.ndarray, noun: str, option: str) -> np.ndarray:
    """No code is guessed here: a count of 999 is a count."""
    _require_numbers(column, f"a {noun}", option)
    values = column.values if rows.all() else np.where(rows, column.values, 0.0)
    if values.min() >= 0 and 0 < values.max() < np.inf:
        return values
    advice = f"Every row in use needs a {noun}; one of 0 leaves the row out."
    _refuse(column, np.isnan(values), f"is missing. {advice}", noun, option)
    _refuse(column, values < 0, f"is negative. {advice}", noun, option)
    _refuse(column, np.isinf(values), "is infinite.", noun, option)
    raise InputError(f'Every {noun} in "{column.name}" is 0.', option)


def _require_numbers(column: Column, meaning: str, option: str) -> None:
    if not column.is_numeric:
        found = listing(column.texts(slice(2)))
        raise InputError(f'{option} is {meaning}, as a number, and "{column.name}" holds {found}.', option)


def _refuse(column: Column, wrong: np.ndarray, cause: str, noun: str, option: str) -> None:
    if not wrong.any():
        return
    row, more = int(wrong.argmax()), np.count_nonzero(wrong) - 1
    value = f" {column.values[row]:g}" if np.isfinite(column.values[row]) else ""
    others = f" The same holds for {more:,} more." if more else ""
    place = column.origin.place(row)
    raise InputError(f'{place}: the {noun}{value} in "{column.name}" {cause}{others}', option)
