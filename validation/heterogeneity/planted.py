"""f on real cohorts: with labels drawn from weights whose f is known, and with the real labels."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from validation.heterogeneity.cohorts import tasks
from validation.heterogeneity.studies import Random, Study, from_one_model

COHORTS = "FCON1000, sex", "ABIDE, older half", "Colorectal cancer", "IMPACT, death"
KINDS = "fitted", "dense", "sparse", "where features vary little"
LOG_ODDS_SD = 2


def planting(cohort: Study, kind: str) -> Callable[[Random, float], Study]:
    """Draws new labels for the cohort's real features and sites, from logistic models with a given f."""
    sites, site = np.unique(cohort.site, return_inverse=True)
    z = cohort.values - pd.DataFrame(cohort.values).groupby(site).transform("mean").to_numpy()
    z /= np.where(z.std(axis=0) > 0, z.std(axis=0), 1)
    p = z.shape[1]
    axes = np.linalg.eigh(z.T @ z)[1]  # the least varying first
    fitted = LogisticRegression(C=1 / p, max_iter=1000).fit(z, cohort.label).coef_[0]

    def weights(rng: Random) -> np.ndarray:
        drawn = {
            # A site's own weights lie along the same axes as the fitted ones, with other signs.
            "fitted": axes @ (fitted @ axes * rng.choice([-1, 1], p)),
            "dense": rng.standard_normal(p),
            "sparse": rng.standard_normal(p) * (rng.permutation(p) < max(p // 20, 3)),
            "where features vary little": axes[:, : p // 2] @ rng.standard_normal(p // 2),
        }[kind]
        return drawn / np.std(z @ drawn)

    def draw(rng: Random, f: float) -> Study:
        shared = fitted / np.std(z @ fitted) if kind == "fitted" else weights(rng)
        each = np.sqrt(f) * shared + np.sqrt(1 - f) * np.array([weights(rng) for _ in sites])
        return from_one_model(rng, cohort.values, site, LOG_ODDS_SD * np.sum(z * each[site], axis=1))

    return draw


def planted_table(replicates: int) -> Iterator[Sequence[object]]:
    yield "Cohort", "Weights", "f = 1: mean", '"Differ"', "f = 0.6: mean", "Interval holds it", '"Differ"'
    for seed, (name, kind) in enumerate(product(COHORTS, KINDS)):
        if name in tasks():
            rng, draw = np.random.default_rng(seed), planting(tasks()[name], kind)
            alike, unlike = ([draw(rng, f).measured().pattern for _ in range(replicates)] for f in (1, 0.6))
            yield (
                name,
                kind,
                f"{np.nanmean([each.f.value for each in alike]):.2f}",
                f"{np.mean([each.differs for each in alike]):.0%}",
                f"{np.nanmean([each.f.value for each in unlike]):.2f}",
                f"{np.mean([each.f.low <= 0.6 <= each.f.high for each in unlike]):.0%}",
                f"{np.mean([each.differs for each in unlike]):.0%}",
            )


def real_table(_: int) -> Iterator[Sequence[object]]:
    yield "Cohort and label", "Sites", "Held-out AUC: lda", "svm", "f", "Kept"
    for name, study in tasks().items():
        found, svm = study.analysed(), study.analysed(model="svm", repeats=1)
        shares = (f"{each.value:.2f} ({each.low:.2f} to {each.high:.2f})" for each in (found.f, found.kept))
        aucs = (f"{each.new_site_auc.value:.3f}" for each in (found, svm))
        yield name, len(found.sites), *aucs, *(text.replace("nan", "n/a") for text in shares)
