import subprocess
import sys
from pathlib import Path

import pytest

WILSON = ("sensitivity", "specificity", "accuracy")
DEFAULTS = (
    "auc",
    "balanced_accuracy",
    "d_ml1",
    "hedges_g",
    "common_language",
    "mean_difference",
    "partial_auc",
)


@pytest.mark.slow
def test_default_intervals_cover():
    replicates = 2000
    command = [sys.executable, "-m", "validation.effects", "normal", "--replicates", str(replicates)]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True)
    lowest = {cells[1].strip(): cells[3] for line in table.splitlines() if len(cells := line.split("|")) > 3}
    chance = 100 * 2 * (0.92 * 0.08 / replicates) ** 0.5  # two Monte Carlo errors
    for name in (*WILSON, *DEFAULTS):
        assert float(lowest[name]) >= (91 if name in WILSON else 92) - chance, name
