"""Whether a trial is the one that a rule was fitted on, whose patients flatter it."""

from hashlib import sha256

import numpy as np

from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.patients import Trial

_COLUMNS = 3
"""With the outcome, enough to tell two trials apart."""


def fingerprint(rule: Rule, trial: Trial) -> str:
    """A checksum of all the patients' outcomes and first markers, whatever the order of the rows."""
    costs = np.array(trial.labels.costs)[trial.given] if trial.labels.costs else 0
    outcome = trial.follow_up.time if trial.follow_up else trial.benefit + costs
    values = np.column_stack([outcome, rule.own(trial.measured).values[:, :_COLUMNS]])
    # Two readers of one file can differ in a number's last bit, and in the bits of NaN and of 0.
    values = np.nan_to_num(values, nan=np.inf).clip(-1e30, 1e30).astype("<f4") + np.float32(0)
    return sha256(values[np.lexsort(values.T)].tobytes()).hexdigest()[:16]


def is_own_trial(rule: Rule, trial: Trial) -> bool:
    return rule.fingerprint == fingerprint(rule, trial) or _has_its_ranges(rule, trial)


def _has_its_ranges(rule: Rule, trial: Trial) -> bool:
    """This sees the same patients under another outcome, and serves a rule of format 1.

    Two trials can share a marker's range and median by chance, unless it has many different values.
    """
    x = trial.x(trial.existing)
    n_values = sum(len(np.unique(column)) for column in x.T)
    summary = x.min(axis=0), np.median(x, axis=0), x.max(axis=0)
    saved = rule.lowest, rule.typical, rule.highest
    return n_values > len(x) / 4 and np.allclose(summary, saved, rtol=1e-9, atol=0)
