"""The loss of grf's causal forest on the draws of `designs.py`, as JSON Lines. Needs R with grf.

python -m validation.treatment.grf [--trials N] [--trees N] > grf.jsonl
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from validation.treatment.designs import DESIGNS, draw


def forest_arms(trials: list[tuple[pd.DataFrame, pd.DataFrame]], trees: int, *censoring: object) -> list:
    """For each trial and its new patients, the arms that grf gives. `censoring` is a horizon and scale."""
    with tempfile.TemporaryDirectory() as folder:
        for k, both in enumerate(trials):
            pd.get_dummies(pd.concat(both), dtype=int).to_csv(Path(folder, f"{k}.csv"), index=False)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, folder, *map(str, (trees, *censoring))], check=True)
        return [np.loadtxt(Path(folder, f"{k}.csv.arms"), dtype=int) for k in range(len(trials))]


def losses(name: str, trials: int, trees: int) -> list[float]:
    draws = (draw(name, seed) for seed in range(trials))
    pairs = [
        (x.assign(arm=arm, outcome=outcome - DESIGNS[name].cost * arm), new) for x, arm, outcome, new in draws
    ]
    advice = forest_arms(pairs, trees)
    return [DESIGNS[name].loss(new, arms) for (_, new), arms in zip(pairs, advice, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--trees", type=int, default=1000)
    given = parser.parse_args()
    for name in given.designs:
        print(json.dumps({"design": name, "losses": losses(name, given.trials, given.trees)}), flush=True)


if __name__ == "__main__":
    main()
