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


def losses(name: str, trials: int, trees: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        new_patients = []
        for seed in range(trials):
            x, arm, outcome, new = draw(name, seed)
            rows = pd.concat([x.assign(arm=arm, outcome=outcome), new])
            pd.get_dummies(rows, dtype=int).to_csv(Path(folder, f"{seed}.csv"), index=False)
            new_patients.append(new)
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), folder, str(trees)], check=True)
        return [
            DESIGNS[name].loss(new, np.loadtxt(Path(folder, f"{seed}.csv.arms")))
            for seed, new in enumerate(new_patients)
        ]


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
