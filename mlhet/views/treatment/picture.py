"""A picture of a rule: who is sent where, on the markers that matter most."""

import numpy as np

from mlhet.core.treatment.boundary import Linear, arm_of
from mlhet.core.treatment.fitting import RuleFit
from mlhet.views.report import Chart, Curves, Histogram, Series

_TITLE = "The recommended arm"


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


def _dividing_line(rule: Linear, x: np.ndarray, across: int, up: int) -> list[Series]:
    """The part of it that lies within the patients' range."""
    if not rule.weights[up]:
        return []
    grid = np.linspace(x[:, across].min(), x[:, across].max(), 400)
    height = -(rule.intercept + rule.weights[across] * grid) / rule.weights[up]
    inside = (height >= x[:, up].min()) & (height <= x[:, up].max())
    return [Series("boundary", grid[inside], height[inside], "reference")] if inside.any() else []
