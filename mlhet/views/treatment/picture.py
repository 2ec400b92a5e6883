"""Pictures of a rule: who is sent where, and the benefit that it predicts along its leading markers."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlhet.core.data.design import Design, Variable
from mlhet.core.result import Estimate
from mlhet.core.treatment.rules.fitting import RuleFit
from mlhet.core.treatment.terms.bins import marker_values
from mlhet.views.report import Chart, Curves, Forest, HeatMap, Histogram, Series, Table
from mlhet.views.treatment.wording import measure

_MOST_POINTS = 1_000
_MOST_KINDS = 12
_FEW_VALUES = 4
_CHARTS = 3
_AVERAGED_OVER = 200


def picture(fit: RuleFit, title: str, leading: Sequence[str]) -> Chart:
    labels, markers = fit.trial.labels, _named(fit.markers, leading[:2])
    values, advised = marker_values(markers), fit.advised
    graded = [_is_graded(*each) for each in zip(markers.variables, values, strict=True)]
    arms = [code for code in labels.shown if fit.shares[code]]
    if not graded[0]:
        kinds, kind = _kinds(markers if len(_kinds(markers)[0]) <= _MOST_KINDS else markers.select([0]))
        shares = np.array([np.bincount(kind, advised == code) / np.bincount(kind) for code in arms]).T
        rows, names = [", ".join(each) for each in kinds], ", ".join(markers.names[: len(kinds[0])])
        return HeatMap(
            title, names, "share of those patients", rows, [labels.names[a] for a in arms], shares, (0, 1)
        )
    if graded != [True, True]:
        known = ~np.isnan(values[0])
        edges = np.histogram_bin_edges(values[0, known], 30)
        counts = [(labels.names[a], np.histogram(values[0, known & (advised == a)], edges)[0]) for a in arms]
        return Histogram(title, markers.names[0], edges, counts)
    shown = np.flatnonzero(~np.isnan(values).any(axis=0))
    shown = shown[:: 1 + len(shown) // _MOST_POINTS]
    (x, y), sent = values[:, shown], advised[shown]
    points = [Series(labels.names[a], x[sent == a], y[sent == a], "points") for a in arms]
    lines = fit.rule.shape.borders(fit.markers, *markers.names)
    borders = [
        Series("" if k else "boundary", line[:, 0], line[:, 1], "reference") for k, line in enumerate(lines)
    ]
    return Curves(
        title, markers.names[0], markers.names[1], [each for each in points if len(each.x)] + borders
    )


def lookup(fit: RuleFit) -> list[Table]:
    """The rule spelled out, if the patients have only a few combinations of markers."""
    if len(fit.markers.variables) > 4:
        return []
    kinds, kind = _kinds(fit.markers)
    if len(kinds) > _MOST_KINDS:
        return []
    arms = fit.advised[np.unique(kind, return_index=True)[1]]
    rows = [(*words, fit.trial.labels.names[arm]) for words, arm in zip(kinds, arms, strict=True)]
    return [Table("", (*fit.rule.markers, "Give"), rows)]


def benefit_charts(fit: RuleFit, leading: Sequence[str]) -> Iterator[Chart]:
    """Along each marker, with the others as they are in the trial. Above 0 is better, for any outcome."""
    labels = fit.trial.labels
    for name in leading[:_CHARTS]:
        marker = _named(fit.markers, [name])
        values = marker_values(marker)[0]
        graded = _is_graded(marker.variables[0], values)
        kinds, kind = ([], values) if graded else _kinds(marker)
        known = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        examples = (
            known[np.linspace(0.01 * len(known), 0.99 * len(known), 50).astype(int)]
            if graded
            else np.unique(kind, return_index=True)[1]
        )
        by_arm = _averaged(fit, name, examples)
        if len(labels.arms) == 2:
            first, second = labels.shown
            rival, benefits = (
                labels.names[second],
                {labels.names[first]: by_arm[:, first] - by_arm[:, second]},
            )
        else:
            rival, benefits = "the arms' mean", {labels.names[a]: by_arm[:, a] for a in labels.shown}
        subject = next(iter(benefits)) if len(benefits) == 1 else "each arm"
        title, unit = (
            f"Predicted benefit of {subject} over {rival}, by {name}",
            f"benefit in {measure(labels)}",
        )
        if graded:
            x = values[examples]
            lines = [
                Series(arm if len(benefits) > 1 else "", x, benefit) for arm, benefit in benefits.items()
            ]
            yield Curves(title, name, unit, [*lines, Series("", x[[0, -1]], [0, 0], "reference")])
        else:
            rows = [
                (f"{words[0]}: {arm}" if len(benefits) > 1 else words[0], Estimate(float(benefit[k])))
                for k, words in enumerate(kinds)
                for arm, benefit in benefits.items()
            ]
            yield Forest(title, unit, rows, reference=0)


def _averaged(fit: RuleFit, name: str, examples: np.ndarray) -> np.ndarray:
    """Examples by arms: the mean points of some patients, if each had the example's value of this marker."""
    markers = fit.markers
    columns = markers.columns([markers.names.index(name)])
    some = markers.values[:: 1 + len(markers.values) // _AVERAGED_OVER]
    values = np.tile(some, (len(examples), 1))
    values[:, columns] = np.repeat(markers.values[np.ix_(examples, columns)], len(some), axis=0)
    by_arm = fit.rule.shape.by_arm(Design(values, markers.variables))
    return by_arm.reshape(len(examples), len(some), -1).mean(axis=1)


def _named(markers: Design, names: Sequence[str]) -> Design:
    return markers.select([markers.names.index(name) for name in names])


def _is_graded(variable: Variable, values: np.ndarray) -> bool:
    return variable.levels is None and len(np.unique(values[~np.isnan(values)])) > _FEW_VALUES


def _kinds(markers: Design) -> tuple[list[list[str]], np.ndarray]:
    """The combinations of values that occur, in words, and the position of each patient's."""
    distinct, kind = np.unique(
        np.nan_to_num(marker_values(markers).T, nan=np.inf), axis=0, return_inverse=True
    )

    def words(variable: Variable, value: float) -> str:
        return (
            "missing" if np.isinf(value) else variable.levels[int(value)] if variable.levels else f"{value:g}"
        )

    return [list(map(words, markers.variables, row)) for row in distinct.tolist()], kind.ravel()
