"""How often the intervals of `mlhet calibration` hold the truth, and whether `mlhet power` keeps its word.

Run `python -m validation.calibration [STUDY ...] [--replicates N]`. Each study prints a Markdown table.
"""

import re
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, logit, ndtr, ndtri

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


Sample = tuple[np.ndarray, np.ndarray, dict]
"""Each row's place in the population, its label, and the keywords that describe the study."""
Design = Callable[[np.random.Generator, np.ndarray, int], Sample]
"""Draws from a population with these true risks, so that the smaller class is about so large."""


def plain(random: np.random.Generator, risk: np.ndarray, events: int) -> Sample:
    who = random.integers(0, len(risk), round(events / min(risk.mean(), 1 - risk.mean())))
    return who, random.random(len(who)) < risk[who], {}


def repeated_rows(random: np.random.Generator, risk: np.ndarray, events: int) -> Sample:
    """Subjects of one to five rows, of which half share the subject's luck."""
    who = plain(random, risk, events)[0]
    ids = np.repeat(np.arange(len(who)), random.integers(1, 6, len(who)))
    luck = np.where(random.random(len(ids)) < 0.5, random.random(len(who))[ids], random.random(len(ids)))
    return who[ids], luck < risk[who[ids]], {"id": ids}


def wards(random: np.random.Generator, risk: np.ndarray, events: int) -> Sample:
    """Thirty clusters, which hold a fifth of the variance of the risk's rank and a tenth of that of luck."""
    ids = random.integers(0, 30, len(plain(random, risk, events)[0]))
    rank, luck = (
        ndtr(share**0.5 * random.normal(size=30)[ids] + (1 - share) ** 0.5 * random.normal(size=len(ids)))
        for share in (0.2, 0.1)
    )
    who = (rank * len(risk)).astype(int)
    return who, luck < risk[who], {"id": ids}


def random_weights(design: Design) -> Design:
    def weighted(random: np.random.Generator, risk: np.ndarray, events: int) -> Sample:
        who, y, study = design(random, risk, events)
        return who, y, study | {"sample_weight": random.uniform(1, 20, len(y))}

    return weighted


def sampled_by(weight_of: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Design:
    """A row is kept with a chance of 1 over its weight, which follows its risk's rank and its outcome."""

    def design(random: np.random.Generator, risk: np.ndarray, events: int) -> Sample:
        weights = np.array([weight_of(GRID, np.full(len(GRID), y)) for y in (0, 1)])
        chances = np.array([1 - risk, risk]) / weights
        running = chances.cumsum()
        n = round(events * running[-1] / chances.sum(axis=1).min())
        y, who = np.divmod(running.searchsorted(random.random(n) * running[-1]), len(risk))
        return who, y, {"sample_weight": weights[y, who]}

    return design


def case_control(random: np.random.Generator, risk: np.ndarray, events: int) -> Sample:
    """Two controls for each case."""
    parts = ((risk, events), (1 - risk, 2 * events))
    who = np.concatenate([each.cumsum().searchsorted(random.random(n) * each.sum()) for each, n in parts])
    return who, np.arange(len(who)) < events, {"prevalence": risk.mean()}


def censored(share: float, competing: float = 0) -> Design:
    """`share` of all rows are lost before the horizon of 1. `competing` of the rest have another event."""

    def design(random: np.random.Generator, risk: np.ndarray, events: int) -> Sample:
        # Events come evenly up to the horizon. Losses come at a steady rate, so the share lost is known.
        early = risk.mean() + competing * (1 - risk.mean())

        def seen(rate: float) -> tuple[float, float]:
            return -np.expm1(-rate) / rate, np.exp(-rate)

        rate = optimize.brentq(lambda rate: 1 - np.dot([early, 1 - early], seen(rate)) - share, 1e-6, 50)
        smaller = min(risk.mean() * seen(rate)[0], 1 - share - risk.mean() * seen(rate)[0])
        who = random.integers(0, len(risk), round(events / smaller))
        luck, other, when = random.random((3, len(who)))
        ending = np.where(luck < risk[who], 1, 2 * (other < competing))
        time, lost = np.where(ending, when, 2), random.exponential(1 / rate, len(who))
        study = {"time": np.minimum(time, lost), "horizon": 1, "positive": 1}
        return who, ending * (time <= lost), study | ({"competing": 2} if competing else {})

    return design


DESIGNS: dict[str, Design] = {
    "weights from 1 to 20, at random": random_weights(plain),
    "weights from 1 to 20, by risk": sampled_by(lambda rank, y: 20 ** (1 - rank)),
    "cases weigh 1 and controls 20": sampled_by(lambda rank, y: 20 - 19 * y),
    "case-control, with --prevalence": case_control,
    "20% censored": censored(0.2),
    "60% censored": censored(0.6),
    "40% censored, with competing events": censored(0.4, 0.3),
    "40% censored, with weights": random_weights(censored(0.4)),
    "subjects of 1 to 5 rows": repeated_rows,
    "subjects, with weights": random_weights(repeated_rows),
    "30 clusters": wards,
}


WHERE_DRAWN = "curve, low risk, of the samples that draw it"
"""The curve starts at the lowest positive. If one is rare so low down, these samples are all unusual."""


def one_sample(mix: str, truth: str, events: int, design: Design = plain) -> Trial:
    x = CASE_MIXES[mix](GRID)
    p, risk = expit(x), expit(TRUTHS[truth](x))
    true = population_values(x, risk) | {"observed_risk": risk.mean()}
    points = {name: int(share * len(x)) for name, share in (("low", 0.2), ("middle", 0.5), ("high", 0.9))}
    thresholds = {name: round(p[at], 2) or 0.01 for name, at in points.items()}
    benefits = {name: np.mean((p >= t) * (risk - (1 - risk) * t / (1 - t))) for name, t in thresholds.items()}

    def trial(random: np.random.Generator) -> dict[str, bool]:
        who, y, study = design(random, risk, events)
        row = mlhet.calibration(y, p[who], **study).overall[0]
        held = {name: holds(getattr(row, name), value) for name, value in true.items()}
        if "prevalence" in study:
            del held["observed_risk"]
        curve, benefit, dots = row.curve, row.net_benefit, row.risk_groups
        for name, at in points.items():
            # Where the curve is not drawn it claims nothing, and so does not miss.
            is_drawn = curve.predicted[0] <= p[at] <= curve.predicted[-1]
            low, high = (np.interp(x[at], logit(curve.predicted), end) for end in (curve.low, curve.high))
            held[f"curve, {name} risk"] = low <= risk[at] <= high or not is_drawn
            if is_drawn and name == "low":
                held[WHERE_DRAWN] = low <= risk[at] <= high
            step = benefit.threshold.searchsorted(thresholds[name])
            held[f"net benefit, {name} threshold"] = benefit.low[step] <= benefits[name] <= benefit.high[step]
        # A middle group is narrow enough for its true risk to be that at its mean probability.
        dot = len(dots.n) // 2
        held["middle dot"] = dots.low[dot] <= np.interp(dots.predicted[dot], p, risk) <= dots.high[dot]
        return held

    return trial


def measures() -> Iterator[Trial]:
    return (one_sample(*chosen) for chosen in product(CASE_MIXES, TRUTHS, (50, 250)))


def under(design: Design) -> Callable[[], Iterator[Trial]]:
    """Each has 50 in its smaller class."""
    models = [("even", "calibrated"), ("even", "overfitted"), ("rare", "calibrated"), ("skewed", "bent")]
    return lambda: (one_sample(mix, truth, 50, design) for mix, truth in models)


def fixed_groups() -> Iterator[Trial]:
    """The model is right in one group and overfitted in the other. Each has 50 in its smaller class."""
    x = CASE_MIXES["even"](GRID) - 1
    risks = [expit(TRUTHS[truth](x)) for truth in ("calibrated", "overfitted")]
    truths = [population_values(x, risk) | {"auc": true_auc(risk)} for risk in risks]

    def setting(design: Design) -> Trial:
        def trial(random: np.random.Generator) -> dict[str, bool]:
            (first, y_first, study), (second, y_second, other) = (design(random, risk, 50) for risk in risks)
            # Ids start again in the second group, so the groups share their subjects or clusters.
            study |= {key: np.append(study[key], other[key]) for key in study if np.ndim(study[key])}
            by = np.repeat(["a", "b"], [len(first), len(second)])
            p = expit(x[np.append(first, second)])
            gaps = mlhet.calibration(
                np.append(y_first, y_second), p, by=by, reference="a", **study
            ).differences
            return {
                f"difference in {gap.measure}": holds(
                    gap.difference, truths[1][gap.measure] - truths[0][gap.measure]
                )
                for gap in gaps
            }

        return trial

    return map(setting, (plain, random_weights(plain), censored(0.4), repeated_rows, wards))


def true_auc(risk: np.ndarray) -> float:
    """Of a population in order of its scores."""
    return float(risk @ (np.cumsum(1 - risk) - (1 - risk) / 2) / (risk.sum() * (1 - risk).sum()))


def useless() -> Iterator[Trial]:
    """How often a model of pure noise gets some threshold called useful."""

    def setting(prevalence: float, events: int) -> Trial:
        def trial(random: np.random.Generator) -> dict[str, bool]:
            n = round(events / prevalence)
            result = mlhet.calibration(
                random.random(n) < prevalence, expit(random.normal(logit(prevalence), 1, n))
            )
            return {"some threshold is useful": bool(result.overall[0].net_benefit.useful)}

        return trial

    return (setting(*chosen) for chosen in product((0.02, 0.3), (50, 250)))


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
    designs = {re.sub(r"\W+", "-", name): under(design) for name, design in DESIGNS.items()}
    others = (fixed_groups, useless, pooling, differences, widths, power)
    main({"measures": measures, **designs, **{study.__name__: study for study in others}}, __doc__)
