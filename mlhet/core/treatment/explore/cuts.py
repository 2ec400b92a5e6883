"""The subgroups along a marker: at the user's cut-points, or at round quantiles. No outcome is looked at."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.names import listed, same_name
from mlhet.core.data.options import as_number
from mlhet.core.errors import InputError, listing
from mlhet.core.treatment.terms.bins import Bins, bin_markers, cut_text, marker_values, round_cut
from mlhet.core.treatment.trial.patients import Trial

MOST_CUTS = 20
_PER_ARM = 75
"""About so many of each arm are in a group, unless that would make under 3 groups or over 5."""
_MOST_LEVELS = 12


class Stratum(NamedTuple):
    label: str
    """Short enough for a forest plot, such as "age > 55"."""
    median: float
    members: np.ndarray
    """True for its patients."""


def strata_along(trial: Trial, marker: int, cuts: np.ndarray | None = None) -> Iterator[Stratum]:
    design = trial.measured.select([marker])
    values = marker_values(design)[0]
    count = int(np.clip(len(trial) // (_PER_ARM * trial.n_arms), 3, 5))
    bins = bin_markers(design, count, most_levels=_MOST_LEVELS).bins[0]
    ascending = np.sort(values[~np.isnan(values)])
    if cuts is None:
        cuts = np.unique([round_cut(cut, ascending, len(trial) // (10 * count)) for cut in bins.cuts])
    bins = replace(bins, cuts=cuts)
    states = bins.states(values)
    sizes = np.bincount(states, minlength=bins.size + 1)
    in_state = np.split(ascending, np.cumsum(sizes[:-1]))
    for state in np.flatnonzero(sizes).tolist():
        yield Stratum(*_described(bins, state, in_state[state]), states == state)


def _described(bins: Bins, state: int, ascending: np.ndarray) -> tuple[str, float]:
    name = bins.variable.name
    if bins.is_category or state == bins.size:
        return bins.words(np.arange(bins.size + 1) == state), math.nan
    cuts, median = [cut_text(cut) for cut in bins.cuts], float(ascending[len(ascending) // 2])
    if ascending[0] == ascending[-1] or not cuts:
        return f"{name} is {cut_text(median) if ascending[0] == ascending[-1] else 'known'}", median
    if state == len(cuts):
        return f"{name} > {cuts[-1]}", median
    return f"{cuts[state - 1]} < " * bool(state) + f"{name} ≤ {cuts[state]}", median


def read_cuts(given: object, markers: Design) -> dict[int, np.ndarray]:
    """Ascending cut-points by a marker's position, from a mapping or from words such as "age=65,75"."""
    cuts: dict[int, np.ndarray] = {}
    for name, words in given.items() if isinstance(given, Mapping) else _in_words(given):
        marker = same_name(str(name), markers.names)
        if marker is None:
            raise _bad(f"names {listing([name])}, which is not among the markers ({listing(markers.names)})")
        if marker in cuts:
            raise _bad(f"is given twice for {markers.names[marker]}")
        cuts[marker] = _checked(listed(words), markers.select([marker]))
    return cuts


def _in_words(given: object) -> list[tuple[str, list[str]]]:
    """A word with = begins a marker's list, so "age=65,75,bmi=30" is two."""
    named: list[tuple[str, list[str]]] = []
    for entry in map(str, listed(given)):
        head, equals, rest = entry.partition("=")  # a marker's name may hold a comma
        first, *others = rest.split(",")
        for word in [head + equals + first, *others]:
            name, equals, cut = word.rpartition("=")
            if equals:
                named.append((name.strip(), []))
            elif not named:
                raise _bad(f"takes a marker and its cut-points, such as age=65,75, not {listing([entry])}")
            named[-1][1].append(cut)
    return named


def _checked(words: list[object], marker: Design) -> np.ndarray:
    name, cuts = marker.names[0], np.unique([as_number(word) for word in words])
    if marker.variables[0].levels is not None:
        raise _bad(f"is for numbers, and {name} is a category: each of its values is a subgroup already")
    if not (0 < len(cuts) <= MOST_CUTS and np.isfinite(cuts).all()):
        raise _bad(f"takes 1 to {MOST_CUTS} numbers for {name}, not {listing(words) or 'none'}")
    least, most = np.nanmin(marker.values), np.nanmax(marker.values)
    if outside := [cut_text(cut) for cut in cuts if not least <= cut < most]:
        span = f"{name} runs from {least:g} to {most:g}"
        raise _bad(f"has {listing(outside)} for {name}, which leaves nobody on one side: {span}")
    return cuts


def _bad(reason: str) -> InputError:
    return InputError(f"--cuts {reason}.", "--cuts")
