"""`het sites` beside the same cross-validation in scikit-learn, and on large tables.

The table is ABIDE I where MLHET_REFERENCE_DATA holds it, and else a simulated one of its shape.
"""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import mlhet
from benchmarks.harness import MLHET, Row, best_process, seconds_for, within_limits
from mlhet.core.work import allowed_cores

PEERS: dict[str, Callable[[float], Any]] = {
    "SVC": lambda cost: SVC(kernel="linear", C=cost),
    "LinearSVC": lambda cost: LinearSVC(loss="hinge", C=cost, max_iter=100_000),
}
"""The model for a cost."""
CLOSE = 0.01
"""mlhet's default is a discriminant, so its AUC at a new site is not an SVM's. It may be this much lower."""


def simulated(n_subjects: int, n_features: int, n_sites: int, d: float) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    site, label = rng.integers(n_sites, size=n_subjects), rng.integers(2, size=n_subjects)
    patterns = (
        (rng.normal(size=n_features) + rng.normal(size=(n_sites, n_features))) * d / np.sqrt(2 * n_features)
    )
    values = rng.standard_normal((n_subjects, n_features), dtype=np.float32)
    values += 0.5 * rng.normal(size=(n_subjects, 1)) + label[:, None] * patterns[site]
    return pd.DataFrame(values).add_prefix("x").assign(site=site, label=label)


def abide() -> tuple[str, pd.DataFrame]:
    path = Path(os.environ.get("MLHET_REFERENCE_DATA", "")) / "sites" / "abide1_freesurfer6.csv"
    if not path.exists():
        return "a simulated table of ABIDE's shape", simulated(1035, 155, 17, d=1)
    table = pd.read_csv(path).drop(columns="subject").rename(columns={"asd": "label"})
    return "ABIDE", table.assign(sex=table.sex == "M")


def scikit_learn(table: pd.DataFrame, svm: Callable[[float], Any]) -> tuple[float, np.ndarray]:
    """The new-site AUC and the transfer matrix, with pooled and own-site cross-validation.

    mlhet also measures f and a learning curve in its time.
    """
    x = table.drop(columns=["site", "label"]).to_numpy(float)
    y, site = table.label.to_numpy(), pd.factorize(table.site, sort=True)[0]
    sites = np.arange(site.max() + 1)

    def aucs(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        cell = 2 * site[train] + y[train]
        sizes = np.maximum(np.bincount(cell, minlength=2 * len(sites)), 1)
        weights = 1 / (1 / sizes).reshape(-1, 2).sum(axis=1)[site[train]] / sizes[cell]
        model = make_pipeline(SimpleImputer(), StandardScaler(), svm(1 / x.shape[1]))
        model.fit(x[train], y[train], **{f"{model.steps[-1][0]}__sample_weight": weights / weights.mean()})
        scores, found = model.decision_function(x[test]), np.full(len(sites), np.nan)
        for k in np.unique(site[test]):
            found[k] = roc_auc_score(y[test][site[test] == k], scores[site[test] == k])
        return found

    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    members = [(np.flatnonzero(site != k), np.flatnonzero(site == k)) for k in sites]
    splits = [*members, *(pair[::-1] for pair in members), *folds.split(x, 2 * site + y)]
    splits += [(rows[train], rows[test]) for _, rows in members for train, test in folds.split(rows, y[rows])]
    found = np.array(Parallel(allowed_cores())(delayed(aucs)(*split) for split in splits))
    weights = 1 / (1 / pd.crosstab(site, y)).sum(axis=1)
    return np.average(found[sites, sites], weights=weights), found[len(sites) : 2 * len(sites)]


def _beside(peer: str, table: pd.DataFrame, name: str, repeats: int, target: float = 5) -> Row:
    """Both sides start from the table in memory. They take turns, once and then `repeats` times more."""
    svm = PEERS[peer]
    start = time.perf_counter()
    result = mlhet.site_heterogeneity(table, "label", "site")
    middle = time.perf_counter()
    auc, transfer = scikit_learn(table, svm)
    ours, theirs = middle - start, time.perf_counter() - middle
    assert result.new_site_auc.value > auc - CLOSE
    for _ in range(repeats):
        ours = min(ours, seconds_for(lambda: mlhet.site_heterogeneity(table, "label", "site")))
        theirs = min(theirs, seconds_for(lambda: scikit_learn(table, svm)))
    alone = np.mean(result.transfer[~np.isnan(transfer)])
    note = (
        f"new-site AUC {result.new_site_auc.value:.3f} and {auc:.3f}; "
        f"from single sites {alone:.3f} and {np.nanmean(transfer):.3f}"
    )
    return Row(
        f"`site_heterogeneity` on {name}", ours, f"scikit-learn's {peer} with joblib", theirs, target, note
    )


def rows() -> Iterator[Row]:
    name, table = abide()
    for peer in PEERS:
        yield _beside(peer, table, name, repeats=6)
    for size, table in _large_tables():
        target = 8 if table.shape[1] > 10_000 else 5 if table.size > 1_000_000 else 2
        yield _beside("LinearSVC", table, size, 3 * (table.size < 2_000_000), target)
    yield cohort()


def cohort() -> Row:
    """The whole command on a Parquet file, with age and sex as covariates."""
    table, rng = simulated(40_000, 2_000, 20, d=2), np.random.default_rng(1)
    table = table.assign(age=rng.normal(55 + 3 * table.label, 8), sex=rng.choice(["F", "M"], len(table)))
    with tempfile.TemporaryDirectory() as folder:
        table.to_parquet(path := Path(folder) / "cohort.parquet", use_dictionary=False)
        del table
        process = best_process([MLHET, "het", "sites", path, "--json"], repeats=1)
    found = json.loads(process.output)
    assert found["model"] == "lda"
    assert abs(found["f"]["value"] - 0.5) < 0.05, "Half of each simulated pattern is shared."
    return within_limits(
        "`mlhet het sites`, 40,000 subjects by 2,000 features at 20 sites", process, 45, 2_500
    )


def _large_tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """A long and a wide table, each beside one of a tenth of its size."""
    for n_subjects, n_features in (1_000, 150), (10_000, 150), (1_000, 5_000), (1_000, 50_000):
        size = f"{n_subjects:,} subjects by {n_features:,} features at 10 sites"
        yield size, simulated(n_subjects, n_features, 10, d=2 if n_features < 1000 else 10)


def scaling() -> Iterator[Row]:
    """The whole command, from a CSV file."""
    for size, table in _large_tables():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "sites.csv"
            formats = ["%.3f"] * (table.shape[1] - 2) + ["%d"] * 2
            np.savetxt(path, table.to_numpy(), formats, ",", header=",".join(table.columns), comments="")
            process = best_process([MLHET, "het", "sites", path, "--json"], repeats=1)
        yield Row(f"`mlhet het sites`, {size}", process.seconds, note=f"{process.peak_megabytes:,.0f} MB")
