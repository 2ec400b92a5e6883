"""Simulated studies that are not one simple randomisation: confounded, stratified, clustered, and so on.

Each has two arms, 0 and 1. `effect` is what arm 1 adds, so the same study can be drawn with and without one.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from validation.treatment.designs import Formula, standard_markers, standard_prognosis

HORIZON = 3.0
POPULATION = 40_000
MARKERS = ["x0", "x1", "x2", "x3", "x4", "x9"]


def no_effect(x: pd.DataFrame) -> float:
    return 0.0


def changes_with_x0(x: pd.DataFrame) -> np.ndarray:
    return 0.1 + 0.6 * x.x0.to_numpy().clip(-3, 3)


@cache
def _actg175() -> pd.DataFrame:
    table = pd.read_csv(Path(os.environ["MLHET_REFERENCE_DATA"], "trials", "actg175.csv"))
    table = table[["age", "wtkg", "karnof", "cd40", "cd80", "preanti"]].set_axis(MARKERS, axis=1)
    return (table - table.mean()) / table.std()


def real_markers(rng: np.random.Generator, n: int) -> pd.DataFrame:
    """Patients of ACTG175, with its skewed, tied and lumpy baseline values."""
    return _actg175().iloc[rng.integers(len(_actg175()), size=n)].reset_index(drop=True)


@dataclass(frozen=True, kw_only=True)
class Randomised:
    patients: int = 600
    markers: Callable[[np.random.Generator, int], pd.DataFrame] = standard_markers
    prognosis: Formula = standard_prognosis

    @property
    def options(self) -> dict[str, Any]:
        return {}

    def people(self, rng: np.random.Generator, n: int) -> pd.DataFrame:
        return self.markers(rng, n)[MARKERS]

    def population(self, rng: np.random.Generator) -> pd.DataFrame:
        return self.people(rng, POPULATION)

    def means(self, x: pd.DataFrame, effect: Formula) -> np.ndarray:
        """Patients by arms."""
        return np.asarray(self.prognosis(x))[:, None] + np.outer(np.broadcast_to(effect(x), len(x)), [0, 1])

    def arms(self, x: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        return rng.integers(2, size=len(x))

    def outcomes(self, x: pd.DataFrame, effect: Formula, rng: np.random.Generator) -> dict[str, Any]:
        return {"outcome": rng.normal(self.means(x, effect)[np.arange(len(x)), x.arm])}

    def draw(self, rng: np.random.Generator, effect: Formula) -> pd.DataFrame:
        x = self.people(rng, self.patients)
        x = x.assign(arm=self.arms(x, rng))
        return x.assign(**self.outcomes(x, effect, rng))


@dataclass(frozen=True, kw_only=True)
class Confounded(Randomised):
    log_odds: Formula
    """Of arm 1."""

    @property
    def options(self) -> dict[str, Any]:
        return {"observational": True}

    def arms(self, x: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        return (rng.random(len(x)) < expit(np.asarray(self.log_odds(x)))).astype(int)


@dataclass(frozen=True, kw_only=True)
class Stratified(Randomised):
    """From the first site to the last, arm 1's share rises from 20% to 80%, and so do x0 and the outlook."""

    sites: int

    def people(self, rng: np.random.Generator, n: int) -> pd.DataFrame:
        x = super().people(rng, n).assign(site=rng.integers(self.sites, size=n))
        return x.assign(x0=x.x0 + 0.5 * self._place(x))

    def _place(self, x: pd.DataFrame) -> np.ndarray:
        return 2 * x.site.to_numpy() / (self.sites - 1) - 1

    def means(self, x: pd.DataFrame, effect: Formula) -> np.ndarray:
        return super().means(x, effect) + self._place(x)[:, None]

    def arms(self, x: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        return (rng.random(len(x)) < 0.5 + 0.3 * self._place(x)).astype(int)


@dataclass(frozen=True, kw_only=True)
class Clustered(Randomised):
    """Clusters differ in size (CV 0.5) and hold a fifth of the noise. x1 and x2 describe the cluster."""

    clusters: int
    treated: float = 0.5

    @property
    def options(self) -> dict[str, Any]:
        return {"cluster": "ward"}

    def population(self, rng: np.random.Generator) -> pd.DataFrame:
        return super().people(rng, POPULATION)

    def people(self, rng: np.random.Generator, n: int) -> pd.DataFrame:
        sizes = rng.gamma(4, size=self.clusters)
        ward = np.repeat(
            np.arange(self.clusters), 2 + rng.multinomial(n - 2 * len(sizes), sizes / sizes.sum())
        )
        x1, x2 = rng.normal(size=(2, self.clusters))
        return super().people(rng, n).assign(ward=ward, x1=x1[ward], x2=x2[ward])

    def arms(self, x: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
        return (rng.permutation(self.clusters) < self.treated * self.clusters).astype(int)[x.ward]

    def outcomes(self, x: pd.DataFrame, effect: Formula, rng: np.random.Generator) -> dict[str, Any]:
        return {
            "outcome": super().outcomes(x, effect, rng)["outcome"] + rng.normal(0, 0.5, self.clusters)[x.ward]
        }


@dataclass(frozen=True, kw_only=True)
class Competing(Randomised):
    """Recovery or death, whichever comes first. The sick leave arm 1 early. Arm 1 acts on recovery."""

    scale: str

    @property
    def options(self) -> dict[str, Any]:
        timing = {"horizon": HORIZON, "scale": self.scale, "lower_is_better": True}
        return {"event": "status=recovered", "competing": "dead", **timing}

    def _rates(self, x: pd.DataFrame, effect: Formula) -> tuple[np.ndarray, np.ndarray]:
        return 0.2 * np.exp(super().means(x, effect)), 0.2 * np.exp(0.4 * x.x2 - 0.5 * x.x3).to_numpy()[
            :, None
        ]

    def means(self, x: pd.DataFrame, effect: Formula) -> np.ndarray:
        recovery, death = self._rates(x, effect)
        ended = -np.expm1(-(either := recovery + death) * HORIZON)
        return recovery / either * (ended if self.scale == "survival" else HORIZON - ended / either)

    def outcomes(self, x: pd.DataFrame, effect: Formula, rng: np.random.Generator) -> dict[str, Any]:
        recovery, death = self._rates(x, effect)
        rates = [recovery[np.arange(len(x)), x.arm], death[:, 0], 0.15 * np.exp(-0.6 * x.x3 * x.arm)]
        times = rng.exponential(1 / np.array(rates))
        return {
            "outcome": times.min(axis=0).round(3),
            "status": np.array(["recovered", "dead", "lost"])[times.argmin(axis=0)],
        }


@dataclass(frozen=True, kw_only=True)
class Lossy(Randomised):
    """Arm 0 loses 36% of its outcomes, mostly of the sick. Arm 1 loses 15%, mostly of the well."""

    @property
    def options(self) -> dict[str, Any]:
        return {"missing": "impute"}

    def outcomes(self, x: pd.DataFrame, effect: Formula, rng: np.random.Generator) -> dict[str, Any]:
        lost = rng.random(len(x)) < expit(np.where(x.arm, -1.8 + 0.5 * x.x3, -0.7 - 0.8 * x.x3 - 0.6 * x.x0))
        return {"outcome": np.where(lost, np.nan, super().outcomes(x, effect, rng)["outcome"])}


def _curved(x: pd.DataFrame) -> pd.Series:
    return 0.4 * x.x3**2 + 0.6 * np.maximum(x.x0, 0) + 0.3 * x.x9


STUDIES = {
    "Confounded, straight": Confounded(log_odds=lambda x: 1.0 * x.x3 + 0.6 * x.x0),
    "Confounded, curved": Confounded(log_odds=lambda x: 1.5 * _curved(x) - 1.5, prognosis=_curved),
    "Confounded, poor overlap": Confounded(
        log_odds=lambda x: 2.0 * x.x3, prognosis=lambda x: np.exp(0.7 * x.x3.clip(-3, 3))
    ),
    "Confounded, ACTG175's markers": Confounded(
        log_odds=lambda x: 0.7 * x.x3 + 0.9 * x.x4.abs() - 0.5 * (x.x9 > 0) - 0.4,
        prognosis=lambda x: standard_prognosis(x) - 0.3 * x.x9,
        markers=real_markers,
    ),
    "6 sites, 20% to 80% treated": Stratified(sites=6),
    "60 sites of 10, 20% to 80% treated": Stratified(sites=60),
    "12 clusters": Clustered(clusters=12),
    "24 clusters, arms 2:1": Clustered(clusters=24, treated=1 / 3),
    "60 clusters": Clustered(clusters=60, patients=900),
    "Competing event, incidence": Competing(scale="survival"),
    "Competing event, time": Competing(scale="mean"),
    "Outcomes lost by arm and marker": Lossy(),
}
