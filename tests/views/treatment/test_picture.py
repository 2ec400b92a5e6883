import numpy as np
import pytest

from mlhet import fit_rule
from mlhet.core.treatment.rules.shapes.shape import Description
from mlhet.views.treatment.picture import benefit_blocks, picture


@pytest.mark.parametrize(
    ("floor", "label", "place"),
    [(0, "log10(receptor + 1)", lambda y: np.log10(y + 1)), (1, "log10(receptor)", np.log10)],
)
def test_a_long_tail_is_drawn_by_its_logarithm(floor, label, place):
    rng = np.random.default_rng(0)
    receptor, age = np.maximum(rng.lognormal(2.5, 2, 300).round(), floor), rng.normal(60, 9, 300)
    arm = rng.integers(2, size=300)
    outcome = rng.normal(arm * np.where(receptor > 10, 2, -2))
    fit = fit_rule({"age": age, "receptor": receptor}, arm, outcome)

    (scatter,) = picture(fit, "", ["age", "receptor"])
    assert (scatter.x_label, scatter.y_label) == ("age", label)
    marks = [series for series in scatter.series if series.style == "points"]
    drawn, counts = (np.concatenate([getattr(each, key) for each in marks]) for key in ("y", "counts"))
    assert counts.sum() == 300 and counts.min() >= 5
    assert np.average(drawn, weights=counts) == pytest.approx(place(receptor).mean())

    (histogram,) = picture(fit, "", ["receptor"])
    assert histogram.x_label == label and sum(counts for _, counts in histogram.groups).max() < 60

    (benefit,) = benefit_blocks(fit, Description("", (), (), ["receptor"]))
    assert (benefit.x_label, benefit.log_x) == (("receptor", True) if floor else (label, False))


def test_groups_of_patients_do_not_mix_the_values_of_a_category():
    rng = np.random.default_rng(0)
    age, sex, arm = rng.normal(60, 9, 400), rng.choice(["f", "m"], 400), rng.integers(2, size=400)
    fit = fit_rule({"age": age, "sex": sex}, arm, rng.normal(arm * ((age - 60) / 3 + 2 * (sex == "f"))))
    (scatter,) = picture(fit, "", ["age", "sex"])
    for level, name in enumerate(scatter.y_levels):
        own = [each for each in scatter.series if np.allclose(each.y, level, atol=0.2)]
        assert sum(sum(each.counts) for each in own) == np.sum(sex == name)
