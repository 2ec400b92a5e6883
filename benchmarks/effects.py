"""The AUC, `mlhet effect`, the bootstrap, calibration and the threshold's step, beside their peers."""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import polars_ds
import rapidstats.metrics
import scors
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sksurv.metrics import brier_score, concordance_index_ipcw, cumulative_dynamic_auc
from sksurv.util import Surv

import mlhet
from benchmarks.harness import MLHET, Row, best_in_turns, best_process, best_time
from mlhet.core.effects.measures.sizes import EffectSizes
from mlhet.core.work import allowed_cores
from mlhet.views import report_of

LARGE = 10_000_000

SCRIPT = """
import sys
import pandas as pd
from sklearn.metrics import roc_auc_score
table = pd.read_csv(sys.argv[1])
print(roc_auc_score(table["label"], table["score"]))
"""


def sample(n: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, n)
    return labels, random.normal(size=n) + labels - 0.5


def rows() -> Iterator[Row]:
    yield _auc()
    yield _weighted_auc()
    yield from _at_a_horizon()
    yield from _command()
    yield _bootstrap()
    yield _calibration()
    yield from _threshold()
    yield from _many()


def _auc() -> Row:
    labels, scores = sample(LARGE)
    frame = pl.DataFrame({"label": labels, "score": scores})
    truth = labels == 1
    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(truth, scores),
        "scors": lambda: scors.roc_auc(truth, scores),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("label", "score")).item(),
        "scikit-learn": lambda: roc_auc_score(truth, scores),
    }
    value, times = mlhet.auc(labels, scores).value, {}
    for name, peer in peers.items():
        times[name] = best_time(lambda peer=peer: np.testing.assert_allclose(peer(), value, rtol=1e-8), 1)
    fastest = min(times, key=times.get)
    ours = best_time(lambda: mlhet.auc(labels, scores), 3)
    return Row(
        "AUC with its DeLong error, 10 million scores", ours, f"{fastest}, AUC only", times[fastest], 2
    )


def _weighted_auc() -> Row:
    labels, scores = sample(LARGE)
    weights = np.random.default_rng(1).uniform(1, 20, LARGE)
    value = mlhet.auc(labels, scores, sample_weight=weights).value
    return Row(
        "Weighted AUC with its error, 10 million scores",
        best_time(lambda: mlhet.auc(labels, scores, sample_weight=weights), 3),
        "scikit-learn, AUC only",
        best_time(
            lambda: np.testing.assert_allclose(roc_auc_score(labels, scores, sample_weight=weights), value), 1
        ),
        5,
    )


def followed(n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each time ended in the event, the risks by time 1, and the times."""
    random = np.random.default_rng(0)
    hazard = np.exp(random.normal(-1, 0.8, n))
    event, lost = random.exponential(1 / hazard), random.exponential(2, n)
    return event <= lost, -np.expm1(-hazard), np.minimum(event, lost)


def _at_a_horizon() -> Iterator[Row]:
    def ours(event: np.ndarray, risks: np.ndarray, time: np.ndarray) -> list[float]:
        row = mlhet.effect_sizes(event, risks, time=time, horizon=1).overall[0]
        return [row.auc.value, row.calibrated.brier.value, row.concordance.value]

    event, risks, time = columns = followed(20_000)
    outcome = Surv.from_arrays(event, time)

    def peer() -> list[float]:
        return [
            cumulative_dynamic_auc(outcome, outcome, risks, [1.0])[0][0],
            brier_score(outcome, outcome, 1 - risks, [1.0])[1][0],
            concordance_index_ipcw(outcome, outcome, risks, tau=1.0)[0],
        ]

    expected, work = ours(*columns), "AUC, Brier score and concordance at a horizon, with errors"
    theirs = best_time(lambda: np.testing.assert_allclose(peer(), expected, rtol=1e-6), 1)
    small = best_time(lambda: ours(*columns))
    note = "mlhet gives every other measure too"
    yield Row(f"{work}, 20,000 rows", small, "scikit-survival, no errors", theirs, 20, note)
    columns = followed(1_000_000)
    n_log_n = small * 50 * math.log(1_000_000) / math.log(20_000)
    large = best_time(lambda: ours(*columns), 2)
    yield Row(f"{work}, 1 million rows", large, "Twice what n log n predicts", 2 * n_log_n, 1)


def _command() -> Iterator[Row]:
    for n, target, repeats in ((200, 2, 5), (LARGE, 3, 1)):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scores.csv")
            pl.DataFrame(dict(zip(("label", "score"), sample(n), strict=True))).write_csv(
                path, float_precision=8
            )
            commands = [MLHET, "effect", path, "--json"], [sys.executable, "-c", SCRIPT, path]
            ours, theirs = best_in_turns(commands, repeats + 1)
        np.testing.assert_allclose(
            json.loads(ours.output)["results"][0]["auc"]["value"], float(theirs.output)
        )
        note = f"{ours.peak_megabytes:.0f} MB against {theirs.peak_megabytes:.0f} MB"
        if n == LARGE:
            imports = best_process(
                [sys.executable, "-c", "import pandas, mlhet.cli, mlhet.core.effects.measures.sizes"], 1
            )
            times = (ours.peak_megabytes - imports.peak_megabytes) / (16 * n / 2**20)
            note += f"; {times:.1f} times the two columns, above the imports (target: under 4)"
        work = f"`mlhet effect --json`, whole process, {n:,} rows"
        yield Row(work, ours.seconds, "pandas and scikit-learn script", theirs.seconds, target, note)


def _bootstrap() -> Row:
    labels, scores = sample(10_000)

    def peer(threads: int) -> np.ndarray:
        order = np.argsort(-scores)
        truth, ordered = labels[order] == 1, scores[order]
        classes = [np.flatnonzero(truth), np.flatnonzero(~truth)]

        def some(seed: int) -> list[float]:
            random, weights, areas = np.random.default_rng(seed), np.empty(len(truth)), []
            for _ in range(2000 // threads):
                for rows in classes:
                    weights[rows] = np.bincount(random.integers(0, len(rows), len(rows)), minlength=len(rows))
                areas.append(scors.roc_auc(truth, ordered, weights=weights, order=scors.Order.DESCENDING))
            return areas

        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(some, range(threads))))

    area = mlhet.effect_sizes(labels, scores, ci="bootstrap").auc
    np.testing.assert_allclose([area.low, area.high], np.quantile(peer(1), [0.025, 0.975]), atol=area.se / 3)
    return Row(
        "2,000 bootstrap AUCs of 10,000 scores",
        best_time(lambda: mlhet.effect_sizes(labels, scores, ci="bootstrap")),
        "scors with resample counts",
        min(best_time(lambda threads=threads: peer(threads), 3) for threads in {1, allowed_cores()}),
        2,
        "mlhet resamples d as well",
    )


def _calibration() -> Row:
    """scikit-learn has no offset, so its second fit is the cheapest that could stand for the intercept's."""
    random = np.random.default_rng(0)
    risks = expit(random.normal(-1.3, 1.3, 1_000_000))
    labels = (random.random(len(risks)) < risks**0.9).astype(int)

    def peer() -> float:
        log_odds = logit(risks)[:, None]
        slope = LogisticRegression(C=np.inf).fit(log_odds, labels).coef_[0, 0]
        LogisticRegression(C=np.inf, fit_intercept=False).fit(np.ones_like(log_odds), labels)
        calibration_curve(labels, risks, n_bins=10, strategy="quantile")
        return slope

    def ours() -> float:
        return report_of(mlhet.calibration(labels, risks)).data["results"][0]["slope"].value

    np.testing.assert_allclose(ours(), peer(), atol=2e-3)
    return Row(
        "Calibration of 1 million probabilities",
        best_time(ours),
        "scikit-learn's two logistic fits and `calibration_curve`",
        best_time(peer, 3),
        4,
        "mlhet adds intervals, the smooth curve and net benefit",
    )


def _threshold() -> Iterator[Row]:
    subjects = np.random.default_rng(1).integers(0, LARGE // 5, LARGE)
    for ids, of_whom in ((None, ""), (subjects, " of 2 million subjects")):
        work = f"A step of the threshold, before drawing, 10 million scores{of_whom}"
        yield Row(work, _time_of_a_step(mlhet.effect_sizes(*sample(LARGE), id=ids)), "one frame", 1 / 60, 1)


def _time_of_a_step(result: EffectSizes) -> float:
    def move() -> None:
        nonlocal result
        result = result.at_threshold(result.stepped_threshold(1))
        assert report_of(result).sections[0].blocks

    return best_time(move)


def _many() -> Iterator[Row]:
    """Each beside the same number of scores in one column, and beside a loop that gets only the AUCs."""
    labels, scores = sample(1_000_000)
    single = f"{1000 * best_time(lambda: mlhet.effect_sizes(labels, scores)):.0f} ms as one column"
    own, columns = labels[:5000], scores.reshape(5000, 200) + labels[:5000, None]
    yield Row(
        "Every measure of 200 columns of 5,000 scores",
        best_time(lambda: mlhet.effect_sizes(own, columns), 3),
        "scikit-learn, AUC only",
        best_time(lambda: [roc_auc_score(own, column) for column in columns.T], 3),
        note=single,
    )
    yield Row(
        "19,900 paired tests of those columns", best_time(lambda: mlhet.compare_paired(own, columns), 2)
    )
    site = np.random.default_rng(1).integers(0, 500, len(labels))
    members = [np.flatnonzero(site == group) for group in range(500)]
    yield Row(
        "Every measure of 500 groups of 2,000 scores, pooled",
        best_time(lambda: mlhet.effect_sizes(labels, scores, by=site), 3),
        "scikit-learn, AUC only",
        best_time(lambda: [roc_auc_score(labels[rows], scores[rows]) for rows in members], 3),
        note=single,
    )


def scaling() -> Iterator[Row]:
    for n in (LARGE // 10, LARGE):
        labels, scores = sample(n)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scores.csv")
            columns = {"label": labels, "score": scores, "other": scores + np.sin(np.arange(n))}
            units = {"site": np.arange(n) % 500, "person_of_row": np.arange(n) // 5}
            pl.DataFrame(columns | units).write_csv(path, float_precision=8)
            for command in (
                "effect --by site",
                "effect --id person_of_row",
                "effect --threshold youden --partial 0.9,1",
                "compare --score score --score other",
            ):
                run = best_process([MLHET, *command.split(), path, "--json"], 1)
                yield Row(f"`mlhet {command}`, {n:,} rows", run.seconds, note=f"{run.peak_megabytes:.0f} MB")
