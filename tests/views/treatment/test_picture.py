import numpy as np
import pytest

from mlhet import fit_rule
from mlhet.views.treatment.picture import benefit_blocks, picture


@pytest.mark.parametrize(
    ("floor", "label", "back"),
    [(0, "log10(receptor + 1)", lambda y: 10**y - 1), (1, "log10(receptor)", lambda y: 10**y)],
)
def test_a_long_tail_is_drawn_by_its_logarithm(floor, label, back):
    rng = np.random.default_rng(0)
    receptor, age = np.maximum(rng.lognormal(2.5, 2, 300).round(), floor), rng.normal(60, 9, 300)
    arm = rng.integers(2, size=300)
    outcome = rng.normal(arm * np.where(receptor > 10, 2, -2))
    fit = fit_rule({"age": age, "receptor": receptor}, arm, outcome)

    (scatter,) = picture(fit, "", ["age", "receptor"])
    assert (scatter.x_label, scatter.y_label) == ("age", label)
    drawn = np.concatenate([series.y for series in scatter.series if series.style == "points"])
    np.testing.assert_allclose(np.sort(back(drawn)), np.sort(receptor), atol=1e-9)

    (histogram,) = picture(fit, "", ["receptor"])
    assert histogram.x_label == label and sum(counts for _, counts in histogram.groups).max() < 60

    (benefit,) = benefit_blocks(fit, ["receptor"])
    assert (benefit.x_label, benefit.log_x) == (("receptor", True) if floor else (label, False))
