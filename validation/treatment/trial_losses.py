"""The default rule's loss beside grf's, on the same censored and many-armed trials. grf needs R.

python -m validation.treatment.trial_losses [--trials N] [--trees N] [--keep FILE]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from mlhet.core.treatment.trial.intake import make_trial
from validation.treatment.designs import NEW_PATIENTS
from validation.treatment.grf import forest_arms
from validation.treatment.rule_losses import rule_by
from validation.treatment.trial_designs import CENSORED, HORIZON, SEVERAL_ARMS, generator, markers_of

DESIGNS = CENSORED | SEVERAL_ARMS


def draws(name: str, trials: int) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    design, generators = DESIGNS[name], (generator(name, seed) for seed in range(trials))
    return [(design.draw(rng), design.markers(rng, NEW_PATIENTS)) for rng in generators]


def grf_losses(name: str, trials: int, trees: int) -> list[float]:
    design, pairs = DESIGNS[name], draws(name, trials)
    advice = forest_arms(pairs, trees, *([HORIZON, design.options["scale"]] if name in CENSORED else []))
    return [design.loss(new, arms) for (_, new), arms in zip(pairs, advice, strict=True)]


def own_losses(name: str, trials: int) -> list[float]:
    design, losses = DESIGNS[name], []
    for trial, new in draws(name, trials):
        rule = rule_by(
            "terms", make_trial(trial, "arm", "outcome", markers=markers_of(trial), **design.options)
        )
        losses.append(design.loss(new, rule.recommend(new).astype(int)))
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--trees", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="a JSON file that keeps grf's losses for the next run")
    given = parser.parse_args()
    kept = json.loads(given.keep.read_text()) if given.keep and given.keep.exists() else {}
    print("| Effect | mlhet | grf | Difference (SE) |\n|---|--:|--:|--:|")
    for group in (CENSORED, SEVERAL_ARMS):
        rows = []
        for name in group:
            key = f"{name}, {given.trials} trials, {given.trees} trees"
            kept[key] = kept.get(key) or grf_losses(name, given.trials, given.trees)
            if given.keep:
                given.keep.write_text(json.dumps(kept))
            rows.append([own_losses(name, given.trials), kept[key]])
            print(_row(name, *rows[-1]), flush=True)
        print(_row("**Mean**", *np.mean(rows, axis=0)), flush=True)


def _row(name: str, own: list[float], grf: list[float]) -> str:
    difference = np.subtract(own, grf)
    error = difference.std(ddof=1) / np.sqrt(len(difference))
    return f"| {name} | {np.mean(own):.2f} | {np.mean(grf):.2f} | {difference.mean():+.2f} ({error:.2f}) |"


if __name__ == "__main__":
    main()
