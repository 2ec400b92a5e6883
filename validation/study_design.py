"""How often the intervals of `mlhet effect` and `mlhet compare` hold the truth, with weights, censoring,
clusters, fixed groups and several classes.

Run `python -m validation.study_design [STUDY ...] [--replicates N]`. Each study prints a Markdown table.
The truth is what the same measures give on a million subjects who were all sampled and all followed.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

import mlhet
from mlhet.core.effects.compare.differences import overlapping
from validation.effects import Trial, holds, main

HORIZON, THRESHOLD, EVERYONE = 1.0, 0.2, 1_000_000
MEASURES = (
    *("auc", "concordance", "average_precision", "partial_auc", "d_ml1", "mean_difference"),
    *("sensitivity", "specificity", "balanced_accuracy", "accuracy", "ppv", "npv"),
)
GAPS = ("auc", "concordance", "sensitivity", "specificity", "ppv", "npv")


@dataclass(frozen=True)
class Population:
    """Exponential times, a good and a poorer model's risks, and two groups that differ in risk and in AUC."""

    slope: float
    """Of the log hazard on the marker."""
    competing: bool = False
    shared: float = 0.0
    """The share of the marker's and of the frailty's variance that a cluster has in common."""

    def draw(self, random: np.random.Generator, n: int, clusters: int | None = None) -> dict[str, np.ndarray]:
        cluster = np.arange(n) if clusters is None else random.integers(0, clusters, n)
        common, own = random.normal(size=(2, clusters or n))[:, cluster], random.normal(size=(2, n))
        marker, frailty = math.sqrt(self.shared) * common + math.sqrt(1 - self.shared) * own
        group = random.integers(0, 2, n)
        marker += 0.3 * group
        time = random.exponential(size=n) / (0.13 * np.exp(self.slope * marker + 0.5 * frailty))
        other = random.exponential(4, n) if self.competing else np.full(n, np.inf)
        seen = marker + 0.5 * group * random.normal(size=n)
        a, b = (
            -np.expm1(-0.15 * np.exp(self.slope * x))
            for x in (seen, 0.8 * seen + 0.6 * random.normal(size=n))
        )
        status = np.where(time < other, 1, 2)
        return {
            "a": a,
            "b": b,
            "group": group,
            "cluster": cluster,
            "time": np.minimum(time, other),
            "status": status,
        }


def is_case(rows: dict[str, np.ndarray]) -> np.ndarray:
    return (rows["status"] == 1) & (rows["time"] <= HORIZON)


def estimates(rows: dict[str, np.ndarray], is_timed: bool, **study) -> dict:
    labels = rows["status"] if is_timed else is_case(rows)
    if is_timed:
        study |= {"time": rows["time"], "horizon": HORIZON, "positive": 1}
        study |= {"competing": 2} if (labels == 2).any() else {}
    study["threshold"] = THRESHOLD
    both = mlhet.compare_paired(labels, {"a": rows["a"], "b": rows["b"]}, partial=(0.8, 1), **study)
    grouped = mlhet.effect_sizes(
        labels, rows["a"] * 2, by=rows["group"], reference=0, **study | {"threshold": 2 * THRESHOLD}
    )
    row, pair = both.sizes.overall[0], both.pairs[0]
    x, y, low, high = row.curves.roc
    found = {key: getattr(row, key) for key in MEASURES}
    found["ROC band at specificity 0.8"] = mlhet.Estimate(
        *(np.interp(0.2, x, each) for each in (y, low, high))
    )
    recall, *precision = row.curves.precision(None)
    found["precision band at sensitivity 0.6"] = mlhet.Estimate(
        *(each[recall.searchsorted(0.6)] for each in precision)
    )
    found["unpaired difference in auc"] = overlapping(*grouped.results).auc_difference
    found["paired difference in auc"] = pair.auc_difference
    found["paired difference in Brier score"] = pair.brier.difference
    found["paired difference in concordance"] = pair.concordance and pair.concordance.difference
    found |= {f"gap in {gap.measure}": gap.difference for gap in grouped.differences if gap.measure in GAPS}
    return {key: each for key, each in found.items() if each is not None}


@cache
def truth_in(population: Population) -> dict[str, float]:
    everyone = population.draw(np.random.default_rng(2**32), EVERYONE)
    return {key: each.value for key, each in estimates(everyone, is_timed=True).items()}


WEIGHTS = {
    "none": lambda rows, random: np.ones(len(rows["a"])),
    "at random": lambda rows, random: random.uniform(1, 20, len(rows["a"])),
    "two strata": lambda rows, random: np.where(random.random(len(rows["a"])) < 0.2, 1, 20),
    "by outcome": lambda rows, random: np.where(is_case(rows), 1, 20),
    "by score": lambda rows, random: np.clip(1 / (2 * rows["a"]), 1, 20),
}
"""Each subject is sampled with a chance of 1 over this."""


def setting(
    population: Population,
    events: int,
    weights: str = "none",
    censored: float = 0,
    clusters: int | None = None,
) -> Trial:
    """`events` are expected in the sample's smaller class. A share `censored` is lost before the horizon."""
    random = np.random.default_rng(0)
    pilot = population.draw(random, 100_000)
    followed = np.minimum(pilot["time"], HORIZON)
    rate = brentq(lambda rate: np.mean(-np.expm1(-rate * followed)) - censored, 0, 20) if censored else 0
    chance = np.exp(-rate * followed) / WEIGHTS[weights](pilot, random)
    seen = min(np.mean(chance * is_case(pilot)), np.mean(chance * ~is_case(pilot)))
    truth = truth_in(Population(population.slope, population.competing))

    def trial(random: np.random.Generator) -> dict[str, bool]:
        rows = population.draw(random, round(events / seen), clusters)
        rows["weight"] = WEIGHTS[weights](rows, random)
        sampled = random.random(len(rows["a"])) < 1 / rows["weight"]
        rows = {key: values[sampled] for key, values in rows.items()}
        if censored:
            left = random.exponential(1 / rate, len(rows["a"]))
            rows["status"], rows["time"] = (
                rows["status"] * (rows["time"] <= left),
                np.minimum(rows["time"], left),
            )
        ids = rows["cluster"] if clusters else None
        found = estimates(rows, censored > 0, sample_weight=rows["weight"], id=ids)
        return {key: holds(each, truth[key]) for key, each in found.items()}

    return trial


SLOPES = (0.6, 1.5)


def plain() -> Iterator[Trial]:
    return (setting(Population(slope), 50) for slope in SLOPES)


def weighted() -> Iterator[Trial]:
    return (setting(Population(slope), 50, kind) for slope, kind in product(SLOPES, list(WEIGHTS)[1:]))


def censored() -> Iterator[Trial]:
    for slope, competing in zip(SLOPES, (False, True), strict=True):
        yield from (setting(Population(slope, competing), 50, censored=share) for share in (0.2, 0.6))


def clustered() -> Iterator[Trial]:
    """With 30 clusters; also with weights and censoring at once."""
    for slope in SLOPES:
        yield setting(Population(slope, shared=0.2), 50, clusters=30)
        yield setting(Population(slope, True, shared=0.2), 100, "at random", 0.4, clusters=30)


def classes() -> Iterator[Trial]:
    """Three classes, of which the rarest has 50 subjects."""

    def draw(random: np.random.Generator, n: int, apart: float) -> tuple[np.ndarray, np.ndarray]:
        labels = random.choice(3, n, p=[0.6, 0.25, 0.15])
        return labels, softmax(random.normal(size=(n, 3)) + apart * np.eye(3)[labels], axis=1)

    def of_classes(apart: float, heaviest: float) -> Trial:
        truth = mlhet.effect_sizes(*draw(np.random.default_rng(2**32), EVERYONE, apart)).macro_auc.value

        def trial(random: np.random.Generator) -> dict[str, bool]:
            weights = random.uniform(1, heaviest, 333)
            found = mlhet.effect_sizes(*draw(random, 333, apart), sample_weight=weights)
            return {"macro_auc": holds(found.macro_auc, truth)}

        return trial

    return (of_classes(*chosen) for chosen in product((0.6, 2.5), (1, 20)))


if __name__ == "__main__":
    main({study.__name__: study for study in (plain, weighted, censored, clustered, classes)}, __doc__)
