"""How often `itr explore` finds a modifier: where there is none, and for eleven kinds of effect.

The table `conduct` has studies that are not one simple randomisation, and adds `itr test` and `itr select`.
Its rows on real markers need MLHET_REFERENCE_DATA.

python -m validation.treatment.exploration [level] [power] [conduct] [--trials N] [--rows N...]
"""

import argparse
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlhet import InputError
from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.stats.multiplicity import benjamini_hochberg
from mlhet.core.treatment.explore.modifiers import LEVEL, Modifiers
from mlhet.core.treatment.explore.risk import by_risk
from mlhet.core.treatment.explore.subgroups import Subgroups
from mlhet.core.treatment.selection.default.candidate import CandidateTest
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, as_worker
from validation.treatment.designs import (
    STANDARD,
    Design,
    Formula,
    clinical_markers,
    clinical_prognosis,
    standard_markers,
)
from validation.treatment.marker_tests import selects_any
from validation.treatment.trial_conduct import MARKERS, STUDIES, Competing, Randomised, Stratified

PERMUTATIONS = 239
"""Fewer than the commands draw, for speed. Both 5% and a sixth of it are then possible p-values."""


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
    modifiers = Modifiers(trial, seed, 1, Work(), PERMUTATIONS)
    return [modifiers.together_p() <= LEVEL, modifiers.p_adjusted.min() <= LEVEL]


def rates(name: str, design: Design, spread, trials: int) -> np.ndarray:
    found = []
    for seed in range(trials):
        rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
        x = design.markers(rng, design.patients)
        arm = (rng.random(len(x)) < design.treated).astype(int)
        mean, noise = design.mean(x, arm), design.noise(rng, len(x)) * (spread(x) if spread else 1)
        outcome = (rng.random(len(x)) < mean).astype(int) if design.binary else mean + noise
        with suppress(Stop):  # about one randomised trial in 2,000 seems not to be, and gets no answer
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


@dataclass(frozen=True, kw_only=True)
class RareEvents(Randomised):
    """0.8% have the event, and two thirds are in arm 1. `prognosis` is a log risk, which arm 1 multiplies."""

    ratio: float = 1.0

    @property
    def options(self) -> dict[str, Any]:
        return {"good": 0}

    def arms(self, x: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        return (rng.random(len(x)) < 2 / 3).astype(int)

    def outcomes(self, x: pd.DataFrame, effect: Formula, rng: np.random.Generator) -> dict[str, Any]:
        risk = np.exp(self.prognosis(x)) * self.ratio**x.arm
        return {"outcome": (rng.random(len(x)) < 0.008 * risk / risk.mean()).astype(int)}


@dataclass(frozen=True, kw_only=True)
class UnlikeSites(Stratified):
    """Each site has its own effect, which no marker explains. x1 differs by site, and x2 describes it."""

    def draw(self, rng: np.random.Generator, effect: Formula) -> pd.DataFrame:
        table = super().draw(rng, effect)
        own, x1, x2 = rng.normal(size=(3, self.sites))[:, table.site]
        return table.assign(outcome=table.outcome + 0.5 * own * table.arm, x1=table.x1 + x1, x2=x2)


@cache
def _gusto() -> pd.DataFrame:
    table = pd.read_csv(Path(os.environ["MLHET_REFERENCE_DATA"], "trials", "gusto.csv.gz"))
    table = table.assign(shock=table.Killip != "I", female=table.sex == "female")
    table = table[["age", "sysbp", "pulse", "shock", "female", "ste"]].set_axis(MARKERS, axis=1).astype(float)
    return (table - table.mean()) / table.std()


def gusto_markers(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return _gusto().iloc[rng.integers(len(_gusto()), size=n)].reset_index(drop=True)


CONDUCT = STUDIES | {
    "8 sites whose effects differ": UnlikeSites(sites=8),
    "30 sites whose effects differ": UnlikeSites(sites=30),
    "0.8% events in 1,500, arms 2:1": RareEvents(patients=1_500),
    "0.8% events in 3,000, arms 2:1": RareEvents(patients=3_000, prognosis=lambda x: 0.0),
    "The same, with a risk ratio of 0.4": RareEvents(patients=3_000, prognosis=lambda x: 0.0, ratio=0.4),
    "0.8% events in 5,000, arms 2:1, GUSTO-I's markers": RareEvents(
        patients=5_000, markers=gusto_markers, prognosis=lambda x: 0.8 * x.x0 - 0.4 * x.x1 + 0.4 * x.x3
    ),
}


def conduct_claims(study: Randomised, rng: np.random.Generator, seed: int) -> list[float]:
    """Where the absolute effect is the same for all: each command's false claims, and the share of the
    subgroups' intervals that hold the effect. Every other trial has none, so that the arms tie."""
    is_additive = not isinstance(study, Competing | RareEvents)
    effect = 0.4 * (seed % 2) * is_additive
    table = study.draw(rng, lambda x: effect)
    trial = make_trial(table, "arm", "outcome", markers=MARKERS, **study.options)
    modifiers, subgroups = (
        Modifiers(trial, seed, 1, Work(), PERMUTATIONS),
        Subgroups(trial, trial.labels.names.index("0")),
    )
    groups = [
        *by_risk(trial, modifiers.risk, 1, subgroups).groups,
        *subgroups.along(seed // 2 % len(MARKERS)),
    ]
    covered = [e.low <= effect <= e.high for e in (each.effects[0] for each in groups) if e.se]
    knows_effect = not isinstance(study, UnlikeSites) and getattr(study, "ratio", 1) == 1
    return [
        modifiers.together_p() <= LEVEL,
        modifiers.risk_p() <= LEVEL,
        modifiers.p_adjusted.min() <= LEVEL,
        any_modifies_given_the_first(trial, seed),
        *selects_any(trial, seed),
        np.mean(covered) if knows_effect and covered else np.nan,
    ]


def any_modifies_given_the_first(trial: Trial, seed: int) -> bool:
    """The weakest claim of `itr test`, which each of its others needs: the size of the effect varies."""
    test = CandidateTest(trial, Settings(permutations=PERMUTATIONS, seed=seed, decide_only=True), Work())
    return benjamini_hochberg([test((0,), each).p_modifier for each in trial.candidates[1:]]).min() <= LEVEL


def conduct_table(trials: int, rows: list[int]) -> Iterator[str]:
    yield "| Study | Trials | Verdict | Risk | Any marker | `test` | `select` | Subgroups covered |"
    yield "|---|" + "--:|" * 7
    for number in rows or range(1, 1 + len(CONDUCT)):
        (name, study), found = list(CONDUCT.items())[number - 1], []
        for seed in range(trials):
            with suppress(InputError):  # as when the check of allocation stops a trial
                found.append(conduct_claims(study, np.random.default_rng([number, seed]), seed))
        cells = ("" if np.isnan(rate) else f"{rate:.1%}" for rate in pd.DataFrame(found, dtype=float).mean())
        yield f"| {name} | {len(found):,} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power", "conduct"])
    parser.add_argument("--trials", type=int, help="default: 1,000 for level, 100 for power, 500 for conduct")
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="only these, counting from 1")
    given = parser.parse_args()
    effects = {name: (design, None) for name, design in STANDARD.items() if name != "The same for all"}
    tables = {
        "level": table(NULLS, given.trials or 1000, given.rows),
        "power": table(effects, given.trials or 100, given.rows),
        "conduct": conduct_table(given.trials or 500, given.rows),
    }
    with as_worker():
        for name in given.tables:
            print(f"\n{name}\n")
            for line in tables[name]:
                print(line, flush=True)


if __name__ == "__main__":
    main()
