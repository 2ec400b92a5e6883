"""How often `itr explore` finds a modifier: where there is none, and for eleven kinds of effect.

python -m validation.treatment.exploration [level] [power] [--trials N] [--rows N...]
"""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mlhet.core.treatment.explore.modifiers import LEVEL, Modifiers
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, as_worker
from validation.treatment.designs import (
    STANDARD,
    Design,
    clinical_markers,
    clinical_prognosis,
    standard_markers,
)


def six_markers(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return standard_markers(rng, n)[["x0", "x1", "x3", "x4", "x8", "x9"]]


_CONSTANT = Design(lambda x: 0.4, 300, six_markers)
NULLS = {
    "The same effect for all": (_CONSTANT, None),
    "A marker scales the noise; arms 3:1": (replace(_CONSTANT, treated=0.75), lambda x: np.exp(0.8 * x.x0)),
    "Log-normal noise; arms 3:1": (
        replace(_CONSTANT, noise=lambda rng, n: rng.lognormal(size=n), treated=0.75),
        None,
    ),
    "A rare binary outcome; no effect": (
        replace(_CONSTANT, effect=lambda x: 0.0, prognosis=lambda x: x.x3 - 2.8, binary=True),
        None,
    ),
    "80 patients; categories and gaps": (
        Design(lambda x: 0.4, 80, clinical_markers, clinical_prognosis),
        None,
    ),
    "2,500 patients": (
        replace(_CONSTANT, patients=2_500, markers=lambda rng, n: six_markers(rng, n).iloc[:, :4]),
        None,
    ),
}
"""Each with what multiplies its noise."""


def explore_rejects(trial: Trial, seed: int) -> list[bool]:
    """By the overall test of `itr explore`, and by any marker's adjusted p."""
    modifiers = Modifiers(trial, seed, 1, Work())
    return [modifiers.together_p() <= LEVEL, modifiers.p_adjusted.min() <= LEVEL]


def rates(name: str, design: Design, spread, trials: int) -> np.ndarray:
    found = []
    for seed in range(trials):
        rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
        x = design.markers(rng, design.patients)
        arm = (rng.random(len(x)) < design.treated).astype(int)
        mean, noise = design.mean(x, arm), design.noise(rng, len(x)) * (spread(x) if spread else 1)
        outcome = (rng.random(len(x)) < mean).astype(int) if design.binary else mean + noise
        trial = make_trial(x, arm, outcome, good=1 if design.binary else None, missing="impute")
        found.append(explore_rejects(trial, seed))
    return np.mean(found, axis=0)


def table(designs: dict, trials: int, rows: list[int]) -> Iterator[str]:
    yield "| Scenario | Overall test | Any marker |\n|---|--:|--:|"
    for number, (name, (design, spread)) in enumerate(designs.items(), 1):
        if rows and number not in rows:
            continue
        yield (
            f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates(name, design, spread, trials)) + " |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power"])
    parser.add_argument("--trials", type=int, help="default: 1,000 for level, 100 for power")
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="only these, counting from 1")
    given = parser.parse_args()
    effects = {name: (design, None) for name, design in STANDARD.items() if name != "The same for all"}
    tables = {
        "level": table(NULLS, given.trials or 1000, given.rows),
        "power": table(effects, given.trials or 100, given.rows),
    }
    with as_worker():
        for name in given.tables:
            print(f"\n{name}\n")
            for line in tables[name]:
                print(line, flush=True)


if __name__ == "__main__":
    main()
