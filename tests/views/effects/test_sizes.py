import json
import warnings

import numpy as np
import pytest

from mlhet import InputError, compare_paired, compare_unpaired, effect_sizes
from mlhet.views import report_of
from mlhet.views.effects import measures
from mlhet.views.effects.charts import roc_chart
from mlhet.views.effects.glossary import GLOSSARY
from mlhet.views.formats import render
from mlhet.views.formats.terminal import Page, draw

RANDOM = np.random.default_rng(0)
LABELS = np.tile([-1, 1], 60)
SCORES = {"a": (RANDOM.normal(LABELS)).round(1), "b": RANDOM.lognormal(LABELS)}


def as_json(result):
    return json.loads(render(report_of(result), "json", {}))


@pytest.mark.parametrize("threshold", [0, 0.3, 1e9])
@pytest.mark.parametrize("start", [{}, {"threshold": "youden"}, {"sensitivity": 0.9}])
@pytest.mark.parametrize(
    "options",
    [{}, {"by": np.arange(120) % 3, "prevalence": 0.1}, {"id": np.arange(120) % 40, "ci": "bootstrap"}],
)
def test_moving_the_threshold_equals_a_fresh_call(threshold, start, options):
    moved = effect_sizes(LABELS, SCORES, **start, **options).with_notes("Read.").at_threshold(threshold)
    fresh = effect_sizes(LABELS, SCORES, threshold=threshold, **options).with_notes("Read.")
    assert as_json(moved) == as_json(fresh)


def test_the_order_of_rows_does_not_matter():
    order = RANDOM.permutation(120)
    one, other = (
        effect_sizes(LABELS[rows], SCORES["a"][rows], threshold="youden", ci="bootstrap")
        for rows in (order, slice(None))
    )
    assert as_json(one) == as_json(other)


def test_one_score_fits_the_pane():
    *tables, _ = report_of(effect_sizes(LABELS, -SCORES["a"])).sections[0].blocks
    lines = [line for table in tables for line in draw(table, Page(80, False))]
    assert len(lines) <= 13 and max(len(line) for line in lines) <= 44


def test_every_row_has_an_explanation():
    assert {*measures.LABELS.values(), *measures.MOMENTS.values()} <= set(GLOSSARY)


def test_the_roc_marks_the_thresholds_point():
    result = effect_sizes(LABELS, SCORES["a"], threshold=0.55)
    _, curve, point = roc_chart(result.overall).series
    assert curve.band and np.hypot(curve.x - point.x[0], curve.y - point.y[0]).min() < 1e-12


@pytest.mark.parametrize("seed", range(150))
def test_tiny_and_extreme_samples_give_a_report_or_a_clear_error(seed):
    random = np.random.default_rng(seed)
    n = random.choice([2, 3, 5, 8, 30])
    values = random.choice([0, 0.5, 1, -1, 1e-320, 1.7e308, -1.7e308, np.inf, -np.inf, np.nan], 4)
    labels = random.choice([1, -(seed % 2)], n)
    first, second = random.choice(values, n), random.choice([*values, *random.normal(size=6)], n)
    choices = {
        "by": random.choice(["x", "y", "z", None], n),
        "id": random.integers(0, n, n),
        "ci": random.choice(["delong", "bootstrap"]),
        "partial": (0.8, 1),
        "prevalence": 0.1,
        "pooled_sd": "equal",
    }
    options = {key: value for key, value in choices.items() if random.random() < 0.4}
    options |= [{}, {"threshold": "youden"}, {"sensitivity": 1}, {"specificity": 1}, {}][seed % 5]
    apart = {key: value for key, value in options.items() if key not in ("by", "id")}

    def moved():
        result = effect_sizes(labels, first, **options)
        return result.at_threshold(result.stepped_threshold(seed % 7 - 3))

    for analyse in (
        lambda: effect_sizes(labels, second, **options),
        moved,
        lambda: compare_paired(labels, {"a": first, "b": second}, **options),
        lambda: compare_paired(labels, second, **options),
        lambda: compare_unpaired(labels, second, labels, first, subtypes=1 + seed % 3, **apart),
    ):
        with warnings.catch_warnings(action="error"):
            try:
                report = report_of(analyse())
            except InputError:
                continue
            assert all(render(report, format, {}) for format in ("json", "csv", "markdown"))
