"""The sections on groups: forests and pooling for sites, and each group's own curves for fixed groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from mlhet.core.effects.calibration.analysis import Calibration
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.core.effects.calibration.pooling import SCALES, PooledCalibration, entry_of
from mlhet.views.effects.calibration.charts import calibration_chart, overview, side_by_side
from mlhet.views.effects.calibration.decisions import decisions
from mlhet.views.effects.calibration.wording import LABELS, caption, weighted_for
from mlhet.views.effects.charts import MOST_FORESTS, pooled_forest
from mlhet.views.effects.gaps import gap_tables
from mlhet.views.effects.wording import group_noun, range_text
from mlhet.views.report import Block, Cell, Forest, PValue, ReportTable, Section, StandsFor


def alone(row: Calibrated) -> Section | None:
    """What a row of a table opens in the app."""
    if row.is_test or not row.scores.size:
        return None
    return Section(row.name, lambda: overview([row], "", f"Calibration of {row.name}"))


def fixed_sections(result: Calibration) -> list[Section]:
    return [
        Section("Groups", lambda: islice(_fixed(result), 1)),
        Section("Differences", lambda: gap_tables(result.differences, LABELS)),
        Section("Curves by group", lambda: islice(_fixed(result), 1, None)),
        Section("Net benefit by group", lambda: decisions(result.results), is_detail=True),
    ]


def _fixed(result: Calibration) -> Iterator[Block]:
    by_name = str(result.by_name)
    models = [groups for groups in result.groups if not groups[0].is_test]
    rows = [row for groups in models for row in groups]
    for keys in ("observed_expected", "slope"), ("intercept", "brier"), discrimination(result):
        table = replace(
            side_by_side(rows, by_name, keys),
            opens=lambda at, _: alone(rows[at]),
            stands_for=() if result.is_cut else [StandsFor(by_name, row.group) for row in rows],
        )
        yield table if "slope" in keys else replace(table, is_detail=True)
        for groups in models[:MOST_FORESTS] if "slope" in keys else ():
            named = [replace(row, name=str(row.group)) for row in groups] if models[1:] else groups
            yield calibration_chart(named, f"Calibration of {groups[0].score} by {by_name}")


def discrimination(result: Calibration) -> tuple[str, ...]:
    return ("auc",) if result.horizon is None else ("auc", "concordance")


def sampled_sections(result: Calibration) -> list[Section]:
    by_name = next((pooled.by_name for pooled in result.pooled if pooled), None)
    if by_name is None:
        return []
    sections = [
        Section(f"{group_noun(by_name).capitalize()}s", lambda: _forests(result, "observed_expected"))
    ]
    if result.by_name:
        sections.append(Section("Slopes", lambda: _forests(result, "slope")))
        sections.append(Section("Pooling", lambda: _pooling(result)))
    return sections


def _forests(result: Calibration, key: str) -> Iterator[Block]:
    grouped = [
        (groups, pooled) for groups, pooled in zip(result.groups, result.pooled, strict=True) if pooled
    ]
    return (_forest(*each, key) for each in grouped[:MOST_FORESTS])


def _forest(groups: Sequence[Calibrated], pooled: PooledCalibration, key: str) -> Forest:
    noun = group_noun(pooled.by_name)
    forest = pooled_forest(
        f"{LABELS[key]} of {pooled.name} by {pooled.by_name}",
        LABELS[key],
        [(str(row.group), getattr(row, key)) for row in groups],
        getattr(pooled, key),
        used=[entry_of(row, key) is not None for row in groups],
        noun=noun,
        reference=1,
        details={"Pos.": [row.n_positive for row in groups], "Neg.": [row.n_negative for row in groups]},
        opens=lambda at: alone(groups[at]),
    )
    return replace(
        forest,
        stands_for=[StandsFor(pooled.by_name, row.group) for row in groups],
        caption=caption(
            f"Each {noun}'s estimate with its 95% interval; the ideal is 1.",
            f"Below are the random-effects mean and the 95% prediction interval for a new {noun}."
            * (len(forest.summaries) > 1),
            "Pos. and Neg. count the rows with and without the outcome.",
            weighted_for(groups[0]),
        ),
    )


def _pooling(result: Calibration) -> Iterator[Block]:
    for pooled in filter(None, result.pooled):
        noun = group_noun(pooled.by_name)
        rows: list[list[Cell]] = [
            [
                LABELS[key],
                each.mean,
                range_text(each.prediction, 3),
                f"{each.i_squared:.0%}",
                PValue(each.homogeneity_p),
            ]
            for key in SCALES
            if (each := getattr(pooled, key))
        ]
        words = (
            f"Random-effects means with 95% intervals, and the 95% prediction interval for a new {noun}. I² "
            f"is the share of the {noun}s' differences that is not chance, and p tests that they are all "
            "alike."
        )
        if rows:
            yield ReportTable(pooled.name, ["", "Pooled", f"New {noun}", "I²", "p"], rows, caption=words)
    groups = [row for row in result.results if not row.is_test]
    yield side_by_side(groups, str(result.by_name), ("intercept", "brier"))
    yield replace(side_by_side(groups, str(result.by_name), discrimination(result)), is_detail=True)
