"""The AUC at a site that a model has not seen: its mean, its range, and the part that case mix plays."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from mlhet.core.effects.measures.auc import auc_of_classes
from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.learner import Learner
from mlhet.core.heterogeneity.sites.models.transfer import training_rows
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import logit_limits
from mlhet.core.stats.logistic import fit_logistic
from mlhet.core.stats.pooling import reml
from mlhet.core.work import Work, parallel_map


def held_out_aucs(subjects: SiteSubjects, learner: Learner, jobs: int | None, work: Work) -> list[Estimate]:
    """Leave one site out, and nothing more."""

    def auc_at(rows: np.ndarray) -> Estimate:
        scores = learner.fit(training_rows(subjects, learner, rows)).scores(learner.values, rows)
        work.advance()
        return auc_of_classes(scores[subjects.is_case[rows]], scores[~subjects.is_case[rows]])

    return parallel_map(auc_at, subjects.site_rows, jobs=jobs, work=work)


def mean_auc(aucs: Sequence[Estimate], weights: np.ndarray, noise_share: float) -> Estimate:
    """The held-out AUCs are not independent: each site trains the models that test the others.

    That doubles the part of their variance that is noise times noise, which is all of it at chance.
    """
    shares = weights / weights.sum()
    value = min(float(shares @ [auc.value for auc in aucs]), 1.0)
    scale = math.sqrt((1 + 3 * noise_share) / (1 + noise_share))
    se = scale * math.hypot(*(shares * [auc.se for auc in aucs]))
    if se > 0:
        return Estimate(value, *logit_limits(value, se), se)
    # Perfect separation or constant scores at every site: only the sites' own limits have any width.
    below = math.hypot(*(shares * [auc.value - auc.low for auc in aucs]))
    above = math.hypot(*(shares * [auc.high - auc.value for auc in aucs]))
    return Estimate(value, value - below, min(value + above, 1.0), se)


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


def case_mix_share(aucs: Sequence[Estimate], expected: Sequence[float]) -> float:
    """How much of the true variance between the sites' logit AUCs goes when case mix is allowed for."""
    usable = [
        (auc.value, auc.se, mix) for auc, mix in zip(aucs, expected, strict=True) if auc.se and 0 < mix < 1
    ]
    if len(usable) < 3:
        return math.nan
    values, errors, mixes = np.transpose(usable)
    variances = (errors / (values * (1 - values))) ** 2
    before, after = (reml(each, variances) for each in (logit(values), logit(values) - logit(mixes)))
    return max(1 - after / before, 0.0) if before > 1e-9 else math.nan
