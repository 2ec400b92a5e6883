"""Among hundreds of candidates, the few that are worth a test.

The screen is the test's own Bayes factor, but from each marker's sums by state, with one variance for all
patients and no null. The rest count as p = 1, so a marker that it misses can cost only power.
"""

from collections.abc import Mapping

import numpy as np

from mlhet.core.treatment.modifiers.background import CROSSED_SHARE, Background
from mlhet.core.treatment.modifiers.evidence import log_factors, log_mean
from mlhet.core.treatment.modifiers.shapes import Shapes
from mlhet.core.treatment.terms.dictionary import incidence
from mlhet.core.treatment.trial.grouping import group_sums

SHORTLIST = 30


def shortlist(background: Background, candidates: Mapping[int, Shapes]) -> set[int]:
    """Markers that differ between sites or clusters could fill it, so those strongest within them join."""
    testable = [marker for marker, shapes in candidates.items() if background.can_test(shapes)]
    if len(candidates) <= SHORTLIST or not testable:
        return set(candidates)
    trial, contrasts = background.trial, background.contrasts.T
    within = [
        contrasts - (group_sums(contrasts, each.codes) / each.sizes[:, None])[each.codes]
        for each in (trial.sites, trial.clusters)
        if each
    ]
    kept: set[int] = set()
    for version in (contrasts, *within):
        strengths = _strengths(background, version, [candidates[marker] for marker in testable])
        kept |= {testable[at] for at in np.argsort(-strengths, kind="stable")[:SHORTLIST]}
    return kept


def _strengths(background: Background, contrasts: np.ndarray, markers: list[Shapes]) -> np.ndarray:
    """`contrasts` are patients by contrasts, of variance 1 or less."""
    patients, count = contrasts.shape
    groups = np.column_stack([np.ones(patients), background.crossed_with])
    shares = np.full(groups.shape[1], CROSSED_SHARE / max(groups.shape[1] - 1, 1))
    shares[0], sizes = 1 - CROSSED_SHARE, (groups**2).sum(axis=0)
    in_groups = (groups[:, :, None] * contrasts[:, None]).reshape(patients, -1)
    columns = np.hstack([in_groups, background.basis])
    background.work.check()
    most_states = max(len(shapes.table) for shapes in markers)
    in_state = incidence(np.array([shapes.states for shapes in markers]), most_states)
    by_state = (in_state.T @ columns).reshape(len(markers), most_states, -1)
    # From here on a row is a term, and the markers' terms are end to end.
    by_term = np.vstack(
        [shapes.table.T @ sums[: len(shapes.table)] for shapes, sums in zip(markers, by_state, strict=True)]
    )
    scores, explained = np.hsplit(by_term, [in_groups.shape[1]])
    squares = (scores**2).reshape(len(by_term), -1, count).sum(axis=2) / sizes
    # A term gets credit only for what the existing markers do not predict of it.
    squares[:, 0] /= np.maximum(1 - np.einsum("ij,ij->i", explained, explained) / patients, 1e-4)
    prior = np.concatenate([shapes.prior for shapes in markers])
    evidence = log_mean(log_factors(squares, count), shares) + np.log(prior)
    return np.logaddexp.reduceat(evidence, np.cumsum([0, *map(len, markers[:-1])]))
