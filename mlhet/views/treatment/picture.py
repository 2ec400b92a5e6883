"""A picture of a rule: who is sent where, on the markers that matter most."""

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.rules.boundary import Linear, arm_of
from mlhet.core.treatment.rules.fitting import RuleFit
from mlhet.views.report import Chart, Curves, Histogram, Series, Table

_TITLE = "The recommended arm"
_MOST_KINDS = 12


def picture(fit: RuleFit) -> Chart:
    names, recommended = fit.rule.column_names, arm_of(fit.scores)
    groups = [(fit.trial.labels.arm_name(sign), recommended == sign) for sign in (1, -1)]
    leading = [int(j) for j in np.argsort(-fit.influence, kind="stable")]
    continuous = [j for j in leading[:2] if len(np.unique(fit.x[:, j])) > 4]
    if len(continuous) == 2:
        across, up = continuous
        series = [Series(arm, fit.x[sent, across], fit.x[sent, up], "points") for arm, sent in groups]
        if isinstance(fit.rule.boundary, Linear) and len(names) == 2:
            series += _dividing_line(fit.rule.boundary, fit.x, across, up)
        return Curves(_TITLE, names[across], names[up], series)
    label, values = (names[continuous[0]], fit.x[:, continuous[0]]) if continuous else ("score", fit.scores)
    edges = np.histogram_bin_edges(values, 30)
    return Histogram(
        _TITLE, label, edges, [(arm, np.histogram(values[sent], edges)[0]) for arm, sent in groups]
    )


def lookup(fit: RuleFit) -> list[Table]:
    """The rule spelled out, if the patients have only a few combinations of markers."""
    rule = fit.rule
    kinds = Design(np.unique(fit.x, axis=0), rule.variables)
    if len(kinds.values) > _MOST_KINDS or len(rule.variables) > 4:
        return []
    columns: list[list[str]] = []
    for j, variable in enumerate(rule.variables):
        block, levels = kinds.select([j]).values, variable.levels
        codes = block @ np.arange(1, 1 + block.shape[1])
        columns.append([f"{code:g}" if levels is None else levels[int(code)] for code in codes])
    columns.append([rule.labels.arm_name(sign) for sign in rule.arms_for(kinds)])
    return [Table("", (*rule.markers, "Give"), list(zip(*columns, strict=True)))]


def _dividing_line(rule: Linear, x: np.ndarray, across: int, up: int) -> list[Series]:
    """The part of it that lies within the patients' range."""
    if not rule.weights[up]:
        return []
    grid = np.linspace(x[:, across].min(), x[:, across].max(), 400)
    height = -(rule.intercept + rule.weights[across] * grid) / rule.weights[up]
    inside = (height >= x[:, up].min()) & (height <= x[:, up].max())
    return [Series("boundary", grid[inside], height[inside], "reference")] if inside.any() else []
