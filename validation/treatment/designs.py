"""Simulated trials in which each patient's true benefit is known, and the loss of a rule on them.

The effects on GUSTO-I's markers need `trials/gusto.csv.gz` in the folder MLHET_REFERENCE_DATA.
"""

import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from mlhet.core.stats.logistic import fit_logistic

NEW_PATIENTS = 2_000

Formula = Callable[[pd.DataFrame], object]


def standard_markers(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Ten markers in correlated pairs: eight normal, one binary and one skewed."""
    x = rng.standard_normal((n, 10))
    x[:, 1::2] = 0.4 * x[:, ::2] + np.sqrt(1 - 0.4**2) * x[:, 1::2]
    x[:, 8], x[:, 9] = x[:, 8] > 0.3, np.exp(0.7 * x[:, 9])
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(10)])


def standard_prognosis(x: pd.DataFrame) -> pd.Series:
    return 0.6 * x.x3 + 0.5 * x.x4.abs() + 0.3 * x.x0


def clinical_markers(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Markers as a case report form holds them. A low ferritin is the likeliest to be missing."""
    frailty, own = rng.standard_normal(n), rng.standard_normal((6, n))
    return pd.DataFrame(
        {
            "age": np.clip(60 + 6 * frailty + 10 * own[0], 18, 90).round(),
            "crp": np.exp(1.5 + 0.5 * frailty + 1.1 * own[1]).round(1),
            "stage": np.digitize(0.6 * frailty + 0.8 * own[2], [-0.7, 0.2, 1.0]) + 1,
            "admissions": rng.poisson(np.exp(-0.3 + 0.5 * frailty)),
            "pressure": (13.5 + 1.8 * own[3]).round() * 10,
            "ferritin": np.where(rng.random(n) < expit(-1.2 - own[4]), np.nan, np.exp(4.5 + own[4])),
            "weight": (78 + 15 * own[5]).round(),
            "female": (rng.random(n) < 0.45).astype(int),
            "mutation": (rng.random(n) < 0.15).astype(int),
            "subtype": rng.choice(list("ABCDE"), n, p=[0.3, 0.25, 0.2, 0.15, 0.1]),
        }
    )


def clinical_prognosis(x: pd.DataFrame) -> pd.Series:
    return -0.03 * (x.age - 60) - 0.3 * np.log1p(x.crp) - 0.5 * (x.stage > 2) * (1 + x.female)


@dataclass(frozen=True)
class Design:
    """The outcome is prognosis ± effect / 2 + noise, or an event with that logit if `binary`."""

    effect: Formula
    patients: int = 500
    markers: Callable[[np.random.Generator, int], pd.DataFrame] = standard_markers
    prognosis: Formula = standard_prognosis
    noise: Callable[[np.random.Generator, int], np.ndarray] = lambda rng, n: rng.standard_normal(n)
    treated: float = 0.5
    binary: bool = False
    harm: float = 0.0
    """The share of good outcomes that the treatment spoils, whatever the markers."""
    cost: float = 0.0
    """A burden of the treatment that is known, and that the outcome does not show."""

    @property
    def costs(self) -> dict[int, float]:
        return {1: self.cost} if self.cost else {}

    def mean(self, x: pd.DataFrame, arm: np.ndarray | int) -> np.ndarray:
        linear = np.asarray(self.prognosis(x) + (arm - 0.5) * np.asarray(self.effect(x), dtype=float))
        return expit(linear) * (1 - self.harm * arm) if self.binary else linear

    def loss(self, x: pd.DataFrame, arm: np.ndarray) -> float:
        """Regret over the attainable gain: 0 is the best rule, and 1 the better arm for everyone."""
        benefit = self.mean(x, 1) - self.mean(x, 0) - self.cost
        best = np.maximum(benefit, 0).mean()
        gain = best - max(benefit.mean(), 0)
        return float((best - np.mean(arm * benefit)) / (gain if gain > 1e-9 else abs(benefit.mean())))


STANDARD = {
    "Two lines": Design(lambda x: 0.4 * x.x0 - 0.4 * x.x2 + 0.1),
    "One weak line": Design(lambda x: 0.3 * x.x0 + 0.05),
    "Step": Design(lambda x: np.where(x.x0 > 0.5, 0.7, -0.35)),
    "U": Design(lambda x: 0.45 * (x.x0**2 - 1)),
    "Opposite corners": Design(lambda x: 0.6 * np.sign(x.x0 * x.x2)),
    "Corner": Design(lambda x: np.where((x.x0 > -0.3) & (x.x2 < 0.5), 0.7, -0.4)),
    "A fifth harmed": Design(lambda x: np.where(x.x0 > 0.84, -0.8, 0.5)),
    "Six weak lines": Design(lambda x: 0.17 * x.iloc[:, :6].sum(axis=1)),
    "Binary marker": Design(lambda x: np.where(x.x8, 0.6, -0.3)),
    "Heavy-tailed noise": Design(lambda x: 0.5 * (x.x0 - x.x2), noise=lambda rng, n: rng.standard_t(2.5, n)),
    "Binary outcome": Design(
        lambda x: 1.2 * x.x0, prognosis=lambda x: standard_prognosis(x) - 0.7, binary=True
    ),
    "The same for all": Design(lambda x: 0.3),
}


def _clinical(effect: Formula, patients: int, **rest: object) -> Design:
    return Design(effect, patients, clinical_markers, clinical_prognosis, **rest)


CLINICAL = {
    "Saturates in a skewed value": _clinical(lambda x: 1.8 * x.crp / (x.crp + 6) - 0.7, 300),
    "Two subtypes of five": _clinical(lambda x: np.where(x.subtype.isin(["B", "D"]), 0.6, -0.3), 400),
    "Rare mutation; arms 2:1": _clinical(lambda x: np.where(x.mutation, 1.0, -0.2), 600, treated=2 / 3),
    "Missing value matters": _clinical(
        lambda x: np.where(x.ferritin.isna(), -0.5, 0.25 + 0.15 * (x.ferritin > 150)), 700
    ),
    "Stage and a count; skewed noise": _clinical(
        lambda x: 0.35 * (x.stage - 2) - 0.3 * np.minimum(x.admissions, 3) + 0.1,
        250,
        noise=lambda rng, n: rng.exponential(size=n) - 1,
    ),
    "Wave in age": _clinical(lambda x: 0.5 * np.sin((x.age - 50) / 6), 1000),
    "Any of three risks": _clinical(
        lambda x: np.where((x.age > 72) | (x.pressure >= 160) | (x.stage == 4), -0.5, 0.4), 800
    ),
    "Slope differs by sex; binary outcome": _clinical(
        lambda x: 0.2 + (x.weight - 78) / 15 * np.where(x.female, 1.0, -0.4), 1200, binary=True
    ),
}


@cache
def _gusto() -> tuple[pd.DataFrame, np.ndarray]:
    """The patients' markers, and the coefficients of their real deaths within 30 days."""
    table = pd.read_csv(Path(os.environ["MLHET_REFERENCE_DATA"], "trials", "gusto.csv.gz"))
    deaths = fit_logistic(_gusto_terms(table), table.day30.to_numpy(float))
    return table.drop(columns=["tx", "day30", "regl"]), deaths.coefficients


def _gusto_terms(x: pd.DataFrame) -> np.ndarray:
    killip = [x.Killip == each for each in ("II", "III", "IV")]
    others = [x.sex == "male", x.pmi == "yes", x.miloc == "Anterior", x.dia, x.weight, x.ste]
    return np.column_stack([np.ones(len(x)), x.age, x.sysbp.clip(upper=120), x.pulse, *killip, *others])


def gusto_markers(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Twelve markers of real patients, 7% of whom died."""
    return _gusto()[0].sample(n, random_state=rng, ignore_index=True)


def gusto_survival(x: pd.DataFrame) -> np.ndarray:
    """In log odds."""
    return -_gusto_terms(x) @ _gusto()[1]


def one_odds_ratio(ratio: float, **burden: float) -> Design:
    """The treatment multiplies the odds of death, and has a `harm` or a `cost` besides."""
    effect = -np.log(ratio)
    return Design(
        lambda x: effect,
        2500,
        gusto_markers,
        lambda x: gusto_survival(x) + effect / 2,
        binary=True,
        **burden,
    )


def _on_gusto(effect: Formula) -> Design:
    return Design(effect, 1000, gusto_markers, lambda x: 0.5 * gusto_survival(x))


BY_RISK = {
    "Odds ratio 0.6; 2.5% harmed": one_odds_ratio(0.6, harm=0.025),
    "Odds ratio 0.7; 2% harmed": one_odds_ratio(0.7, harm=0.02),
    "Odds ratio 0.7; a cost of 2 points": one_odds_ratio(0.7, cost=0.02),
    "Odds ratio by the infarct's site": Design(
        lambda x: np.where(x.miloc == "Anterior", 0.7, -0.4), 2500, gusto_markers, gusto_survival, binary=True
    ),
}

UNFORESEEN = {
    "Pulse over pressure": _on_gusto(
        lambda x: 1.2 * (x.pulse / x.sysbp.clip(lower=60)).clip(upper=1.5) - 0.7
    ),
    "Body mass index": _on_gusto(lambda x: 0.06 * (27 - x.weight / (x.height / 100) ** 2).clip(lower=-15)),
    "Two or more of five risks": _on_gusto(
        lambda x: np.where(
            np.sum([x.age > 65, x.dia > 0, x.htn > 1, x.pmi == "yes", x.pulse > 90], axis=0) > 1, 0.4, -0.25
        )
    ),
    "Corner in three markers": Design(
        lambda x: np.where((x.x0 > -0.5) & (x.x2 > -0.5) & (x.x4 < 0.5), 0.7, -0.35), 800
    ),
    "Ball in three markers": Design(lambda x: np.where(x.x0**2 + x.x2**2 + x.x4**2 < 2.4, 0.4, -0.4), 800),
    "Larger of two correlated markers": Design(lambda x: 0.4 * np.sign(x.x0 - x.x1), 800),
}
"""None of these is a sum of the learner's terms, and none had a part in choosing its constants."""

GROUPS = {"standard": STANDARD, "clinical": CLINICAL, "risk": BY_RISK, "unforeseen": UNFORESEEN}
DESIGNS = {name: design for group in GROUPS.values() for name, design in group.items()}


def draw(name: str, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, pd.DataFrame]:
    """A trial's markers, arms (0 or 1) and outcomes, and new patients to judge its rule on."""
    design, rng = DESIGNS[name], np.random.default_rng([zlib.crc32(name.encode()), seed])
    x = design.markers(rng, design.patients)
    arm = (rng.random(len(x)) < design.treated).astype(int)
    mean = design.mean(x, arm)
    outcome = (rng.random(len(x)) < mean).astype(int) if design.binary else mean + design.noise(rng, len(x))
    return x, arm, outcome, design.markers(rng, NEW_PATIENTS)
