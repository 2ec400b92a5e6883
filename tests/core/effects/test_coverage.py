import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

WILSON = ("sensitivity", "specificity", "accuracy")
MEANS = ("d_ml1", "hedges_g", "common_language", "mean_difference")


def measured(module, studies, replicates):
    """Each row's lowest and highest setting, in per cent."""
    command = [sys.executable, "-m", f"validation.{module}", *studies.split(), f"--replicates={replicates}"]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True)
    rows = (line.split(" | ") for line in table.splitlines())
    return {
        cells[0].strip("| "): (float(cells[2]), float(cells[4].strip("| ")))
        for cells in rows
        if len(cells) == 5 and cells[1].isdigit()
    }


def chance(percent, replicates):
    """Two Monte Carlo errors."""
    return 2 * (percent * (100 - percent) / replicates) ** 0.5


def test_default_intervals_cover():
    rows = measured("effects", "normal means", 2000)
    for name in (*WILSON, *MEANS, "auc", "balanced_accuracy", "partial_auc"):
        assert rows[name][0] >= (91 if name in WILSON else 92) - chance(92, 2000), name


def test_d_covers_for_skewed_and_saturated_scores():
    rows = measured("effects", "skewed saturated", 1000)
    assert min(lowest for name, (lowest, _) in rows.items() if name.startswith("d_ml1")) >= 90


def test_intervals_cover_with_weights_censoring_and_clusters():
    rows = measured("study_design", "weighted censored clustered classes", 500)
    assert min(lowest for lowest, _ in rows.values()) >= 92 - chance(92, 500)


def test_calibration_covers_from_50_events():
    rows = measured("calibration", "measures subjects-of-1-to-5-rows differences", 800)
    del rows["curve, low risk, of the samples that draw it"]  # which is no confidence level
    assert min(lowest for lowest, _ in rows.values()) >= 92 - chance(92, 800)


def test_studies_of_the_advised_size_reach_their_aims():
    rows = measured("calibration", "widths power", 500)
    assert rows.pop("power")[0] >= 80 - chance(80, 500)
    assert max(highest for _, highest in rows.values()) <= 102
