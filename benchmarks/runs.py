"""`mlhet run sim` against the same study with scikit-learn and joblib, and on one core against two."""

import json
import math
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import MLHET, Row, best_in_turns
from mlhet.core.work import allowed_cores

REPLICATES = 500
SCALING_REPLICATES = 4000


def _sim(replicates: int, jobs: int) -> list[object]:
    return [MLHET, "run", "sim", "--replicates", replicates, "--jobs", jobs, "--json"]


def rows() -> Iterator[Row]:
    cores = allowed_cores()
    peer = [sys.executable, Path(__file__).parent / "peers" / "sim.py", REPLICATES, cores]
    backends = "threading", "loky"
    ours, *peers = best_in_turns([_sim(REPLICATES, cores), *([*peer, backend] for backend in backends)], 5)
    theirs, backend = min(zip(peers, backends, strict=True), key=lambda pair: pair[0].seconds)
    summary, correlations = json.loads(ours.output)["summary"]["correlation"], json.loads(theirs.output)
    for name, statistic in {"min": min, "median": statistics.median, "max": max}.items():
        assert math.isclose(summary[name], statistic(correlations), abs_tol=1e-3), name
    yield Row(
        f"`mlhet run sim --replicates {REPLICATES}`, whole process",
        ours.seconds,
        f"`SVC` and joblib ({backend})",
        theirs.seconds,
        target=5.5,
        note=f"{cores} cores; median correlation {summary['median']:.3f}",
    )

    if cores > 1:
        one, two = best_in_turns([_sim(SCALING_REPLICATES, jobs) for jobs in (1, 2)], 2)
        assert json.loads(one.output)["summary"] == json.loads(two.output)["summary"]
        work = f"`mlhet run sim --replicates {SCALING_REPLICATES} --jobs 2`, whole process"
        yield Row(work, two.seconds, "`--jobs 1`", one.seconds, note=f"{two.peak_megabytes:.0f} MB")
