"""Is there a subgroup along a marker in which another arm beats the advice?

The marker is useless if some advice that ignores it is as good as any other arm in every subgroup. That
advice may be the existing markers' rule, or any one arm for everyone, so each of them must be refuted, and
the largest p counts (an intersection-union test; Berger 1982).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.treatment.modifiers.background import CROSSED_SHARE, Background
from mlhet.core.treatment.modifiers.evidence import log_mean
from mlhet.core.treatment.modifiers.regression import left_out, unexplained
from mlhet.core.treatment.modifiers.resampling import Effort, sequential_p
from mlhet.core.treatment.modifiers.shapes import MarkerShapes, Terms, crossed, evenly, mixed

PLAINLY_WORSE = -0.6
"""Where the other arm's score is below this, the arms are taken not to tie, and the null leaves that
subgroup out (Hansen 2005)."""
CORNERS_SHARE = 0.04
_AGAINST_SHARE = 0.4
_JOINT_SHARE = 0.3
"""Shares of the prior: for opposite corners, for `_against_the_advice`, and for `_against_each_arm`."""
_TRENDS = (0.6, 1.0, 1.6)
"""The sizes of trend to try, per SD of the marker's normal score, in units of the advice's mean margin."""
_RATE = 0.6
"""The rate in exp(rate × score²). The higher it is, the more one clear subgroup outweighs the prior."""


class _Scan(NamedTuple):
    statistic: float
    sums: np.ndarray
    prior: np.ndarray


def reversal_p(
    background: Background, shapes: MarkerShapes, effort: Effort, corners: float = CORNERS_SHARE
) -> float:
    """`corners` is the prior's share for the opposite corners that it makes with an existing marker."""
    subgroups = _subgroups(background, shapes, corners)
    scans = [
        _scan(background, against, np.full(len(background.advice), arm))
        for arm, against in enumerate(_against_each_arm(background, shapes, subgroups))
    ]
    if np.ptp(background.advice):
        scans.append(_scan(background, subgroups, background.advice))
    largest = 0.0
    for scan in sorted(scans, key=lambda each: each.statistic):
        largest = max(largest, _p_value(background, scan, largest, effort))
    return largest


def _subgroups(background: Background, shapes: MarkerShapes, share: float) -> Terms:
    """Along the marker; along it within the existing markers' groups; and in opposite corners with them."""
    alone = shapes.subgroups.terms()
    if not background.halves:
        return alone
    own = shapes.terms.halves()
    agree = np.column_stack([(own * halves).sum(axis=1) for halves in background.halves])
    corners = evenly(np.hstack([agree, 1 - agree]))
    within = crossed(shapes.subgroups.coarse().terms(), background.groups)
    subgroups = mixed(alone, within, CROSSED_SHARE)
    if background.advised.size:
        subgroups = mixed(subgroups, _against_the_advice(background, shapes), _AGAINST_SHARE)
    return mixed(subgroups, corners, share)


def _against_the_advice(background: Background, shapes: MarkerShapes) -> Terms:
    """The patients whose advice a trend would overturn, weighted by how far, for trends of several sizes.

    A trend that favours one arm overturns the close calls at both ends: for that arm at one end, and for the
    others at the other. Those two small groups are far easier to see together.
    """
    second_best, best = np.sort(background.fitted, axis=1)[:, -2:].T
    margin = (best - second_best)[:, None] / np.mean(best - second_best)
    line = unexplained(background.basis, shapes.terms.line()[:, None])
    # Of two advised groups, each is the other's mirror image.
    advised = background.advised[:, :1] if background.advised.shape[1] == 2 else background.advised
    trend = np.where(advised, line, -line) / (line.std() or 1)
    moved = [np.maximum(sign * size * trend - margin, 0) for sign in (1, -1) for size in _TRENDS]
    return evenly(np.hstack(moved))


def _against_each_arm(background: Background, shapes: MarkerShapes, subgroups: Terms) -> Iterator[Terms]:
    """The subgroups, and the patients for whom the existing markers and the candidate together predict that
    another arm is better. Neither may show it alone."""
    arms = background.scores.shape[1]
    if not background.halves:
        yield from [subgroups] * arms
        return
    expected = left_out(
        np.column_stack([background.smooth, shapes.terms.line()]), background.scores, background.trial
    )
    regrets = expected.max(axis=1, keepdims=True) - expected
    for arm in range(arms):
        yield mixed(subgroups, evenly(regrets[:, [arm]]), _JOINT_SHARE)


def _scan(background: Background, subgroups: Terms, advice: np.ndarray) -> _Scan:
    """Each other arm against the advice, in each subgroup."""
    scores, signs = background.scores, background.signs
    patients, rivals = np.arange(len(scores)), scores.T
    if np.ptp(advice):  # each patient's second best arm is a rival too
        rivals = np.vstack([rivals, scores[patients, background.second_choice]])
    leads = rivals - scores[patients, advice]
    sums = [signs.sums(subgroups.values, lead) for lead in leads if lead.any()]
    if not sums:
        return _Scan(-np.inf, np.empty(0), np.empty(0))
    together, prior = np.hstack(sums), np.tile(subgroups.prior, len(sums)) / len(sums)
    observed = signs.scores(together).observed
    kept = observed > PLAINLY_WORSE
    if observed.max() <= 0:
        return _Scan(-np.inf, together, prior)
    return _Scan(float(_evidence(observed[kept], prior[kept])), together[:, kept], prior[kept])


def _evidence(scores: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """One-sided: a score below 0 counts against the other arm."""
    return log_mean(_RATE * scores * np.abs(scores), prior)


def _p_value(background: Background, scan: _Scan, known: float, effort: Effort) -> float:
    """The scan's p-value. If a quick upper bound on it is no more than a p already `known`, that bound."""
    if scan.statistic == -np.inf:
        return 1.0
    bound = len(scan.prior) * chi_squared_tail(scan.statistic / _RATE, 1) / (2 if scan.statistic > 0 else 1)
    if bound <= known:
        return bound
    scores = background.signs.scores(scan.sums)
    return sequential_p(
        scan.statistic,
        lambda batch: _evidence(scores.null(batch), scan.prior),
        bound,
        effort,
        background.work,
    ).p_value
