"""Counts of subjects at the threshold. In the app each opens the list of its subjects; a page has only the
counts, so that a report can be handed over without anyone's data."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from mlhet.core.effects.columns import NamedScores
from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.rates import split_at
from mlhet.views.effects.wording import class_names, threshold_text
from mlhet.views.report import Block, Cell, Paragraph, ReportTable, Section

MOST_LISTED = 2000

_CALLS = (("Found", "Missed"), ("False alarms", "Cleared"))
"""By the true class and then the call, the positive first."""


def counts_table(row: Measures, column: NamedScores) -> ReportTable:
    def opens(line: int, cell: int) -> Section:
        called = cell - 1 if cell else 1 - line  # a class's name opens its mistakes
        return _list_of(row, column, line, called)

    counts, scores = _weights(row), row.curves.scores
    title, caption = (
        f"At a threshold of {threshold_text(row.threshold)}",
        "Subjects by their true and their predicted class.",
    )
    if scores.weights is not None and (row.study_names.sample_weight or row.n_censored):
        counts = counts * 1000 / counts.sum()
        title = f"Per 1,000, at a threshold of {threshold_text(row.threshold)}"
        caption = (
            "Of 1,000 in the population, by their true and their predicted class, as the weights "
            "estimate them."
        )
    elif scores.weights is not None:
        counts = counts * (row.n_positive + row.n_negative) / counts.sum()
    lines = [[name, *map(round, side)] for name, side in zip(class_names(row), counts.tolist(), strict=True)]
    return ReportTable(title, ["", "Called +", "Called −"], lines, opens=opens, caption=caption)


def subjects_table(row: Measures, column: NamedScores) -> ReportTable:
    """The mistakes first."""
    counts, weights, kinds = _counts(row), _weights(row), [(0, 1), (1, 0), (0, 0), (1, 1)]
    lines: list[list[Cell]] = [
        [
            _CALLS[side][called],
            class_names(row)[side],
            ("positive", "negative")[called],
            counts[side][called],
            f"{weights[side][called] / sum(weights[side]):.0%}",
        ]
        for side, called in kinds
    ]
    lists: list[Callable[[], Section]] = [partial(_list_of, row, column, *kind) for kind in kinds]
    if row.n_censored:
        lines.append(["Censored", None, None, len(row.curves.scores.lost), None])
        lost = row.curves.scores.rows[row.curves.scores.size :][::-1]
        lists.append(lambda: Section("Censored", lambda: [_listed("Lost before the horizon", column, lost)]))
    if row.n_dropped:
        lines.append(["Left out", None, None, row.n_dropped, None])
        lists.append(lambda: Section("Left out", lambda: _left_out(column)))
    is_weighted = row.curves.scores.weights is not None
    return ReportTable(
        f"{row.name} at a threshold of {threshold_text(row.threshold)}",
        ["", row.label, "Called", "Rows", "Of the class" + ", weighted" * is_weighted],
        lines,
        opens=lambda line, _: lists[line](),
        caption="The rows behind the rates.",
    )


def _counts(row: Measures) -> list[list[int]]:
    missed, cleared = split_at(row.curves.scores, row.threshold, row.signed)
    m, n = map(len, row.curves.scores.classes)
    return [[m - missed, missed], [n - cleared, cleared]]


def _weights(row: Measures) -> np.ndarray:
    """The total weight of the subjects in each cell of `_counts`."""
    scores = row.curves.scores
    lowest = [scores.weight_of_lowest(side, counts[1]) for side, counts in enumerate(_counts(row))]
    return np.column_stack([np.subtract(scores.totals, lowest), lowest])


def _list_of(row: Measures, column: NamedScores, side: int, called: int) -> Section:
    def build() -> Iterator[Block]:
        classes, scores = column.sample.classes, column.sample.scores[column.score]
        members = np.flatnonzero((classes.is_positive, classes.is_negative)[side] & ~np.isnan(scores))
        # Those called positive have the highest scores, so the count says where the list ends.
        members = members[np.argsort(scores[members] * (1 if called else -1), kind="stable")]
        members = members[: _counts(row)[side][called]]
        title = f"{class_names(row)[side]}, called {('positive', 'negative')[called]}"
        yield _listed(f"{title}, the farthest from the threshold first", column, members)

    return Section(_CALLS[side][called], build)


def _left_out(column: NamedScores) -> Iterator[Block]:
    lacks_score = np.isnan(column.sample.scores[column.score])
    yield _listed(
        "Without a class, a score or an id",
        column,
        np.flatnonzero(lacks_score | ~column.sample.is_used),
    )


def _listed(title: str, column: NamedScores, members: np.ndarray) -> Block:
    if len(members) == 0:
        return Paragraph("There are none.")
    if len(members) > MOST_LISTED:
        title += f" ({MOST_LISTED:,} of {len(members):,})"
    members = members[:MOST_LISTED]
    who = column.sample.identify(members)
    scores = column.sample.scores[column.score][members].tolist()
    return ReportTable(title, [*who, column.score], list(zip(*who.values(), scores, strict=True)))
