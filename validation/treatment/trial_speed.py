"""What censoring costs: the CPU time and peak memory of one analysis, with and without an event column.

python -m validation.treatment.trial_speed [PATIENTS ...]
"""

import sys
import time
import tracemalloc

import numpy as np

from mlhet import evaluate_rule, explore_trial, fit_rule
from validation.treatment.trial_designs import CENSORED, markers_of
from validation.treatment.trial_values import cut, written

DESIGN = CENSORED["Censored: step; the sick leave one arm"]


def seconds(analysis, trial, options) -> float:
    """The least of several runs, where the trial is small."""
    times = []
    for _ in range(5 if len(trial) < 5_000 else 1):
        start = time.process_time()
        analysis(trial, "arm", "outcome", markers=markers_of(trial), **options)
        times.append(time.process_time() - start)
    return min(times)


def megabytes(analysis, trial) -> float:
    tracemalloc.start()
    analysis(trial, "arm", "outcome", markers=markers_of(trial), **DESIGN.options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> None:
    rule = written(cut("x0", 0.5, "1", "0"))
    analyses = {
        "fit": lambda *data, **options: fit_rule(*data, jobs=1, **options),
        "explore": lambda *data, **options: explore_trial(*data, jobs=1, **options),
        "evaluate": lambda *data, **options: evaluate_rule(rule, *data, **options),
    }
    print("| Command | Patients | Uncensored, s | Censored, s | Ratio | MB |\n|---|--:|--:|--:|--:|--:|")
    for patients in map(int, sys.argv[1:] or [1_000, 10_000, 100_000]):
        trial = DESIGN.draw(np.random.default_rng(0), patients)
        for name, analysis in analyses.items():
            plain, censored = (seconds(analysis, trial, each) for each in ({"event": "none"}, DESIGN.options))
            cells = (
                f"{plain:.3f} | {censored:.3f} | {censored / plain:.2f} | {megabytes(analysis, trial):.0f}"
            )
            print(f"| `{name}` | {patients:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
