"""The default learner: the posterior mean of a sum of plain terms, as tables of points."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mlhet.core.data.design import Design
from mlhet.core.treatment.rules.learners.risk import fit_risk, odds_ratio_model
from mlhet.core.treatment.rules.shapes.points import Points
from mlhet.core.treatment.rules.shapes.risk import RiskScore
from mlhet.core.treatment.rules.shapes.terms import PlainTerm, SumOfTerms
from mlhet.core.treatment.terms.bins import values_by_name
from mlhet.core.treatment.terms.dictionary import TermBlock
from mlhet.core.treatment.terms.families import Family
from mlhet.core.treatment.terms.posterior import Posterior, contrast_sd, fit_terms
from mlhet.core.treatment.terms.wording import term_words
from mlhet.core.treatment.trial.grouping import codes_of
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work

_LEFT_OUT = 0.002
"""The smallest tables are left out, up to this share of the points' variance."""
_WORTH_NAMING = 0.2
_DIGITS = 6
_IDLE = 0.03
"""An arm is not advised if its total predicted gain is under this many standard errors."""


class OddsRatioModel(NamedTuple):
    benefit: np.ndarray
    """Patients by arms. It is a function of the last marker: the risk, or the only one."""
    weight: float
    """The posterior chance, from even odds, that no term adds to this model."""


def learn_terms(trial: Trial, markers: Design, scores: np.ndarray, work: Work) -> SumOfTerms:
    """`markers` are some of the trial's, and `scores` its patients by arms."""
    if not markers.variables:
        return sum_of_terms(markers, scores, None)
    risk = fit_risk(trial, markers, _with_gaps(markers))
    # A risk made from one marker would only repeat it.
    as_marker = risk if len(markers.variables) > 1 else None
    extended = as_marker.added_to(markers) if as_marker else markers
    posterior = fit_terms(extended, scores, work, codes_of(trial.clusters))
    by_odds = None
    if risk and risk.is_log_odds:
        benefit = odds_ratio_model(trial, risk.points(values_by_name(markers)))
        by_odds = OddsRatioModel(benefit, float(expit(-posterior.log_factor_of_a_term(scores - benefit))))
    return sum_of_terms(extended, scores, posterior, as_marker, by_odds)


def sum_of_terms(
    markers: Design,
    scores: np.ndarray,
    posterior: Posterior | None,
    risk: RiskScore | None = None,
    by_odds: OddsRatioModel | None = None,
) -> SumOfTerms:
    """`posterior` is the fit of `scores` on `markers`, if there are any. The last may be the `risk`."""
    constant, gaps = scores.mean(axis=0) - scores.mean(), _with_gaps(markers)
    if posterior is None:
        return SumOfTerms(constant, (), (), {}, gaps)
    blocks, weight = posterior.terms.blocks, by_odds.weight if by_odds else 0.0
    parts = posterior.terms.split((1 - weight) * posterior.coefficients)
    points = [block.tables(part) for block, part in zip(blocks, parts, strict=True)]
    if by_odds:
        differences = by_odds.benefit - by_odds.benefit.mean(axis=1, keepdims=True)
        means = differences.mean(axis=0)
        constant = (1 - weight) * constant + weight * means
        points[0][:, -1] += weight * blocks[0].cell_means((differences - means).T)[:, -1]
    digits = _DIGITS - int(np.log10(scores.std() or 1))
    tables = tuple(_tables(blocks, [each.round(digits) for each in points], gaps))
    importance = dict(zip(markers.names, _importance(posterior, len(markers.names)).tolist(), strict=True))
    leading, own = _leading_terms(posterior, markers), markers
    if risk:
        own, of_risk = markers.select(range(len(markers.names) - 1)), importance.pop(risk.name)
        for name, share in risk.shares(values_by_name(own)).items():
            importance[name] = min(importance[name] + share * of_risk, 1.0)
    rule = SumOfTerms(constant, tables, leading, importance, gaps, risk, round(weight, 3))
    rule = _without_idle_arms(rule, own, contrast_sd(scores) * np.sqrt(len(scores)))
    is_used = risk and any(risk.name in table.markers for table in rule.tables)
    return rule if is_used else replace(rule, risk=None)


def _with_gaps(markers: Design) -> frozenset[str]:
    return frozenset(markers.names[j] for j in np.flatnonzero(markers.missing().any(axis=0)))


def _without_idle_arms(rule: SumOfTerms, markers: Design, error: float) -> SumOfTerms:
    """Stop advising an arm that wins only narrowly for a few patients: no trial could check that advice.

    `error` is that of the patients' total difference between two arms. If one arm is left, the rule gives it
    to every new patient too.
    """
    by_arm, constant = rule.by_arm(markers), rule.constant.copy()
    for arm in np.argsort(constant)[:-1]:
        lead = np.maximum(by_arm[:, arm] - np.delete(by_arm, arm, axis=1).max(axis=1), 0)
        if lead.sum() < _IDLE * error:
            by_arm[:, arm] -= 1.01 * lead.max()
            constant[arm] -= 1.01 * lead.max()
    return replace(rule, constant=constant) if np.ptp(by_arm.argmax(axis=1)) else replace(rule, tables=())


def _tables(blocks: Sequence[TermBlock], points: list[np.ndarray], gaps: frozenset[str]) -> Iterator[Points]:
    variances = [
        (each**2 * block.shares).sum(axis=(0, 2, 3)) for block, each in zip(blocks, points, strict=True)
    ]
    ascending = np.sort(np.concatenate(variances))
    negligible = ascending[np.cumsum(ascending) <= _LEFT_OUT * ascending.sum()].max(initial=0)
    for block, tables, variance in zip(blocks, points, variances, strict=True):
        for table in np.flatnonzero(variance > negligible).tolist():
            axes = tuple(side.bins[table] for side in block.sides if side.bins)
            yield Points.of_padded(axes, tables[:, table], gaps)


def _importance(posterior: Posterior, count: int) -> np.ndarray:
    first, second = posterior.terms.markers.T
    by_effect = [
        np.bincount(first, chances, count) + np.bincount(second, chances * (first != second), count)
        for chances in posterior.chances
    ]
    return np.minimum(np.max(by_effect, axis=0), 1)


def _leading_terms(posterior: Posterior, markers: Design) -> tuple[PlainTerm, ...]:
    """For each single effect: its likeliest markers, their likeliest family, and its likeliest term."""
    terms = posterior.terms
    first, second = terms.markers.T
    same_markers = np.unique(first * (second.max(initial=0) + 1) + second, return_inverse=True)[1]
    family = np.where(terms.family == Family.RANK, Family.LINE, terms.family)  # they read the same
    found: dict[str, PlainTerm] = {}
    for chances, coefficients in zip(posterior.chances, posterior.effects, strict=True):
        if np.bincount(same_markers, chances).max(initial=0) < _WORTH_NAMING:
            continue
        term = int(_in_likeliest(family, _in_likeliest(same_markers, chances)).argmax())
        by_arm = coefficients[:, term]
        # Of three arms, the one that stands apart may be the one that loses.
        rising = len(by_arm) == 2 or by_arm.max() >= -by_arm.min()
        words = term_words(terms, term, markers, rising=rising)
        favours = int(by_arm.argmax() if rising else by_arm.argmin())
        has_its_markers = np.all([(first == j) | (second == j) for j in terms.markers[term]], axis=0)
        found.setdefault(words, PlainTerm(words, favours, round(float(chances @ has_its_markers), 3)))
    return tuple(sorted(found.values(), key=lambda each: -each.chance))


def _in_likeliest(group: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The chances of the terms in the likeliest group, and 0 for the others."""
    return np.where(group == np.bincount(group, chances).argmax(), chances, 0)
