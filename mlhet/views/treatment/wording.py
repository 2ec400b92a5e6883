"""Phrases that the treatment reports share."""

import math
from collections.abc import Sequence
from typing import Any

from mlhet.core.treatment.trial.patients import Labels, TrialSummary


def joined(names: Sequence[str], most: int = 8) -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def arm_words(labels: Labels) -> tuple[str, str]:
    """For sentences, where a bare 1 or B would not read as an arm."""
    first, second = labels.arm_name(1), labels.arm_name(-1)
    codes = all(len(name) <= 2 or not any(map(str.isalpha, name)) for name in (first, second))
    return (f"arm {first}", f"arm {second}") if codes else (first, second)


def digits_for(size: float) -> int:
    """The decimals that show two digits of `size`, since an outcome can be on any scale."""
    return min(max(1 - math.floor(math.log10(size)), 0), 8) if 0 < size < math.inf else 2


def understood(trial: TrialSummary, *more: str) -> str:
    labels = trial.labels
    arms = " and ".join(
        f"{labels.arm_name(a)} ({n:,})" for a, n in zip((1, -1), trial.arm_sizes, strict=True)
    )
    if labels.good is not None:
        direction = f"{labels.good} is good"
    else:
        direction = "lower is better" if labels.lower_is_better else "higher is better"
    propensity = [f"propensity from {labels.propensity}"] if labels.propensity else []
    return "; ".join([f"{labels.arm}: {arms}", f"{labels.outcome}: {direction}", *propensity, *more])


def trial_data(trial: TrialSummary) -> dict[str, Any]:
    labels = trial.labels
    return {
        "n": trial.n,
        "arms": {labels.arm_name(a): n for a, n in zip((1, -1), trial.arm_sizes, strict=True)},
        "outcome": {"name": labels.outcome, "lower_is_better": labels.lower_is_better, "good": labels.good},
    }
