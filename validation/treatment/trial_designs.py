"""Simulated trials with censored outcomes or several arms, in which each patient's true means are known."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from validation.treatment.designs import (
    Formula,
    clinical_markers,
    clinical_prognosis,
    standard_markers,
    standard_prognosis,
)

HORIZON = 3.0
_TIMES = (np.arange(120) + 0.5) * HORIZON / 120
_WEIBULL_SHAPE, _MEDIAN_TIME = 1.3, 2.2


@dataclass(frozen=True)
class ArmsDesign:
    """Arm 0 adds nothing to the prognosis, and each other arm adds its effect. The noise is normal."""

    effects: Sequence[Formula]
    patients: int = 600
    markers: Callable[[np.random.Generator, int], pd.DataFrame] = standard_markers
    prognosis: Formula = standard_prognosis
    shares: Sequence[float] | None = None
    binary: bool = False
    noise: Formula = lambda x: 1.0
    """Its SD."""

    @property
    def options(self) -> dict[str, Any]:
        return {"missing": "impute", "good": 1 if self.binary else None}

    def linear(self, x: pd.DataFrame) -> np.ndarray:
        effects = [np.broadcast_to(effect(x), len(x)) for effect in (lambda x: 0.0, *self.effects)]
        return np.asarray(self.prognosis(x))[:, None] + np.column_stack(effects)

    def means(self, x: pd.DataFrame) -> np.ndarray:
        """Patients by arms."""
        return expit(self.linear(x)) if self.binary else self.linear(x)

    def outcomes(self, x: pd.DataFrame, arm: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        mean = self.means(x)[np.arange(len(x)), arm]
        if self.binary:
            return {"outcome": (rng.random(len(x)) < mean).astype(int)}
        return {"outcome": rng.normal(mean, self.noise(x))}

    def draw(self, rng: np.random.Generator, patients: int | None = None) -> pd.DataFrame:
        x = self.markers(rng, patients or self.patients)
        arm = rng.choice(len(self.effects) + 1, len(x), p=self.shares)
        return x.assign(arm=arm, **self.outcomes(x, arm, rng))

    def loss(self, x: pd.DataFrame, arm: np.ndarray) -> float:
        """Regret over the attainable gain: 0 is the best rule, and 1 the best arm for everyone."""
        means = self.means(x)
        best, alike = means.max(axis=1).mean(), means.mean(axis=0)
        gain = best - alike.max()
        return float((best - means[np.arange(len(x)), arm].mean()) / (gain if gain > 1e-9 else np.ptp(alike)))


@dataclass(frozen=True)
class CensoredDesign(ArmsDesign):
    """The prognosis and the effect lengthen a Weibull time, or a log-normal one, whose hazards cross."""

    leaving: Callable[[pd.DataFrame, np.ndarray], object] = lambda x, arm: 0.2
    """The rate at which patients leave follow-up."""
    scale: str = "mean"
    log_normal: bool = False

    @property
    def options(self) -> dict[str, Any]:
        return {"missing": "impute", "event": "event", "horizon": HORIZON, "scale": self.scale}

    def _lasting(self, linear: np.ndarray, time: float) -> np.ndarray:
        if self.log_normal:
            return ndtr(linear - np.log(time / _MEDIAN_TIME))
        return 0.5 ** (np.exp(-linear) * (time / _MEDIAN_TIME) ** _WEIBULL_SHAPE)

    def means(self, x: pd.DataFrame) -> np.ndarray:
        linear = self.linear(x)
        if self.scale == "survival":
            return self._lasting(linear, HORIZON)
        return sum(self._lasting(linear, time) for time in _TIMES) * HORIZON / len(_TIMES)

    def outcomes(self, x: pd.DataFrame, arm: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        linear = self.linear(x)[np.arange(len(x)), arm]
        if self.log_normal:
            time = _MEDIAN_TIME * np.exp(rng.normal(linear))
        else:
            time = _MEDIAN_TIME * (rng.exponential(np.exp(linear)) / np.log(2)) ** (1 / _WEIBULL_SHAPE)
        leaves = np.minimum(rng.exponential(size=len(x)) / np.asarray(self.leaving(x, arm)), 2 * HORIZON)
        return {"outcome": np.minimum(time, leaves).round(3), "event": (time <= leaves).astype(int)}


def centred_clinical_prognosis(x: pd.DataFrame) -> pd.Series:
    return clinical_prognosis(x) + 0.8


def sick_leave_one_arm(x: pd.DataFrame, arm: np.ndarray) -> np.ndarray:
    """Censoring that depends on a prognostic marker and the arm, which biases Kaplan-Meier curves."""
    return 0.25 * np.exp(-0.7 * x.x3 * arm)


_CLINICAL: dict[str, Any] = {"markers": clinical_markers, "prognosis": centred_clinical_prognosis}

CENSORED = {
    "Censored: two lines": CensoredDesign([lambda x: 0.5 * x.x0 - 0.5 * x.x2 + 0.1]),
    "Censored: step; the sick leave one arm": CensoredDesign(
        [lambda x: np.where(x.x0 > 0.5, 0.9, -0.45)], leaving=sick_leave_one_arm
    ),
    "Censored: U; survival at the horizon": CensoredDesign([lambda x: 0.6 * (x.x0**2 - 1)], scale="survival"),
    "Censored: corner; log-normal times": CensoredDesign(
        [lambda x: np.where((x.x0 > -0.3) & (x.x2 < 0.5), 0.7, -0.4)], 800, log_normal=True
    ),
    "Censored: two subtypes; half leave": CensoredDesign(
        [lambda x: np.where(x.subtype.isin(["B", "D"]), 0.9, -0.5)], leaving=lambda x, arm: 0.4, **_CLINICAL
    ),
    "Censored: skewed value; arms 2:1": CensoredDesign(
        [lambda x: 2.4 * x.crp / (x.crp + 6) - 1], 500, shares=(1 / 3, 2 / 3), **_CLINICAL
    ),
}

SEVERAL_ARMS = {
    "3 arms: a line each": ArmsDesign([lambda x: 0.5 * x.x0, lambda x: 0.5 * x.x2]),
    "3 arms: doses along one marker": ArmsDesign(
        [lambda x: 0.35 * x.x0 + 0.2, lambda x: 0.7 * x.x0], shares=(0.5, 0.25, 0.25)
    ),
    "3 arms: a step and a U": ArmsDesign(
        [lambda x: np.where(x.x0 > 0.5, 0.8, -0.4), lambda x: 0.45 * (x.x4**2 - 1)]
    ),
    "4 arms: factorial": ArmsDesign(
        [
            lambda x: 0.5 * x.x0,
            lambda x: np.where(x.x8, 0.7, -0.4),
            lambda x: 0.5 * x.x0 + np.where(x.x8, 0.7, -0.4),
        ],
        800,
    ),
    "4 arms: one by subtype, one by age, one useless": ArmsDesign(
        [
            lambda x: np.where(x.subtype.isin(["B", "D"]), 0.8, -0.3),
            lambda x: np.where(x.age > 68, -0.7, 0.3),
            lambda x: -0.3,
        ],
        800,
        **_CLINICAL,
    ),
    "5 arms: two matter; binary outcome": ArmsDesign(
        [lambda x: 1.2 * x.x0, lambda x: np.where(x.x2 > 0, 1.0, -1.0), lambda x: 0.0, lambda x: -0.3],
        1200,
        binary=True,
    ),
}


def generator(name: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), seed])


def markers_of(trial: pd.DataFrame) -> list[str]:
    return [name for name in trial.columns if name not in ("arm", "outcome", "event")]
