"""What a candidate adds to the rule, on patients that the addition was not fitted on.

The old rule is fitted once, on all patients, which can only favour it. The new rule adds the candidate's
effect, averaged over its terms. All folds of all splits are fitted at once.
"""

from typing import NamedTuple

import numpy as np

from mlhet.core.treatment.modifiers.background import Background
from mlhet.core.treatment.modifiers.evidence import term_chances
from mlhet.core.treatment.modifiers.shapes import Terms
from mlhet.core.treatment.trial.patients import Trial

FOLDS = 5
SMALLEST_GROUP = 5
_EFFECTS = 2
"""Fitted one after the other, so that a shape may be the sum of two terms."""
_VALUES_AT_ONCE = 4_000_000


class Gain(NamedTuple):
    """Means over the splits, named as in `Evidence`."""

    value_gain: float = 0.0
    nbi: float = 0.0
    n_gain: float = 0.0
    n_loss: float = 0.0
    reallocated: float = 0.0


def held_out_gain(trial: Trial, background: Background, terms: Terms, splits: np.ndarray) -> Gain:
    """`splits` are splits by patients: each patient's fold."""
    step = max(_VALUES_AT_ONCE // (FOLDS * background.contrasts.size), 1)
    gains = []
    for start in range(0, len(splits), step):
        background.work.check()
        advice = held_out_advice(background, terms, splits[start : start + step])
        gains += [_compared(trial, background, new) for new in advice]
    return Gain(*np.mean(gains, axis=0).tolist())


def held_out_advice(background: Background, terms: Terms, splits: np.ndarray) -> np.ndarray:
    """Splits by patients: the arm that the new rule gives when it is fitted on the other folds."""
    (contrasts, patients), values = background.contrasts.shape, terms.values
    trains = (splits[:, None] != np.arange(FOLDS)[:, None]).reshape(-1, 1, patients).astype(np.float32)
    lengths = trains[:, 0] @ values**2 + 1e-9
    added = np.zeros((len(trains), contrasts, patients), np.float32)
    for _ in range(_EFFECTS):
        left = trains * (background.contrasts.astype(np.float32) - added)
        sums = (left.reshape(-1, patients) @ values).reshape(len(trains), contrasts, -1)
        squares = (sums**2).sum(axis=1) / lengths
        shrinkage = 1 - contrasts / np.maximum(squares, contrasts)  # of James and Stein's kind
        slopes = sums * (term_chances(squares, terms.prior, contrasts) * shrinkage / lengths)[:, None]
        added += (slopes.reshape(-1, len(terms.prior)).astype(np.float32) @ values.T).reshape(added.shape)
    held_out = (added * (1 - trains)).reshape(len(splits), FOLDS, contrasts, patients).sum(axis=1)
    return np.argmax(background.fitted.T + background.to_arms @ held_out, axis=1)


def _compared(trial: Trial, background: Background, new: np.ndarray) -> Gain:
    """Of the patients who move, the gain group was given the new advice and the loss group the old. The net
    benefit index is how much better the gain group did (Zhou, Song and Fu 2021)."""
    scores, moved = trial.learning_scores, np.flatnonzero(background.advice != new)
    old, new, given = background.advice[moved], new[moved], trial.given[moved]
    gain = (
        background.unit * np.sum(background.scores[moved, new] - background.scores[moved, old]) / len(trial)
    )
    outcome, weights = scores.residual[moved] + scores.arm_means[given], 1 / trial.propensity[moved]
    groups = given == new, given == old
    sizes, nbi = [int(group.sum()) for group in groups], 0.0
    if min(sizes) >= SMALLEST_GROUP:
        gained, lost = (outcome[group] @ weights[group] / weights[group].sum() for group in groups)
        nbi = gained - lost
    return Gain(gain, nbi, sizes[0], sizes[1], len(moved) / len(trial))
