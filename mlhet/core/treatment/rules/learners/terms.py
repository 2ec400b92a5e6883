"""The default learner: the posterior mean of a sum of plain terms, as tables of points."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.treatment.rules.shapes.terms import PlainTerm, Points, SumOfTerms
from mlhet.core.treatment.terms.families import Family
from mlhet.core.treatment.terms.posterior import Posterior, contrast_sd
from mlhet.core.treatment.terms.wording import term_words
from mlhet.core.treatment.trial.gaps import gaps_of

_LEFT_OUT = 0.002
"""The smallest tables are left out, up to this share of the points' variance."""
_WORTH_NAMING = 0.2
_DIGITS = 6
_IDLE = 0.03
"""In standard errors: the predicted gain from an arm below which it is not worth advising."""


def sum_of_terms(markers: Design, scores: np.ndarray, posterior: Posterior | None) -> SumOfTerms:
    """`scores` are patients by arms, and `posterior` is their fit on `markers`, if there are any."""
    constant = scores.mean(axis=0) - scores.mean()
    gaps = frozenset(name for name, rows in gaps_of(markers).items() if rows.any())
    if posterior is None:
        return SumOfTerms(constant, (), (), {}, gaps)
    digits = _DIGITS - int(np.log10(scores.std() or 1))
    tables = tuple(each._replace(by_arm=each.by_arm.round(digits)) for each in _tables(posterior, gaps))
    importance = dict(zip(markers.names, _importance(posterior, len(markers.names)).tolist(), strict=True))
    rule = SumOfTerms(constant, tables, _leading_terms(posterior, markers), importance, gaps)
    return _without_idle_arms(rule, markers, contrast_sd(scores) * np.sqrt(len(scores)))


def _without_idle_arms(rule: SumOfTerms, markers: Design, error: float) -> SumOfTerms:
    """An arm that wins for a few patients by a hair is held back, since no trial could check that advice.

    `error` is that of the patients' total difference between two arms. If one arm is left, the rule gives
    it to every new patient too.
    """
    by_arm, constant = rule.by_arm(markers), rule.constant.copy()
    for arm in np.argsort(constant)[:-1]:
        lead = np.maximum(by_arm[:, arm] - np.delete(by_arm, arm, axis=1).max(axis=1), 0)
        if lead.sum() < _IDLE * error:
            by_arm[:, arm] -= 1.01 * lead.max()
            constant[arm] -= 1.01 * lead.max()
    return replace(rule, constant=constant) if np.ptp(by_arm.argmax(axis=1)) else replace(rule, tables=())


def _tables(posterior: Posterior, gaps: frozenset[str]) -> Iterator[Points]:
    blocks = posterior.terms.blocks
    points = [
        block.tables(part)
        for block, part in zip(blocks, posterior.terms.split(posterior.coefficients), strict=True)
    ]
    variances = [
        (each**2 * block.shares).sum(axis=(0, 2, 3)) for block, each in zip(blocks, points, strict=True)
    ]
    ascending = np.sort(np.concatenate(variances))
    negligible = ascending[np.cumsum(ascending) <= _LEFT_OUT * ascending.sum()].max(initial=0)
    for block, tables, variance in zip(blocks, points, variances, strict=True):
        for table in np.flatnonzero(variance > negligible).tolist():
            axes = tuple(side.bins[table] for side in block.sides if side.bins)
            sizes = [bins.size + (bins.variable.name in gaps) for bins in axes]
            rows, columns = (*sizes, 1)[:2]
            yield Points(axes, tables[:, table, :rows, :columns].reshape(-1, *sizes))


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
