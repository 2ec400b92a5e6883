"""Pictures of a rule: who is sent where, and the benefit that it predicts along its leading markers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.rules.fitting import RuleFit
from mlhet.core.treatment.rules.shapes.shape import Description
from mlhet.core.treatment.terms.bins import marker_values
from mlhet.views.grouping import FEWEST_IN_A_MARK
from mlhet.views.report import Block, Curves, HeatMap, Histogram, Paragraph, ReportTable, Series
from mlhet.views.text import counted
from mlhet.views.treatment.wording import arm_words, digits_for, joined, measure

_MOST_KINDS = 12
_FEW_VALUES = 4
_CHARTS = 3
_GRID_POINTS = 60
_AVERAGED_OVER = 200
_RISK_GROUPS = 20


class _Axis(NamedTuple):
    label: str
    place: Callable[[np.ndarray], np.ndarray] = np.asarray
    is_log: bool = False


class _Marker:
    """One of a rule's markers, in the trial's patients."""

    def __init__(self, markers: Design, name: str) -> None:
        own = markers.select([markers.names.index(name)])
        self.name, self.levels, self.values = name, own.variables[0].levels, marker_values(own)[0]
        self.distinct, self.examples, self.kind = np.unique(
            self.values, return_index=True, return_inverse=True
        )
        """The different values, a patient who has each, and the position of each patient's."""
        self.is_graded = self.levels is None and np.count_nonzero(~np.isnan(self.distinct)) > _FEW_VALUES

    @cached_property
    def words(self) -> list[str]:
        """For each of the different values."""
        known = self.distinct[~np.isnan(self.distinct)]
        words = [self.levels[int(value)] if self.levels else f"{value:g}" for value in known]
        return words + ["missing"] * (len(known) < len(self.distinct))

    def grid(self) -> np.ndarray:
        """Values at even steps on the axis, over all but the rarest. They are no patient's own."""
        ends = np.nanpercentile(self.values, [1, 99])
        low, high = ends if ends[0] < ends[1] else (np.nanmin(self.values), np.nanmax(self.values))
        if self.axis().label == self.name:
            return np.linspace(low, high, _GRID_POINTS)
        offset = 0 if low > 0 else self.distinct[1]
        return np.geomspace(low + offset, high + offset, _GRID_POINTS) - offset

    def axis(self, may_be_log: bool = False) -> _Axis:
        """A long tail would squeeze most patients against the edge, so it is drawn by its logarithm."""
        lowest, median, highest = np.nanpercentile(self.values, [0, 50, 100])
        if lowest < 0 or highest <= 20 * median:
            return _Axis(self.name)
        if lowest > 0 and may_be_log:
            return _Axis(self.name, is_log=True)
        offset = 0 if lowest > 0 else 10 ** np.floor(np.log10(self.distinct[1]))
        label = f"log10({self.name} + {offset:g})" if offset else f"log10({self.name})"
        return _Axis(label, lambda values: np.log10(np.maximum(values, lowest) + offset))


def picture(fit: RuleFit, title: str, leading: Sequence[str]) -> Iterator[Block]:
    markers = [_Marker(fit.markers, name) for name in leading[:2]]
    graded = [each for each in markers if each.is_graded]
    few = [each for each in markers if not each.is_graded and len(each.distinct) <= _FEW_VALUES + 1]
    if graded and len(graded + few) == 2:
        yield _scatter(fit, title, *(graded + few))
        yield from _off_the_axes(fit, graded)
    elif markers[0].is_graded:
        yield _histogram(fit, title, markers[0])
        yield from _off_the_axes(fit, markers[:1])
    else:
        yield _shares(fit, title, markers if _have_few_kinds(markers) and not graded else markers[:1])


def _off_the_axes(fit: RuleFit, axes: Sequence[_Marker]) -> Iterator[Paragraph]:
    """A missing value has no place on an axis, yet it may be what decides the arm."""
    if not (gapped := [each for each in axes if np.isnan(each.values).any()]):
        return
    labels, advised = fit.trial.labels, fit.advised[np.isnan([each.values for each in gapped]).any(axis=0)]
    counts = np.bincount(advised, minlength=len(labels.arms))
    advice = joined([f"{arm_words(labels)[a]} to {counts[a]:,}" for a in labels.shown if counts[a]], most=10)
    lacking = joined([each.name for each in gapped], word="or")
    patients = counted(len(advised), "patient")
    yield Paragraph(f"Not drawn: {patients} without {lacking}, of whom the rule gives {advice}.")


def lookup(fit: RuleFit) -> list[ReportTable]:
    """The rule spelled out, if the patients have only a few combinations of markers."""
    if len(fit.rule.markers) > 4:
        return []
    markers = [_Marker(fit.markers, name) for name in fit.rule.markers]
    if not _have_few_kinds(markers):
        return []
    rows = [
        (*words, fit.trial.labels.names[fit.advised[patients.argmax()]])
        for words, patients in _kinds(markers)
    ]
    return [ReportTable("", (*fit.rule.markers, "Give"), rows)]


def benefit_blocks(fit: RuleFit, description: Description) -> Iterator[Block]:
    """Along each marker, with the others as they are in the trial. Above 0 is better, for any outcome."""
    by_risk = list(_benefit_by_risk(fit, *description.risk)) if description.risk else []
    yield from by_risk
    for name in description.leading[: _CHARTS - len(by_risk)]:
        marker = _Marker(fit.markers, name)
        own = fit.markers.columns([fit.markers.names.index(name)])
        tried = (
            marker.grid()[:, None] if marker.is_graded else fit.markers.values[np.ix_(marker.examples, own)]
        )
        contrast, benefits = _benefits(fit, own, tried)
        title = f"Predicted benefit of {contrast}, by {name}"
        if marker.is_graded:
            axis = marker.axis(may_be_log=True)
            where = f"at each value of {name}, averaged over the other markers as they are in the trial"
            yield _benefit_curves(fit, title, axis, tried[:, 0], benefits, where)
        else:
            columns = np.array(list(benefits.values()))
            rows = [(words, *row) for words, row in zip(marker.words, columns.T.tolist(), strict=True)]
            yield ReportTable(title, (name, *benefits), rows, digits_for(np.abs(columns).max()))


def _benefit_by_risk(fit: RuleFit, name: str, risk: np.ndarray) -> Iterator[Curves]:
    """Each point is the mean of a group of patients, so that none can be read back."""
    count = min(len(risk) // FEWEST_IN_A_MARK, _RISK_GROUPS)
    if count < 2:
        return
    groups, points = (
        np.array_split(np.argsort(risk, kind="stable"), count),
        fit.rule.shape.by_arm(fit.markers),
    )
    contrast, benefits = _contrasts(fit, np.array([points[group].mean(axis=0) for group in groups]))
    x, title = (
        np.array([risk[group].mean() for group in groups]),
        f"Predicted benefit of {contrast}, by {name}",
    )
    yield _benefit_curves(
        fit, title, _Axis(name), x, benefits, f"in {count} groups of patients, by their risk"
    )


def _benefit_curves(
    fit: RuleFit, title: str, axis: _Axis, values: np.ndarray, benefits: dict[str, np.ndarray], where: str
) -> Curves:
    x, unit = axis.place(values), f"benefit in {measure(fit.trial.labels)}"
    lines = [Series(arm if len(benefits) > 1 else "", x, each) for arm, each in benefits.items()]
    zero = Series("", x[[0, -1]], [0, 0], "reference")
    caption = (
        f"What the rule predicts {where}. Above the dotted line is better. These are fitted values, "
        "not tests."
    )
    return Curves(title, axis.label, unit, [*lines, zero], log_x=axis.is_log, caption=caption)


def _scatter(fit: RuleFit, title: str, across: _Marker, up: _Marker) -> Curves:
    labels, x_axis = fit.trial.labels, across.axis(may_be_log=True)
    x, y_axis = x_axis.place(across.values), up.axis() if up.is_graded else _Axis(up.name)
    y = y_axis.place(up.values) if up.is_graded else up.kind
    # Patients are grouped within one arm, and within one value of a marker that has few.
    strata = [np.ones(len(x), bool)] if up.is_graded else [up.kind == at for at in range(len(up.distinct))]
    series: list[Series] = []
    for code in (code for code in labels.shown if code in fit.advised):
        first = len(series)
        for rank, stratum in enumerate(strata):
            own = stratum & (fit.advised == code)
            name, owner = ("", first) if rank else (labels.names[code], None)
            lift = 0 if up.is_graded else 0.3 * (labels.shown.index(code) / (len(labels.shown) - 1) - 0.5)
            series.append(
                Series(name, x[own], y[own] + lift, "points", belongs_to=owner, subjects=int(own.sum()))
            )
    first = len(series)
    for rank, line in enumerate(
        fit.rule.shape.borders(fit.markers, across.name, up.name) if up.is_graded else []
    ):
        name, owner = ("", first) if rank else ("boundary", None)
        series.append(
            Series(name, x_axis.place(line[:, 0]), y_axis.place(line[:, 1]), "reference", belongs_to=owner)
        )
    return Curves(
        title,
        x_axis.label,
        y_axis.label,
        series,
        y_range=None if up.is_graded else (-0.5, len(strata) - 0.5),
        log_x=x_axis.is_log,
        y_levels=() if up.is_graded else up.words,
        caption=f"The trial's patients by {across.name} and {up.name}, and the arm that each is advised.",
    )


def _histogram(fit: RuleFit, title: str, marker: _Marker) -> Histogram:
    labels, axis = fit.trial.labels, marker.axis()
    x, known = axis.place(marker.values), ~np.isnan(marker.values)
    edges = np.histogram_bin_edges(x[known], min(max(known.sum() // FEWEST_IN_A_MARK, 2), 30))
    counts = [
        (labels.names[code], np.histogram(x[known & (fit.advised == code)], edges)[0])
        for code in labels.shown
        if fit.shares[code]
    ]
    return Histogram(
        title,
        axis.label,
        edges,
        counts,
        caption=f"The trial's patients along {marker.name}, by the arm that they are advised.",
    )


def _shares(fit: RuleFit, title: str, markers: Sequence[_Marker]) -> HeatMap:
    labels, kinds = fit.trial.labels, _kinds(markers)
    return HeatMap(
        title,
        ", ".join(marker.name for marker in markers),
        "the share advised each arm",
        [", ".join(words) for words, _ in kinds],
        [labels.names[code] for code in labels.shown],
        np.array(
            [[np.mean(fit.advised[patients] == code) for code in labels.shown] for _, patients in kinds]
        ),
        (0, 1),
        caption="For each kind of patient in the trial, the share who are advised each arm.",
    )


def _have_few_kinds(markers: Sequence[_Marker]) -> bool:
    if any(len(marker.distinct) > _MOST_KINDS for marker in markers):
        return False
    return len(_kinds(markers)) <= _MOST_KINDS


def _kinds(markers: Sequence[_Marker]) -> list[tuple[list[str], np.ndarray]]:
    """Each combination of values that occurs, in words, and who has it."""
    sizes = [len(marker.distinct) for marker in markers]
    combination = np.ravel_multi_index([marker.kind for marker in markers], sizes)
    distinct, examples = np.unique(combination, return_index=True)
    return [
        ([marker.words[marker.kind[example]] for marker in markers], combination == each)
        for each, example in zip(distinct, examples, strict=True)
    ]


def _benefits(fit: RuleFit, columns: np.ndarray, tried: np.ndarray) -> tuple[str, dict[str, np.ndarray]]:
    """As `_contrasts`, for some patients' mean points with each row of `tried` in these columns."""
    markers = fit.markers
    some = markers.values[:: 1 + len(markers.values) // _AVERAGED_OVER]
    values = np.tile(some, (len(tried), 1))
    values[:, columns] = np.repeat(tried, len(some), axis=0)
    points = fit.rule.shape.by_arm(Design(values, markers.variables))
    return _contrasts(fit, points.reshape(len(tried), len(some), -1).mean(axis=1))


def _contrasts(fit: RuleFit, points: np.ndarray) -> tuple[str, dict[str, np.ndarray]]:
    """What is compared, and the benefit by arm. `points` has a column for each arm."""
    labels = fit.trial.labels
    if len(labels.arms) > 2:
        return "each arm over the arms' mean", {labels.names[code]: points[:, code] for code in labels.shown}
    (first, second), arms = labels.shown, arm_words(labels)
    return f"{arms[first]} over {arms[second]}", {"Benefit": points[:, first] - points[:, second]}
