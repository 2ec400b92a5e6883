"""Checks of arguments that have no declaration."""

from collections.abc import Sequence

from mlhet.core.errors import InputError, check_count, listing
from mlhet.core.work import allowed_cores


def check_common(kernel: str, seed: int, jobs: int | None) -> None:
    check_choice(kernel, ("auto", "linear", "gaussian"), "--kernel")
    check_count(seed, 0, 2**64, "--seed")
    allowed_cores(jobs)


def check_choice(value: object, allowed: Sequence[str], option: str) -> None:
    if value not in allowed:
        raise InputError(f"{option} must be one of {listing(allowed)}, not {listing([value])}.", option)
