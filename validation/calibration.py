"""How often the intervals of `mlhet calibration` hold the truth, and whether `mlhet power` keeps its word.

Run `python -m validation.calibration [STUDY ...] [--replicates N]`. Each study prints a Markdown table.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, logit, ndtri

import mlhet
from mlhet.core.effects.calibration.measures import Calibrated, calibrate
from mlhet.core.effects.calibration.pooling import SCALES, pool_groups
from mlhet.core.effects.columns import Identity
from mlhet.core.effects.compare.differences import Pair
from mlhet.core.effects.compare.pooled import pool_pairs
from mlhet.core.effects.ordered.ranks import sort_scores
from mlhet.core.stats.scales import d_of_auc
from validation.effects import Trial, holds, main

GRID = (np.arange(20_000) + 0.5) / 20_000
"""A quantile function at these points is a whole population."""

NAMELESS = Identity(
    name="", source="", label="", score="", positive="1", negative="0", signed=False, n_dropped=0
)

CASE_MIXES = {
    "even": lambda u: 1.5 * ndtri(u),
    "rare": lambda u: -3.8 + 1.3 * ndtri(u),
    "skewed": lambda u: -3 + 1.1 * stats.gamma.ppf(u, 1.5),
}
"""The model's log odds, by their quantile functions."""

TRUTHS = {
    "calibrated": lambda x: x,
    "overfitted": lambda x: 0.5 * (x - x.mean()) + x.mean(),
    "far too sure": lambda x: 0.3 * x,
    "too cautious": lambda x: 1.4 * x + 0.6,
    "bent": lambda x: x + 0.6 * np.sin(1.2 * x),
}
"""The true log odds, given the model's."""


def population_values(x: np.ndarray, risk: np.ndarray) -> dict[str, float]:
    """What each measure estimates, by SciPy's root finders."""
    p = expit(x)

    def score(line: np.ndarray) -> list[float]:
        residual = risk - expit(line[0] + line[1] * x)
        return [residual.mean(), (residual * x).mean()]

    brier = np.mean(risk * (1 - p) ** 2 + (1 - risk) * p**2)
    return {
        "observed_expected": risk.mean() / p.mean(),
        "intercept": optimize.brentq(lambda shift: score([shift, 1])[0], -9, 9),
        "slope": optimize.least_squares(score, [logit(risk.mean()), 0], method="lm").x[1],
        "brier": brier,
        "scaled_brier": 1 - brier / (risk.mean() * (1 - risk.mean())),
    }


def one_sample(mix: str, truth: str, events: int, rows_each: int = 1) -> Trial:
    """`events` is the expected size of the smaller class. Half of a subject's rows share its outcome."""
    x = CASE_MIXES[mix](GRID)
    risk = expit(TRUTHS[truth](x))
    true, n = population_values(x, risk), round(events / min(risk.mean(), 1 - risk.mean()))
    points = (np.arange(1, 10) * len(x)) // 10

    def trial(random: np.random.Generator) -> dict[str, bool]:
        ids = np.repeat(np.arange(n), random.integers(1, 2 * rows_each, n))
        who, luck = random.integers(0, len(x), n)[ids], random.random(n)[ids]
        luck = np.where(random.random(len(ids)) < 0.5, luck, random.random(len(ids)))
        y = luck < risk[who]
        row = calibrate(NAMELESS, sort_scores(expit(x[who]), y, ~y, ids if rows_each > 1 else None))
        curve = row.curve
        low, high = (np.interp(x[points], logit(curve.predicted), limit) for limit in (curve.low, curve.high))
        inside = (low <= risk[points]) & (risk[points] <= high)
        return {
            **{name: holds(getattr(row, name), value) for name, value in true.items()},
            **{f"curve at percentile {10 * (at + 1)}": held for at, held in enumerate(inside)},
        }

    return trial


def measures() -> Iterator[Trial]:
    return (one_sample(*chosen) for chosen in product(CASE_MIXES, TRUTHS, (50, 250)))


def subjects() -> Iterator[Trial]:
    return (one_sample(mix, truth, 50, 3) for mix, truth in product(CASE_MIXES, ("calibrated", "overfitted")))


SITE_KINDS = {
    "50 events a site": ((200,), 0),
    "unequal sites": ((100, 300), 0.7),
    "10 events a site": ((40,), 0),
}
"""The numbers of rows that a site may have, and the SD of the sites' mean log odds."""

STOCK = 4000
"""Sites are measured once, and each sample draws some of them. That leaves only the pooling to repeat."""


def stock_of_sites(kind: str, spread: float) -> list[tuple[Calibrated, dict[str, float]]]:
    """Each with its true measures. The intercepts have the SD `spread`, and the slopes half of it."""
    random, (rows, mixes) = np.random.default_rng(0), SITE_KINDS[kind]
    centred, sites = 1.3 * ndtri(GRID[50::100]), []
    for mean, intercept, slope in random.normal([-1.3, 0, 1], [mixes, spread, spread / 2], (STOCK // 4, 3)):
        x, risk = mean + centred, expit(mean + intercept + slope * centred)
        true = population_values(x, risk)
        for size in random.choice(rows, 4):
            who = random.integers(0, len(x), size)
            y = random.random(size) < risk[who]
            sites.append((calibrate(NAMELESS, sort_scores(expit(x[who]), y, ~y)), true))
    return sites


def pooling() -> Iterator[Trial]:
    """The truth is the mean over the population of sites, on the scale of the pooling."""

    def setting(kind: str, stock: list[tuple[Calibrated, dict[str, float]]], count: int) -> Trial:
        truths = {name: np.array([true[name] for _, true in stock]) for name in SCALES}
        centre = {name: back(np.mean([*map(there, truths[name])])) for name, (there, back) in SCALES.items()}

        def trial(random: np.random.Generator) -> dict[str, float]:
            pooled, held = pool_groups("", "", [stock[at][0] for at in random.integers(0, STOCK, count)]), {}
            for name in SCALES:
                measure, true = getattr(pooled, name), truths[name]
                held[f"pooled {name}, {kind}"] = holds(measure.mean, centre[name])
                held[f"new site's {name}"] = holds(measure.prediction, true).mean()
            return held

        return trial

    for kind, spread in product(SITE_KINDS, (0, 0.3)):
        stock = stock_of_sites(kind, spread)
        yield from (setting(kind, stock, count) for count in (5, 15, 40))


def differences() -> Iterator[Trial]:
    """A calibrated model against one with added noise, whose size may differ between sites of 50 events."""

    def compared(noise: float, rows: int, sites: int) -> tuple[Pair, ...]:
        random = np.random.default_rng(0 if sites == 1 else round(100 * noise))
        x = random.normal(-1.3, 1.3, rows * sites)
        scores = {"true": expit(x), "noisy": expit(x + noise * random.normal(size=len(x)))}
        site = np.arange(len(x)) // rows if sites > 1 else None
        return mlhet.compare_paired(random.random(len(x)) < expit(x), scores, by=site).pairs

    def setting(stock: list[tuple[Pair, Pair]], count: int) -> Trial:
        auc = np.mean([true.auc_difference.value for _, true in stock])
        brier = np.mean([true.brier.difference.value for _, true in stock])

        def trial(random: np.random.Generator) -> dict[str, bool]:
            (one, true), *sites = (stock[at] for at in random.integers(0, len(stock), count + 1))
            (pooled,) = pool_pairs(site for site, _ in sites)
            return {
                "Brier difference": holds(one.brier.difference, true.brier.difference.value),
                "pooled AUC difference": holds(pooled.auc.mean, auc),
                "pooled Brier difference": holds(pooled.brier.mean, brier),
                "new site's AUC difference": holds(pooled.auc.prediction, true.auc_difference.value),
                "new site's Brier difference": holds(pooled.brier.prediction, true.brier.difference.value),
            }

        return trial

    for noises in (0.8,), (0.3, 0.6, 0.9, 1.2, 1.5):
        stock = []
        for noise in noises:
            (true,) = compared(noise, 1_000_000, 1)
            stock += [(site, true) for site in compared(noise, 200, STOCK // len(noises))]
        yield from (setting(stock, count) for count in (3, 5, 15))


def widths() -> Iterator[Callable[[np.random.Generator], dict[str, float]]]:
    """The width of each interval in a study of the size that was advised for it, in per cent of the aim."""

    def setting(auc: float, prevalence: float) -> Callable[[np.random.Generator], dict[str, float]]:
        size = mlhet.sample_size(auc=auc, prevalence=prevalence)
        x = size.precision.log_odds_sd * ndtri(GRID)
        risks = expit(x + optimize.brentq(lambda mean: expit(mean + x).mean() - prevalence, -30, 30))

        def trial(random: np.random.Generator) -> dict[str, float]:
            def study(n: int) -> tuple[np.ndarray, np.ndarray]:
                p = random.choice(risks, n)
                return random.random(n) < p, p

            found = {
                "AUC": (mlhet.auc(*study(size.n_auc)), 0.1),
                "observed/expected": (
                    mlhet.calibration(*study(size.n_observed_expected)).overall[0].observed_expected,
                    0.2,
                ),
                "slope": (mlhet.calibration(*study(size.n_slope)).overall[0].slope, 0.3),
            }
            return {name: (each.high - each.low) / aim for name, (each, aim) in found.items()}

        return trial

    return (setting(*chosen) for chosen in product((0.7, 0.8, 0.9), (0.05, 0.2, 0.5)))


def power() -> Iterator[Trial]:
    """How often `compare` tells two models apart in a study of the size advised for 80%."""

    def setting(aucs: tuple[float, float], prevalence: float, correlation: float) -> Trial:
        n = mlhet.sample_size(
            auc=aucs[0], versus=aucs[1], prevalence=prevalence, correlation=correlation
        ).n_difference

        def trial(random: np.random.Generator) -> dict[str, bool]:
            y = random.random(n) < prevalence
            noise = random.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n)
            scores = noise + np.outer(y, [d_of_auc(auc) for auc in aucs])
            return {"power": mlhet.compare_paired(y, scores).pairs[0].p_value < 0.05}

        return trial

    return (setting(*chosen) for chosen in product(((0.7, 0.8), (0.85, 0.9)), (0.1, 0.5), (0.3, 0.8)))


if __name__ == "__main__":
    main(
        {study.__name__: study for study in (measures, subjects, pooling, differences, widths, power)},
        __doc__,
    )
