"""The AUC at a site that a model has not seen: its mean, the odd site, and what case mix predicts."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from mlhet.core.effects.measures.pooling import can_pool, on_logit_scale
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Learner
from mlhet.core.heterogeneity.sites.models.testing import auc_at, fit_apart, training_rows
from mlhet.core.result import Estimate
from mlhet.core.stats.distributions import two_sided_p
from mlhet.core.stats.intervals import logit_limits
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.stats.pooling import reml
from mlhet.core.work import Work, parallel_map

_NOISE_REACH = 2.0
"""Standard errors. A mean AUC within so many of chance may be all noise."""


def held_out_aucs(subjects: SiteSubjects, learner: Learner, jobs: int | None, work: Work) -> list[Estimate]:
    """Leave one site out, and nothing more."""

    def test(rows: np.ndarray) -> Estimate:
        model = fit_apart(subjects, learner, training_rows(subjects, learner, rows), rows)
        work.advance()
        return auc_at(subjects, rows, model.scores(learner.values, rows))

    return parallel_map(test, subjects.site_rows, jobs=jobs, work=work)


def mean_auc(subjects: SiteSubjects, aucs: Sequence[Estimate], weights: np.ndarray) -> Estimate:
    """The weighted mean of the held-out AUCs, with an error that allows for their dependence.

    Each site helps to train the models that test the others. That doubles the part of the variance that comes
    from noise in training meeting noise in testing, which at chance is all of it. A subject who is tested at
    several sites counts once.
    """
    shares = weights / weights.sum()
    value = min(float(shares @ [auc.value for auc in aucs]), 1.0)
    se = math.hypot(*(shares * [auc.se for auc in aucs]))
    noise_share = min(_NOISE_REACH * se / max(abs(value - 0.5), 1e-9), 1.0) ** 2
    se *= math.sqrt((1 + 3 * noise_share) / (1 + noise_share))
    if subjects.subject is not None:
        se *= math.sqrt(subjects.counts.sum() / len(np.unique(subjects.subject[: subjects.sizes.sum()])))
    if se > 0:
        return Estimate(value, *logit_limits(value, se), se)
    # The error is 0, as with perfect separation at every site. So combine the sites' own limits instead.
    below = math.hypot(*(shares * [auc.value - auc.low for auc in aucs]))
    above = math.hypot(*(shares * [auc.high - auc.value for auc in aucs]))
    return Estimate(value, value - below, min(value + above, 1.0), se)


def odd_site(aucs: Sequence[Estimate], counts: np.ndarray) -> int | None:
    """The site whose AUC is far below the others', if any is (Viechtbauer and Cheung 2010).

    Its logit is compared with the random-effects mean of the rest, at 5% over all the sites. `counts` are
    each site's controls and cases.
    """
    known = [k for k, auc in enumerate(aucs) if can_pool(auc)]
    if len(known) < 4:
        return None
    values, variances, _ = np.transpose([on_logit_scale(aucs[k], *counts[k, ::-1]) for k in known])
    at = int(np.argmin((values - np.median(values)) / np.sqrt(variances + reml(values, variances))))
    rest = np.arange(len(known)) != at
    between = reml(values[rest], variances[rest])
    weights = 1 / (variances[rest] + between)
    gap = np.average(values[rest], weights=weights) - values[at]
    variance = variances[at] + between + 1 / weights.sum()
    freedom = variance**2 * (weights @ weights)  # Satterthwaite's, since `between` is estimated
    p = two_sided_p(gap / math.sqrt(variance), freedom) / 2
    return known[at] if gap > 0 and p < 0.05 / len(known) else None


def case_mix_aucs(subjects: SiteSubjects, scores: np.ndarray) -> list[float]:
    """The AUC that each site would have if a step in the score raised the odds equally at all sites.

    The scores become risks by one slope, with an intercept for each site.
    """
    site_rows, n_used = subjects.site_rows, int(subjects.sizes.sum())
    centred = np.concatenate([scores[rows] - scores[rows].mean() for rows in site_rows])
    design = np.column_stack([np.eye(len(site_rows))[subjects.site[:n_used]], centred / (centred.std() or 1)])
    fitted = fit_logistic(design, 1.0 * subjects.is_case[:n_used], ridge=1e-4).coefficients
    risks = expit(fitted[subjects.site[:n_used]] + fitted[-1] * design[:, -1])
    aucs = [model_based_concordance(risks[rows]) for rows in site_rows]
    return aucs if fitted[-1] >= 0 else [1 - auc for auc in aucs]


def model_based_concordance(risks: np.ndarray) -> float:
    """The AUC to expect if these risks are right (van Klaveren et al. 2016). Ties count half."""
    distinct, counts = np.unique(risks, return_counts=True)
    cases, controls = counts * distinct, counts * (1 - distinct)
    with_itself = float(cases @ (1 - distinct))
    pairs = cases.sum() * controls.sum() - with_itself
    return float((cases @ (np.cumsum(controls) - controls / 2) - with_itself / 2) / pairs)
