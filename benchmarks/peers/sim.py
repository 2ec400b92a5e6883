"""`mlhet run sim` with scikit-learn and joblib, on the same data: sim.py REPLICATES JOBS BACKEND."""

import json
import sys

import numpy as np
from joblib import Parallel, delayed
from sklearn.svm import SVC

from mlhet.core.studies.sim import Sim, draw


def correlation(index: int) -> float:
    sim = Sim()
    x, labels, _ = draw(
        sim, np.random.Generator(np.random.SFC64(np.random.SeedSequence(0, spawn_key=(index,))))
    )
    cost = 1 / x.var(axis=0).sum()
    pooled, *parts = (
        SVC(kernel="linear", C=cost).fit(x[rows], labels[rows]).coef_[0]
        for rows in [slice(None), *np.split(np.arange(len(x)), sim.subsamples)]
    )
    return float(np.corrcoef(pooled, np.mean(parts, axis=0))[0, 1])


if __name__ == "__main__":
    replicates, jobs, backend = sys.argv[1:]
    parallel = Parallel(int(jobs), backend=backend)
    print(json.dumps(parallel(delayed(correlation)(index) for index in range(int(replicates)))))
