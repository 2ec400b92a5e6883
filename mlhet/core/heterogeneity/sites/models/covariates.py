"""What the covariates tell alone, what the features add to them, and how the classes differ in them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlhet.core.heterogeneity.sites.intake.subjects import SiteSubjects
from mlhet.core.heterogeneity.sites.models.choice import ChosenModel
from mlhet.core.heterogeneity.sites.models.learner import UnfittableError
from mlhet.core.heterogeneity.sites.models.linear import LinearLearner
from mlhet.core.heterogeneity.sites.models.new_site import held_out_aucs
from mlhet.core.heterogeneity.sites.models.testing import auc_at, fit_apart
from mlhet.core.result import Estimate
from mlhet.core.stats.intervals import logit_limits
from mlhet.core.stats.standardising import standardised
from mlhet.core.work import Work, parallel_map


@dataclass(frozen=True)
class CovariateBalance:
    """One covariate at one site. For a category, a mean is the share of subjects in it."""

    site: str
    covariate: str
    positive: float
    negative: float
    difference: float
    """The cases' mean less the controls', in the SD within the classes."""


def balance_of(subjects: SiteSubjects) -> Iterator[CovariateBalance]:
    for name, column in zip(subjects.covariates.column_names, subjects.covariates.values.T, strict=True):
        for site, rows in zip(subjects.site_names, subjects.site_rows, strict=False):
            known = rows[~np.isnan(column[rows])]
            classes = column[known[subjects.is_case[known]]], column[known[~subjects.is_case[known]]]
            means = [float(each.mean()) if len(each) else math.nan for each in classes]
            sd = math.sqrt(sum(each.var(ddof=1) / 2 if len(each) > 1 else math.nan for each in classes))
            yield CovariateBalance(
                site, name, means[0], means[1], (means[0] - means[1]) / sd if sd else math.nan
            )


def covariates_aucs(subjects: SiteSubjects, jobs: int | None, work: Work) -> list[Estimate]:
    """The AUCs of a logistic model of the covariates alone, with each site held out in turn."""
    work.start("Testing the covariates alone", len(subjects.sizes))
    learner = LinearLearner(subjects, subjects.covariates.values, "logistic", 1.0, work)
    return held_out_aucs(subjects, learner, jobs, work)


def adjusted_aucs(
    subjects: SiteSubjects, model: ChosenModel, values: np.ndarray, jobs: int | None, work: Work
) -> dict[int, tuple[Estimate, float]]:
    """By site: the AUC of the features with the covariates taken out, and the site's information.

    Each training site is adjusted by its own slopes. The held-out site's features are adjusted by the
    training sites' slopes, so its labels do not reach the model. The error of those slopes would lift a
    useless model above chance, so the scores are then compared at equal covariates within the site.

    Empty if a user's model cannot take adjusted features: one for counts, say, gets negative values.
    """
    regressions = subjects.regressions(np.ones(len(values), dtype=bool))
    work.start("Adjusting for the covariates", len(regressions))
    covariates = standardised(subjects.covariates.values)
    adjusted = np.where(model.is_covariate, values.dtype.type(0), values)

    def adjust(k: int) -> tuple[np.ndarray, np.ndarray]:
        """Takes the covariates out of one site, and returns its sums for the slopes of the other sites."""
        rows, regression = regressions[k]
        site = _filled_by_class(adjusted[rows], regression.is_case)
        within = _less_class_means(covariates[rows], regression.is_case)
        adjusted[rows] -= regression.covariates_part(site - site[0])
        return within.T @ within, within.T @ site

    sums = dict(zip(regressions, parallel_map(adjust, regressions, jobs=jobs, work=work), strict=True))
    learner = model.learner(adjusted)

    tested = np.zeros_like(adjusted)  # each site writes its own rows

    def test(k: int) -> tuple[Estimate, float] | None:
        rows, regression = regressions[k]
        others = [j for j in regressions if j != k]
        slopes = np.linalg.lstsq(
            sum(sums[j][0] for j in others), sum(sums[j][1] for j in others), rcond=1e-10
        )[0]
        centred = covariates[rows] - covariates[rows].mean(axis=0)
        tested[rows] = np.where(model.is_covariate, 0, values[rows] - centred @ slopes)
        try:
            training = np.concatenate([regressions[j][0] for j in others])
            scores = fit_apart(subjects, learner, training, rows).scores(tested, rows)
        except UnfittableError:
            return None
        scores = scores - regression.covariates_part(scores[:, None] - scores[0])[:, 0]
        auc = auc_at(subjects, rows, scores)
        work.advance()
        # DeLong's error knows nothing of the slopes, which are uncertain and use up degrees of freedom.
        se = (auc.se or 0) * math.sqrt(regression.inflation * (len(rows) - 2) / regression.freedom)
        low, high = logit_limits(auc.value, se)
        return Estimate(auc.value, min(low, auc.low), max(high, auc.high), se), regression.information

    found = parallel_map(test, regressions, jobs=jobs, work=work)
    return {k: each for k, each in zip(regressions, found, strict=True) if each and all(found)}


def _filled_by_class(values: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """For the slopes only: a gap at its class's mean says nothing about them."""
    if len(columns := np.flatnonzero(np.isnan(values).any(axis=0))):
        for members in is_case, ~is_case:
            part = values[np.ix_(members, columns)]
            means = np.nansum(part, axis=0) / np.maximum(np.sum(~np.isnan(part), axis=0), 1)
            values[np.ix_(members, columns)] = np.where(np.isnan(part), means, part)
    return values


def _less_class_means(values: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    return values - np.where(is_case[:, None], values[is_case].mean(axis=0), values[~is_case].mean(axis=0))
