"""The options of an effect-size analysis, checked in one place."""

import math
from dataclasses import dataclass
from typing import Any

from mlhet.core.errors import InputError, check_count, listing

INTERVALS = ("logit", "delong", "bootstrap")
POOLED_SDS = ("weighted", "equal")
MAX_RESAMPLES = 100_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Named as the options of `mlhet effect`. Numbers may be given as they were typed."""

    positive: object = None
    threshold: Any = None
    """A number, or "youden"."""
    sensitivity: Any = None
    specificity: Any = None
    prevalence: Any = None
    partial: Any = None
    """A range of specificity: (0.9, 1) or "0.9,1"."""
    ci: str = "logit"
    pooled_sd: str = "weighted"
    resamples: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        checked = {
            "threshold": _threshold(self.threshold),
            "sensitivity": fraction(self.sensitivity, "--sensitivity", one_allowed=True),
            "specificity": fraction(self.specificity, "--specificity", one_allowed=True),
            "prevalence": fraction(self.prevalence, "--prevalence"),
            "partial": _range(self.partial),
            "ci": _choice(self.ci, INTERVALS, "--ci"),
            "pooled_sd": _choice(self.pooled_sd, POOLED_SDS, "--pooled-sd"),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        rules = [
            f"--{name}" for name in ("threshold", "sensitivity", "specificity") if checked[name] is not None
        ]
        if len(rules) > 1:
            raise InputError(f"{' and '.join(rules)} each set the threshold. Give one of them.", rules[-1])
        check_count(self.resamples, 100, MAX_RESAMPLES, "--resamples")
        check_count(self.seed, 0, 2**64 - 1, "--seed")


def fraction(value: Any, option: str, *, one_allowed: bool = False) -> float | None:
    if value is None:
        return None
    number = as_number(value)
    if not (0 < number < 1 or (one_allowed and number == 1)):
        hint = f" For {number:g}%, give {number / 100:g}." if 1 < number < 100 else ""
        limit = "at most" if one_allowed else "below"
        raise InputError(f"{option} must be above 0 and {limit} 1, not {listing([value])}.{hint}", option)
    return number


def as_number(value: Any) -> float:
    """NaN for anything that is not a number."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _threshold(value: Any) -> float | str | None:
    if value is None:
        return None
    if isinstance(value, str) and value.strip().lower() == "youden":
        return "youden"
    if not math.isfinite(as_number(value)):
        raise InputError(
            f"--threshold must be a finite number or youden, not {listing([value])}.", "--threshold"
        )
    return float(value) + 0.0


def _range(value: Any) -> tuple[float, float] | None:
    if value is None:
        return None
    parts = value.split(",") if isinstance(value, str) else value if hasattr(value, "__iter__") else [value]
    ends = [as_number(part) for part in parts]
    if len(ends) != 2 or not all(0 <= end <= 1 for end in ends) or ends[0] == ends[1]:
        raise InputError(
            f"--partial must be two specificities from 0 to 1, such as 0.9,1; not {listing([value])}.",
            "--partial",
        )
    return min(ends), max(ends)


def _choice(value: str | None, choices: tuple[str, ...], option: str) -> str:
    if value is not None and value not in choices:
        raise InputError(f"{option} must be one of {listing(choices)}; not {listing([value])}.", option)
    return value or choices[0]
