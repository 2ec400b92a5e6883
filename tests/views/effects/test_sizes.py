import json
import warnings

import numpy as np
import pytest
from scipy import stats

from mlhet import InputError, compare_paired, compare_unpaired, effect_sizes
from mlhet.core.result import Estimate
from mlhet.views import report_of
from mlhet.views.effects import measures
from mlhet.views.effects.charts import roc_chart
from mlhet.views.effects.glossary import GLOSSARY
from mlhet.views.effects.wording import range_text
from mlhet.views.formats import render
from mlhet.views.formats.terminal import Page, draw
from mlhet.views.text import interval_text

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
    assert len(lines) <= 18 and max(len(line) for line in lines) <= 44


def test_every_row_has_an_explanation():
    assert {*measures.LABELS.values(), *measures.MOMENTS.values()} <= set(GLOSSARY)


def test_the_roc_marks_the_thresholds_point():
    result = effect_sizes(LABELS, SCORES["a"], threshold=0.55)
    _, curve, point = roc_chart(result.overall).series
    assert (1 - point.x[0], point.y[0]) == pytest.approx((result.specificity.value, result.sensitivity.value))
    assert curve.band and np.hypot(curve.x - point.x[0], curve.y - point.y[0]).min() < 0.05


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


@pytest.mark.parametrize(
    ("gap", "n", "opening"),
    [
        (1.4, 2000, "A strong classifier: AUC 0.8"),
        (0.4, 2000, "A weak classifier"),
        (0.4, 20, "Not shown to be better than chance"),
        (-1, 2000, "Worse than chance"),
        (30, 60, "A very strong classifier: AUC 1.00 (0.9"),
    ],
)
def test_the_verdict_claims_no_more_than_the_interval(gap, n, opening):
    labels = np.arange(n) % 2
    scores = stats.norm.ppf((np.arange(n) // 2 + 0.5) / (n / 2)) + gap * labels
    assert report_of(effect_sizes(labels, scores)).verdict.startswith(opening)


def test_a_fitted_threshold_has_its_cross_validated_figure_in_a_caution():
    result = effect_sizes(LABELS, SCORES["a"], threshold="youden")
    assert (
        f"accuracy is {result.cross_validated.balanced_accuracy.value:.0%}" in report_of(result).cautions[0]
    )


def test_a_site_opens_its_roc_at_the_moved_threshold():
    result = effect_sizes(LABELS, SCORES["a"], by=np.arange(120) % 3).at_threshold(0.55)
    _, curve, dot = report_of(result).sections[0].blocks[0].opens(2).blocks[-1].series
    assert f"{result.results[2].auc.value:.3f}" in curve.name and dot.belongs_to == 1
    assert dot.y[0] == pytest.approx(result.results[2].sensitivity.value)


def test_mcclishs_auc_is_undefined_below_the_diagonal():
    result = effect_sizes([1] * 4 + [0] * 6, [-9, -8, 5, 6, 0, 1, 2, 3, 4, 4.5], partial=(0, 0.2))
    assert result.partial_auc.value == pytest.approx(0.1) and np.isnan(result.partial_auc_mcclish.value)
    assert "below the diagonal" in " ".join(result.notes)


def test_two_good_groups_are_not_called_chance():
    labels, group = np.arange(800) % 2, np.arange(800) // 400
    scores = np.random.default_rng(0).normal(labels * (0.8 + group))
    result = effect_sizes(labels, scores, by=group)
    assert result.pooled[0].auc.low < 0.5
    assert report_of(result).verdict.startswith("Better than chance in each group")


def test_a_confidence_of_any_name_gets_a_caution():
    chance = stats.norm.cdf(SCORES["a"])
    assert "confidence" in " ".join(effect_sizes(LABELS, np.maximum(chance, 1 - chance)).cautions)
    assert "confidence" not in " ".join(effect_sizes(LABELS, chance / 2.5).cautions)


def test_a_label_that_is_the_score_cut_at_a_point_gets_a_caution():
    scores = np.linspace(0.01, 0.99, 60)
    assert "not made from the score" in effect_sizes(scores > 0.5, scores).cautions[0]
    assert not effect_sizes(scores > 0.5, np.roll(scores, 1)).cautions


def test_a_limit_near_zero_keeps_the_scale_of_its_interval():
    assert range_text(Estimate(0.75, 1.88e-4, 0.9999)) == "0.00 to 1.00"
    assert interval_text(Estimate(0.4, -3e-5, 0.8)) == "[0.000, 0.800]"
    assert interval_text(Estimate(2e-6, 1e-6, 3e-6)) == "[1.00e-06, 3.00e-06]"
