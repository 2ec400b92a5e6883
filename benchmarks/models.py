"""`het apply`: the whole process against a script's imports alone, and its growth up to a million rows."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mlhet
from benchmarks.harness import MLHET, Row, best_in_turns, best_process

SAMPLE = Path(__file__).parents[1] / "sample_data/sites.csv"
FEATURES = 20


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        model, table = Path(folder, "model.json"), pd.read_csv(SAMPLE)
        mlhet.save_model(mlhet.fit_model(table[table.site != "north"]), model)
        table[table.site == "north"].to_csv(new := Path(folder, "north.csv"), index=False)
        imports = [sys.executable, "-c", "import pandas, sklearn.svm"]
        for title, options in ("without labels", ["--label=none"]), ("with labels", []):
            ours, theirs = best_in_turns([[MLHET, "het", "apply", model, new, *options], imports], 5)
            peer = "Importing pandas and `sklearn.svm`"
            yield Row(f"`mlhet het apply` on the sample, {title}", ours.seconds, peer, theirs.seconds, 3)


def _subjects(n: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    label = rng.integers(2, size=n)
    features = rng.normal(0.3 * label[:, None], size=(n, FEATURES)).round(4)
    return pd.DataFrame(features).add_prefix("x").assign(label=label)


def scaling() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        model, new = Path(folder, "model.json"), Path(folder, "new.csv")
        mlhet.save_model(mlhet.fit_model(_subjects(2_000, 0)), model)
        for n in (10_000, 100_000, 1_000_000):
            _subjects(n, 1).to_csv(new, index=False)
            process = best_process([MLHET, "het", "apply", model, new, "--output=scores.csv"], repeats=1)
            note = f"{process.peak_megabytes:,.0f} MB"
            yield Row(
                f"`mlhet het apply`, {n:,} rows of {FEATURES} features to CSV", process.seconds, note=note
            )
