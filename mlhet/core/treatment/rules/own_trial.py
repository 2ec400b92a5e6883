"""Whether a trial has patients that a rule was fitted on, who flatter it."""

from hashlib import sha256

import numpy as np

from mlhet.core.data.names import same_name
from mlhet.core.data.sketch import Sketch, tells_rows_apart
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.patients import Trial

_NEAREST = 6
_LEAST_CHANCE = 0.01
_SHARES = np.array([[0.25], [0.5], [0.95]])
_EVIDENT = 1_000


def sketches_of(rule: Rule, trial: Trial) -> dict[str, Sketch]:
    """Sketches of the markers, which recognise the same patients under any outcome.

    The outcomes are sketched too only if the markers are too few to tell patients apart.
    """
    rows = _rows(rule, trial)
    if tells_rows_apart(rows["markers"]):
        del rows["outcomes"]
    return {name: Sketch.of(values) for name, values in rows.items()}


def is_own_trial(rule: Rule, trial: Trial) -> bool:
    if rule.is_written_by_hand:
        return False
    if not rule.sketches:  # saved in format 1 or 2
        return rule.fingerprint == _fingerprint(rule, trial) or _has_its_extremes(rule, trial)
    rows = _rows(rule, trial)
    return any(sketch.recognises(rows[name]) for name, sketch in rule.sketches.items())


def _rows(rule: Rule, trial: Trial) -> dict[str, np.ndarray]:
    markers = rule.own(trial.measured).values
    arms = np.array([same_name(name, rule.labels.names) for name in trial.labels.names], float)
    # Without its sign, the outcome is the same whichever way it is said to be better.
    outcomes = np.column_stack([markers, arms[trial.given], np.abs(_outcome(trial))])
    return {"markers": markers, "outcomes": outcomes}


def _outcome(trial: Trial) -> np.ndarray:
    costs = np.array(trial.labels.costs)[trial.given] if trial.labels.costs else 0
    return trial.follow_up.time if trial.follow_up else trial.benefit + costs


def _fingerprint(rule: Rule, trial: Trial) -> str:
    """Format 2's checksum of all the patients' outcomes and first three columns."""
    values = np.column_stack([_outcome(trial), rule.own(trial.measured).values[:, :3]])
    values = np.nan_to_num(values, nan=np.inf).clip(-1e30, 1e30).astype("<f4") + np.float32(0)
    return sha256(values[np.lexsort(values.T)].tobytes()).hexdigest()[:16]


def _has_its_extremes(rule: Rule, trial: Trial) -> bool:
    """Formats 1 and 2 hold each marker's exact lowest and highest value, which another trial seldom repeats.

    The evidence is a likelihood ratio of some share of the patients being here, against none. In a trial of
    other patients it passes 1,000 at most once in 1,000 times.
    """
    ranges, found, chances = rule.ranges, [], []
    for column, lowest, highest in zip(
        rule.own(trial.measured).values.T, ranges.lowest, ranges.highest, strict=True
    ):
        known = column[~np.isnan(column)]
        for end in (lowest, highest) if len(np.unique(known)) > _NEAREST else ():
            found.append(np.isclose(known, end, rtol=1e-7, atol=0).any())
            chances.append(_chance_of(end, known))
    if_shared = np.where(found, _SHARES / np.array(chances) + 1 - _SHARES, 1 - _SHARES)
    return bool(np.logaddexp.reduce(np.log(if_shared).sum(axis=1)) > np.log(_EVIDENT * len(_SHARES)))


def _chance_of(value: float, known: np.ndarray) -> float:
    """The chance that a sample like this holds the value: its density there, times its
    recording precision.
    """
    step = np.diff(np.unique(known)).min()
    nearest = np.sort(np.abs(known - value))[:_NEAREST]
    if nearest[1] < step / 2:  # a heap, as at the end of a scale
        return 1.0
    return float(np.clip(step * _NEAREST / (nearest[-1] + step), _LEAST_CHANCE, 1))
