"""One order for a trial's rows and arms, set by what they hold and not by their places or names.

Folds and permutations are dealt by position, so without this a sorted file could select other markers.
"""

import numpy as np

from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.treatment.trial.ranks import mid_ranks

_SHUFFLE = 60


def in_canonical_order(trial: Trial) -> Trial:
    kind = _kinds_of_patient(trial)
    members = [np.sort(kind[trial.given == code]).tolist() for code in range(trial.n_arms)]
    # The largest arm comes first. Names decide only between arms whose patients are all alike.
    trial = trial.with_arms(sorted(trial.labels.shown, key=lambda code: (-len(members[code]), members[code])))
    places = [
        np.argsort(np.argsort(each.names))[each.codes] for each in (trial.sites, trial.clusters) if each
    ]
    by_content = np.lexsort((*places, trial.propensity.round(12), trial.given, kind))
    # A fixed shuffle follows, or a method that breaks ties by position would break them by outcome.
    return trial.rows(by_content[stream(0, _SHUFFLE).permutation(len(trial))])


def _kinds_of_patient(trial: Trial) -> np.ndarray:
    """Patients numbered by their outcome and then their markers. Only identical ones share a number."""
    kind = np.zeros(len(trial), np.int64)
    for column in trial.recorded:
        kind = _split(kind, column)
    if kind.max() + 1 == len(trial):
        return kind
    # Markers take their turn by how they go with the outcome, not by where they stand in the list.
    ranks = np.nan_to_num(mid_ranks(trial.measured.values), nan=-1.0)
    whole_numbers = np.rint(ranks * 2**16).astype(np.int64)  # so that the sums are exact in any order
    signature = (1 + kind) @ whole_numbers, (whole_numbers**2).sum(axis=0)
    for column in np.lexsort(signature)[::-1]:
        kind = _split(kind, ranks[:, column])
        if kind.max() + 1 == len(trial):
            break
    return kind


def _split(kind: np.ndarray, column: np.ndarray) -> np.ndarray:
    level = np.unique(column, return_inverse=True)[1]
    return np.unique(kind * len(kind) + level, return_inverse=True)[1]
