"""Phrases that the reports of scores share."""

import math
import re
from collections.abc import Sequence

from mlhet.core.effects.columns import Identity
from mlhet.core.effects.groups import SITE_WORDS
from mlhet.core.effects.ordered.ranks import SortedScores
from mlhet.core.errors import listing
from mlhet.core.result import Estimate
from mlhet.views.text import limits_text, number


def digits_for(estimate: Estimate) -> int:
    """Two decimals, or three where two would hide the interval or round up to a perfect 1."""
    narrow = estimate.high - estimate.low < 0.02
    return 3 if narrow or 0.995 <= estimate.value < 1 or 0 < abs(estimate.value) < 0.01 else 2


def range_text(estimate: Estimate, digits: int | None = None) -> str:
    """Such as "0.77 to 0.87"; empty without limits."""
    digits = digits or digits_for(estimate)
    return "" if math.isnan(estimate.low) else " to ".join(limits_text(estimate, digits))


def with_range(estimate: Estimate, digits: int | None = None) -> str:
    """Such as "0.83 (0.77 to 0.87)"."""
    value, limits = number(estimate.value, digits or digits_for(estimate)), range_text(estimate, digits)
    return f"{value} ({limits})" if limits else value


def threshold_text(threshold: float) -> str:
    """Short, yet enough to tell thresholds apart on a scale with a large offset."""
    text = f"{threshold:.15g}"
    return text if len(text) <= 10 else f"{threshold:.{max(4, len(f'{abs(threshold):.0f}') + 2)}g}"


def group_noun(by_name: str | None) -> str:
    return "site" if re.search(SITE_WORDS, by_name or "", re.IGNORECASE) else "group"


def class_names(row: Identity) -> tuple[str, str]:
    """The positive and the negative class, as a table or a legend names them."""
    return (row.positive, row.negative) if row.horizon is None else (f"Event by {row.horizon:g}", "No event")


def who_text(row: Identity, scores: SortedScores) -> str:
    """For a caption: whom a figure rests on, and how they are weighted."""
    m, n, lost = scores.counts
    if row.horizon is None:
        text = f"{m:,} positive ({row.positive}) and {n:,} negative ({row.negative})"
    else:
        text = f"{m:,} with the event by time {row.horizon:g} and {n:,} without"
    weights = [f"by {row.study_names.sample_weight}"] * bool(row.study_names.sample_weight)
    weights += [f"for the {lost:,} censored earlier"] * bool(lost)
    return text + f", weighted {' and '.join(weights)}" * bool(weights)


def samples_text(columns: Sequence[tuple[Identity, SortedScores]], id_name: str | None) -> list[str]:
    """For each file: its columns, its classes and the rows that were left out."""
    by_source: dict[str, list[tuple[Identity, SortedScores]]] = {}
    for row, scores in columns:
        by_source.setdefault(row.source, []).append((row, scores))
    return [_sample_text(among, id_name) for among in by_source.values()]


def _sample_text(columns: Sequence[tuple[Identity, SortedScores]], id_name: str | None) -> str:
    row, scores = min(columns, key=lambda column: column[0].n_dropped)
    names = listing(each.score for each, _ in columns) if len(columns) <= 4 else f"{len(columns):,} scores"
    study, (m, n, lost) = row.study_names, scores.counts
    if row.is_one_of_classes:
        classes = f"{m + n:,} in {len(columns):,} classes, each against the rest"
    elif row.horizon is not None:
        competing = f" (competing: {study.competing})" if study.competing else ""
        classes = (
            f"{m:,} with the event ({row.positive}) by {study.time} {row.horizon:g}, {n:,} "
            f"without{competing} and {lost:,} censored earlier"
        )
        classes += f" (allowed for within each {study.site})" * bool(lost and study.site)
    else:
        classes = f"{m:,} positive ({row.positive}) and {n:,} negative ({row.negative})"
    text = f"{names} against {row.label}, {classes}"
    if scores.subjects:
        text += "," * (row.is_one_of_classes or row.horizon is not None)
        text += f" rows of {scores.n_units:,} subjects ({id_name})"
    if study.count:
        text += f", counted by {study.count}"
    if study.sample_weight:
        text += f", weighted by {study.sample_weight}"
    if most := max(each.n_dropped for each, _ in columns):
        count = f"{most:,}" if most == row.n_dropped else f"up to {most:,}"
        text += f", {count} incomplete row{'s' * (most > 1)} left out"
    return f"{row.source}: {text}" if row.source else text
