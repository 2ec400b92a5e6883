"""Does anything modify the effect? One test of all the markers together."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlhet.core.stats.whitening import principal_axes
from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.evidence import SIGNAL, log_factors, log_mean, upper_bound
from mlhet.core.treatment.modifiers.resampling import Effort, Tested, sequential_p
from mlhet.core.treatment.modifiers.shapes import Shapes, Terms, crossed
from mlhet.core.work import parallel_map

MOST_PAIRED = 30
"""With more markers than this, terms in two of them are left out."""
_RISK_SHARE, _ALONE_SHARE, _PAIRS_SHARE, _LINES_SHARE = 0.3, 0.4, 0.15, 0.15
"""Shares of the prior: for baseline risk, one marker, two together, and many weak ones."""
_PARTNERS_AT_ONCE = 8


def heterogeneity(
    background: Background, risk: Terms | None, markers: Sequence[Shapes], permutations: int, jobs: int | None
) -> Tested:
    """The statistic is the log Bayes factor of the risk, a term in one marker or in two, or all the lines."""
    work, markers = background.work, [shapes for shapes in markers if background.can_test(shapes)]
    if not markers:
        return Tested(0.0, 1.0, np.zeros(1))
    count = len(markers)
    paired = range(count) if 1 < count <= MOST_PAIRED else range(0)
    factors = [_factors(markers[j]) for j in paired]

    def alone(shapes: Shapes) -> np.ndarray:
        return _evidence(background, permutations, shapes.terms()) - np.log(count)

    def with_others(j: int) -> np.ndarray:
        parts = [
            _evidence(background, permutations, terms) for terms in _pair_terms(factors[j], factors[j + 1 :])
        ]
        return np.logaddexp.reduce(parts) - np.log(count * (count - 1) / 2)

    parts = [np.logaddexp.reduce(parallel_map(alone, markers, jobs=jobs, work=work))]
    shares = [_ALONE_SHARE]
    if risk:
        parts.append(_evidence(background, permutations, risk))
        shares.append(_RISK_SHARE)
    strongest = max(part[0] for part in parts)
    if paired:
        parts.append(np.logaddexp.reduce(parallel_map(with_others, paired[:-1], jobs=jobs, work=work)))
        shares.append(_PAIRS_SHARE)
    if count > 1:
        parts.append(_all_lines(background, permutations, markers))
        shares.append(_LINES_SHARE)
    together = log_mean(np.transpose(parts), np.divide(shares, sum(shares)))
    # Beyond all the nulls, p is that of the single markers' terms and the risk, for which there is a bound.
    terms = 1 + sum(map(len, markers))
    bound = upper_bound(float(strongest), terms, len(background.contrasts))
    return sequential_p(
        float(together[0]), lambda _: together[1:], bound, Effort(permutations, permutations), work
    )


def _squares(background: Background, permutations: int, terms: np.ndarray) -> np.ndarray:
    """The observed row, then one for each permutation, by terms."""
    squares = background.squares(terms)
    batches = [squares.null(0)]
    while sum(map(len, batches)) < permutations:
        batches.append(squares.null(len(batches)))
    return np.vstack([squares.observed, *batches])[: 1 + permutations]


def _evidence(background: Background, permutations: int, terms: Terms) -> np.ndarray:
    background.work.check()
    return log_mean(
        log_factors(_squares(background, permutations, terms.values), len(background.contrasts)), terms.prior
    )


def _factors(shapes: Shapes) -> np.ndarray:
    """Patients by 4: a line, the two halves, and their difference."""
    line, sign = shapes.line(), shapes.sign()
    return np.column_stack([line, sign > 0, sign < 0, sign])


def _pair_terms(own: np.ndarray, others: list[np.ndarray]) -> Iterator[Terms]:
    """Products, lines within a half, corners and opposite corners. Each pair's prior sums to 1."""
    for start in range(0, len(others), _PARTNERS_AT_ONCE):
        some = others[start : start + _PARTNERS_AT_ONCE]
        parts = crossed(Terms(own[:, :3], np.ones(3)), np.hstack([each[:, :3] for each in some])).values
        values = np.hstack([parts, own[:, 3:] * np.column_stack([each[:, 3] for each in some])])
        values -= values.mean(axis=0, dtype=float).astype(np.float32)
        yield Terms(values, np.full(values.shape[1], len(some) / values.shape[1]))


def _all_lines(background: Background, permutations: int, markers: Sequence[Shapes]) -> np.ndarray:
    """The Bayes factor of a ridge regression, which is a product over the lines' principal components."""
    lines = np.hstack([shapes.lines() for shapes in markers])
    if not lines.shape[1]:
        return np.zeros(1 + permutations)
    sizes, directions = principal_axes(lines)
    signal = sizes / len(lines) * SIGNAL / np.sqrt(lines.shape[1])
    squares = _squares(background, permutations, lines @ directions.astype(np.float32))
    return (squares @ (signal / (1 + signal)) - len(background.contrasts) * np.log1p(signal).sum()) / 2
