"""How often the 95% intervals of `mlhet effect` and `mlhet compare` hold the truth.

Run `python -m validation.effects [STUDY ...] [--replicates N]`. Each study prints a Markdown table.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import product

import numpy as np
from scipy import integrate, stats
from scipy.special import expit, logit, ndtri, stdtrit

import mlhet
from mlhet.core.effects.measures.auc import auc_of_classes
from mlhet.core.effects.measures.pooling import pool_aucs
from mlhet.core.effects.measures.separation import separation
from mlhet.core.effects.ordered.auc import auc_of_sorted
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.result import Estimate
from mlhet.core.stats.scales import d_of_auc

AUCS = (0.6, 0.7, 0.8, 0.9)
SIZES = ((15, 15), (15, 60), (60, 15), (30, 30), (20, 200), (100, 100))
SD_RATIOS = (0.5, 1, 2)
PREVALENCE = 0.1

Trial = Callable[[np.random.Generator], Mapping[str, float]]
"""Draws one sample, and says for each interval whether it held the truth, or what share of new groups."""


def holds(estimate: Estimate, truth: float | np.ndarray) -> bool | np.ndarray:
    return (estimate.low <= truth) & (truth <= estimate.high)


def labels(m: int, n: int) -> np.ndarray:
    return np.repeat([1, 0], [m, n])


def binormal(auc: float, ratio: float = 1) -> tuple:
    return stats.norm(d_of_auc(auc) * math.sqrt((1 + ratio**2) / 2), ratio), stats.norm()


def true_d(positive, negative, m: int, n: int) -> float:
    pooled = ((m - 1) * positive.var() + (n - 1) * negative.var()) / (m + n - 2)
    return (positive.mean() - negative.mean()) / math.sqrt(pooled)


def truths(auc: float, positive, negative, m: int, n: int, threshold: float) -> dict[str, float]:
    sensitivity, specificity = positive.sf(threshold), negative.cdf(threshold)
    found, cleared = PREVALENCE * sensitivity, (1 - PREVALENCE) * specificity
    return {
        "auc": auc,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "accuracy": (m * sensitivity + n * specificity) / (m + n),
        "d_ml1": true_d(positive, negative, m, n),
        "ppv": found / (found + 1 - PREVALENCE - cleared),
        "npv": cleared / (cleared + PREVALENCE - found),
        "partial_auc": integrate.quad(lambda s: positive.sf(negative.ppf(s)), 0.8, 1)[0],
    }


def one_sample(auc: float, ratio: float, m: int, n: int, **options) -> Trial:
    positive, negative = binormal(auc, ratio)
    shift = positive.mean()
    true = truths(auc, positive, negative, m, n, shift / 2)
    on_curve = positive.sf(negative.isf(0.2))

    def trial(random: np.random.Generator) -> dict[str, bool]:
        scores = np.r_[random.normal(shift, ratio, m), random.normal(size=n)]
        row = mlhet.effect_sizes(
            labels(m, n), scores, threshold=shift / 2, prevalence=PREVALENCE, partial=(0.8, 1), **options
        ).overall[0]
        if options:
            return {f"{key}, bootstrap": holds(getattr(row, key), true[key]) for key in ("auc", "d_ml1")}
        x, _, low, high = row.curves.roc
        return {
            **{key: holds(getattr(row, key), truth) for key, truth in true.items() if key != "d_ml1"},
            "ROC band at specificity 0.8": np.interp(0.2 + 1e-9, x, low)
            <= on_curve
            <= np.interp(0.2 + 1e-9, x, high),
            "auc, --ci delong": holds(auc_of_sorted(row.curves.scores, symmetric=True), auc),
        }

    return trial


def normal() -> Iterator[Trial]:
    return (one_sample(auc, ratio, *size) for auc, ratio, size in product(AUCS, SD_RATIOS, SIZES))


def means() -> Iterator[Trial]:
    """The settings of `normal` for the measures that rest on the class means."""

    def setting(auc: float, ratio: float, m: int, n: int) -> Trial:
        positive, negative = binormal(auc, ratio)
        shift, d = positive.mean(), true_d(positive, negative, m, n)
        true = {"d_ml1": d, "hedges_g": d, "common_language": auc, "mean_difference": shift}

        def trial(random: np.random.Generator) -> dict[str, bool]:
            scores = SortedScores(np.sort(random.normal(shift, ratio, m)), np.sort(random.normal(size=n)))
            found = separation(scores, "weighted")
            return {key: holds(getattr(found, key), truth) for key, truth in true.items()}

        return trial

    return (setting(auc, ratio, *size) for auc, ratio, size in product(AUCS, SD_RATIOS, SIZES))


def bootstrap() -> Iterator[Trial]:
    settings = product((0.6, 0.9), (1, 2), ((15, 15), (15, 60), (100, 100)))
    return (one_sample(auc, ratio, *size, ci="bootstrap", resamples=999) for auc, ratio, size in settings)


SHAPES = {
    "t with 5 df": lambda auc: (stats.t(5, 1.15 * d_of_auc(auc)), stats.t(5)),
    "U-shaped probabilities": lambda auc: (
        stats.beta(1 + d_of_auc(auc), 0.6),
        stats.beta(0.6, 1 + d_of_auc(auc)),
    ),
    "exponential": lambda auc: (stats.expon(scale=auc / (1 - auc)), stats.expon()),
    "log-normal, σ = 1": lambda auc: (stats.lognorm(1, scale=math.exp(d_of_auc(auc))), stats.lognorm(1)),
    "shifted log-normal, σ = 1": lambda auc: (stats.lognorm(1, d_of_auc(auc)), stats.lognorm(1)),
    "log-normal, σ = 1.5": lambda auc: (
        stats.lognorm(1.5, scale=math.exp(1.5 * d_of_auc(auc))),
        stats.lognorm(1.5),
    ),
}


def cohens_d(name: str, draw: Callable[[np.random.Generator], np.ndarray], truth: float, m: int) -> Trial:
    """`draw` gives the scores, the `m` positives first."""

    def trial(random: np.random.Generator) -> dict[str, bool]:
        scores = draw(random)
        d = separation(SortedScores(np.sort(scores[:m]), np.sort(scores[m:])), "weighted").d_ml1
        plain = abs(d.value - truth) <= stdtrit(len(scores) - 2, 0.975) * d.se
        return {f"d_ml1, {name}": holds(d, truth), f"plain jackknife, {name}": plain}

    return trial


D_SIZES = ((15, 15), (15, 60), (60, 15), (50, 50), (200, 200), (1000, 1000))


def skewed() -> Iterator[Trial]:
    def setting(shape: str, auc: float, m: int, n: int) -> Trial:
        positive, negative = SHAPES[shape](auc)

        def draw(random: np.random.Generator) -> np.ndarray:
            return np.r_[positive.rvs(m, random_state=random), negative.rvs(n, random_state=random)]

        return cohens_d(shape, draw, true_d(positive, negative, m, n), m)

    return (setting(shape, auc, *size) for shape, auc, size in product(SHAPES, (0.6, 0.75, 0.9), D_SIZES))


def saturated() -> Iterator[Trial]:
    """A neural network's outputs. Each shape is the quantile function of the distance from the true label."""
    shapes = [
        *(
            ("wide log odds", lambda u, at=at, sd=sd: expit(sd * ndtri(u) - at))
            for at, sd in ((4, 2), (7, 2.5), (8, 5), (14, 5))
        ),
        *(
            ("rare mistakes", lambda u, rate=rate: np.interp(u, [0, 1 - rate, 1], [0, 0.004, 1]))
            for rate in (0.003, 0.03, 0.1)
        ),
    ]

    def setting(name: str, distance: Callable, m: int, n: int) -> Trial:
        everyone = distance((np.arange(1_000_000) + 0.5) / 1_000_000)
        truth = (1 - 2 * everyone.mean()) / everyone.std()
        return cohens_d(name, lambda random: abs(labels(m, n) - distance(random.random(m + n))), truth, m)

    return (setting(*shape, *size) for shape, size in product(shapes, ((40, 6), *D_SIZES)))


def subjects() -> Iterator[Trial]:
    """One to five rows a subject; the class belongs to the subject, or to the row."""

    def setting(auc: float, per_class: int, correlation: float, mixed: bool) -> Trial:
        d = d_of_auc(auc)
        true = truths(auc, *binormal(auc), 2, 2, d / 2)

        def trial(random: np.random.Generator) -> dict[str, bool]:
            ids = np.repeat(np.arange(2 * per_class), random.integers(1, 6, 2 * per_class))
            y = random.integers(0, 2, len(ids)) if mixed else ids % 2
            shared, own = random.normal(size=(2, 2 * per_class))[:, ids], random.normal(size=(2, len(ids)))
            first, second = d * y + math.sqrt(correlation) * shared + math.sqrt(1 - correlation) * own
            result = mlhet.compare_paired(y, {"a": first, "b": second}, id=ids, threshold=d / 2)
            keys = ("auc", "sensitivity", "balanced_accuracy", "accuracy", "d_ml1")
            return {
                **{f"{key}, --id": holds(getattr(result.sizes.overall[0], key), true[key]) for key in keys},
                "paired difference, --id": holds(result.pairs[0].auc_difference, 0),
                "auc, without --id": holds(mlhet.auc(y, first), auc),
            }

        return trial

    return (setting(*chosen) for chosen in product((0.6, 0.9), (15, 50), (0.2, 0.8), (False, True)))


def comparisons() -> Iterator[Trial]:
    def setting(first: float, second: float, m: int, n: int) -> Trial:
        y, d = labels(m, n), (d_of_auc(first), d_of_auc(second))

        def trial(random: np.random.Generator) -> dict[str, bool]:
            one, other = random.normal(size=(2, m + n))
            together = mlhet.compare_paired(y, {"a": one + d[0] * y, "b": 0.6 * one + 0.8 * other + d[1] * y})
            apart = mlhet.compare_unpaired(y, one + d[0] * y, y, other + d[1] * y)
            held = {
                "paired difference": holds(together.pairs[0].auc_difference, first - second),
                "unpaired difference": holds(apart.pairs[0].auc_difference, first - second),
            }
            return (
                held if math.isnan(apart.f.low) else {**held, "f, where defined": holds(apart.f, d[1] / d[0])}
            )

        return trial

    pairs = ((0.7, 0.7), (0.9, 0.9), (0.9, 0.6), (0.8, 0.7))
    return (
        setting(*aucs, *size) for aucs, size in product(pairs, ((15, 15), (15, 60), (30, 30), (100, 100)))
    )


def pooling() -> Iterator[Trial]:
    def setting(auc: float, groups: int, per_class: int, tau: float) -> Trial:
        def trial(random: np.random.Generator) -> dict[str, float]:
            aucs, new = np.split(expit(random.normal(logit(auc), tau, groups + 200)), [groups])
            noise = random.normal(size=(groups, 2, per_class))
            found = (
                auc_of_classes(one + d_of_auc(true), other)
                for true, (one, other) in zip(aucs, noise, strict=True)
            )
            pooled = pool_aucs((each, per_class, per_class) for each in found)
            where = f"{per_class} a class" + f", AUC {auc}" * (auc > 0.9)
            return {
                f"pooled AUC, {where}": holds(pooled.mean, auc),
                f"prediction, {where}": holds(pooled.prediction, new).mean(),
                f"Higgins' prediction, {where}": holds(pooled.prediction_higgins, new).mean(),
            }

        return trial

    return (setting(*chosen) for chosen in product((0.7, 0.85, 0.95), (5, 15), (15, 60), (0, 0.4)))


STUDIES = {
    study.__name__: study
    for study in (normal, means, skewed, saturated, subjects, comparisons, pooling, bootstrap)
}


def coverage(trials: Iterator[Trial], replicates: int) -> dict[str, list[float]]:
    """For each interval, the share of samples in which it held the truth, at each setting."""
    shares = defaultdict(list)
    for index, trial in enumerate(trials):
        random = np.random.default_rng(index)
        outcomes = defaultdict(list)
        for _ in range(replicates):
            for name, held in trial(random).items():
                outcomes[name].append(held)
        for name, held in outcomes.items():
            shares[name].append(float(np.mean(held)))
    return shares


def main(studies: dict[str, Callable[[], Iterator[Trial]]], description: str) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(studies))
    parser.add_argument("--replicates", type=int, default=2000)
    arguments = parser.parse_args()
    for study in arguments.studies or studies:
        print(f"\n{study}, {arguments.replicates:,} samples a setting\n")
        print("| Interval | Settings | Lowest | Mean | Highest |\n|---|---|---|---|---|")
        for name, shares in coverage(studies[study](), arguments.replicates).items():
            figures = " | ".join(
                f"{100 * share:.1f}" for share in (min(shares), np.mean(shares), max(shares))
            )
            print(f"| {name} | {len(shares)} | {figures} |", flush=True)


if __name__ == "__main__":
    main(STUDIES, __doc__)
