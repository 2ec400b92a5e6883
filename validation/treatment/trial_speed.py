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


def measured(analysis, trial, options, repeats: int) -> tuple[float, float]:
    """Seconds and megabytes. Tracing memory is slow, so it has a run of its own, which also warms up."""
    tracemalloc.start()
    analysis(trial, "arm", "outcome", markers=markers_of(trial), **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        analysis(trial, "arm", "outcome", markers=markers_of(trial), **options)
        seconds.append(time.process_time() - start)
    return min(seconds), peak / 1e6


def main() -> None:
    rule = written(cut("x0", 0.5, "1", "0"))
    analyses = {
        "fit": lambda *data, **options: fit_rule(*data, jobs=1, **options),
        "explore": lambda *data, **options: explore_trial(*data, jobs=1, **options),
        "evaluate": lambda *data, **options: evaluate_rule(rule, *data, **options),
    }
    print("| Command | Patients | Uncensored, s | Censored, s | Ratio | MB |\n|---|--:|--:|--:|--:|--:|")
    for patients in map(int, sys.argv[1:] or [1_000, 10_000, 100_000]):
        trial, repeats = DESIGN.draw(np.random.default_rng(0), patients), 5 if patients < 5_000 else 1
        for name, analysis in analyses.items():
            plain, _ = measured(analysis, trial, {"event": "none"}, repeats)
            seconds, peak = measured(analysis, trial, DESIGN.options, repeats)
            ratio = seconds / plain
            print(f"| `{name}` | {patients:,} | {plain:.3f} | {seconds:.3f} | {ratio:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
