"""The effect sizes of Schnack & Kahn (2016) for any number of samples, score columns and groups."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import PurePath
from typing import Any

from mlhet.core.effects.measures import notes
from mlhet.core.effects.measures.column import Identity, Measures, measure
from mlhet.core.effects.measures.pooling import Pooled, can_pool, pool
from mlhet.core.effects.measures.ranks import within_jobs
from mlhet.core.effects.measures.thresholds import (
    Threshold,
    choose_threshold,
    cross_validate,
    fitted_rule,
    step,
)
from mlhet.core.effects.options import Interval, Measuring, PooledSd
from mlhet.core.effects.rows import Rows
from mlhet.core.effects.sample import ScoreSample, sample_of
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Result
from mlhet.core.work import Work

MAX_ROWS = 100_000
"""Of the table: score columns times groups."""

_MEASURES = frozenset(field.name for field in fields(Measures))


@dataclass(frozen=True, repr=False, eq=False)
class EffectSizes(Result):
    """With one score column, its measures are attributes of the result too: `result.auc.value`."""

    overall: tuple[Measures, ...]
    """Each score column of each sample, over all its rows."""
    groups: tuple[tuple[Measures, ...], ...]
    """For each of `overall`, its groups; empty without `by`."""
    pooled: tuple[Pooled | None, ...]
    """For each of `overall`; None unless two or more groups could be pooled."""
    by_name: str | None
    id_name: str | None
    settings: Measuring

    @property
    def results(self) -> tuple[Measures, ...]:
        """The rows of the table: the groups if there are any, else the score columns."""
        return tuple(
            row for whole, groups in zip(self.overall, self.groups, strict=True) for row in groups or [whole]
        )

    @property
    def every_row(self) -> list[Measures]:
        return [
            row for whole, groups in zip(self.overall, self.groups, strict=True) for row in (whole, *groups)
        ]

    def at_threshold(self, threshold: float) -> "EffectSizes":
        """What the same call gives with this threshold, without sorting again."""
        settings = replace(self.settings, threshold=threshold, sensitivity=None, specificity=None)
        if not isinstance(settings.threshold, float):
            raise InputError("at_threshold takes a number.", "--threshold")
        given = Threshold(settings.threshold, "given")

        def moved(rows: tuple[Measures, ...]) -> tuple[Measures, ...]:
            return tuple(row.at_threshold(given, settings.prevalence) for row in rows)

        stale = self._threshold_notes()
        result = replace(
            self, overall=moved(self.overall), groups=tuple(map(moved, self.groups)), settings=settings
        )
        return replace(
            result, notes=(*(note for note in self.notes if note not in stale), *result._threshold_notes())
        )

    def stepped_threshold(self, steps: int, score: int = 0) -> float:
        """A short decimal `steps` above (or below) the threshold of `overall[score]`.

        A step passes one distinct score, or half a percent of a class of more than 200.
        """
        row = self.overall[score]
        return step(row.curves.knots, row.threshold, steps) if len(row.curves.knots) else row.threshold

    def _threshold_notes(self) -> tuple[str, ...]:
        return notes.gathered(self.every_row, notes.on_threshold)

    def __getattr__(self, name: str) -> Any:
        if name not in _MEASURES:
            raise AttributeError(f"'EffectSizes' object has no attribute {name!r}")
        if len(self.overall) != 1:
            raise AttributeError(f"There are {len(self.overall)} score columns: use .overall[i].{name}")
        return getattr(self.overall[0], name)


def effect_sizes(
    labels: Any,
    scores: Any,
    *,
    positive: object = None,
    threshold: float | str | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    prevalence: float | None = None,
    partial: tuple[float, float] | None = None,
    by: Any = None,
    id: Any = None,
    ci: Interval = "logit",
    pooled_sd: PooledSd = "weighted",
    resamples: int = 2000,
    seed: int = 0,
    jobs: int | None = None,
    work: Work | None = None,
) -> EffectSizes:
    """Accuracies, the AUC and four effect sizes, each with a 95% interval.

    `scores` is one column, or a data frame or dict of several. `by` and `id` are columns too: each row's
    group and subject. The other options are those of `mlhet effect`.
    """
    settings = Measuring(
        positive=positive,
        threshold=threshold,
        sensitivity=sensitivity,
        specificity=specificity,
        prevalence=prevalence,
        partial=partial,
        ci=ci,
        pooled_sd=pooled_sd,
        resamples=resamples,
        seed=seed,
    )
    return measure_samples([sample_of(labels, scores, by=by, id=id)], settings, jobs=jobs, work=work)


def measure_samples(
    samples: Sequence[ScoreSample], settings: Measuring, *, jobs: int | None = None, work: Work | None = None
) -> EffectSizes:
    """`effect_sizes` of loaded files, in one table."""
    return measure_rows(
        [Rows.of(sample, settings.positive) for sample in samples], settings, jobs, work or Work()
    )


def measure_rows(
    tables: Sequence[Rows], settings: Measuring, jobs: int | None, work: Work, *, pooling: bool = True
) -> EffectSizes:
    columns = [(rows, score) for rows in tables for score in rows.sample.scores]
    total = sum(1 + len(rows.groups) for rows, _ in columns)
    if not 1 <= total <= MAX_ROWS:
        raise InputError(f"The table would have {total:,} rows; it takes from 1 to {MAX_ROWS:,}.", "--score")
    work.start("Measuring", total * (settings.resamples if settings.ci == "bootstrap" else 1))
    with within_jobs(jobs):
        measured = [
            _measure_column(rows, score, name, len(columns) > 1, settings, jobs, work)
            for (rows, score), name in zip(columns, _names(tables), strict=True)
        ]
    result = EffectSizes(
        overall=tuple(whole for whole, *_ in measured),
        groups=tuple(tuple(groups) for _, *groups in measured),
        pooled=tuple(pool(whole.name, groups) if pooling else None for whole, *groups in measured),
        by_name=next((rows.sample.by_name for rows in tables if rows.groups), None),
        id_name=next((rows.sample.id_name for rows in tables if rows.subjects is not None), None),
        settings=settings,
    )
    return result.with_notes(
        *dict.fromkeys(note for rows in tables for note in _on_table(rows, len(tables) > 1)),
        *notes.gathered(result.every_row, notes.on_scores),
        *(_on_pooling(result, tables) if pooling else ()),
        *result._threshold_notes(),
    )


def _measure_column(
    rows: Rows, score: str, name: str, among_others: bool, settings: Measuring, jobs: int | None, work: Work
) -> list[Measures]:
    """The measures over all rows, then those of each group at the same threshold."""
    scores, classes = rows.sorted(score), rows.classes
    identity = Identity(
        name=name,
        source=rows.sample.source,
        label=rows.sample.label_name,
        score=score,
        positive=classes.positive,
        negative=classes.negative,
        signed=classes.signed,
        n_dropped=len(classes.is_positive) - scores.size,
    )
    threshold = choose_threshold(scores, identity.signed, settings)
    whole = measure(identity, scores, threshold, settings, jobs, work)
    if fitted := fitted_rule(settings):
        whole = replace(
            whole, cross_validated=cross_validate(scores, fitted[1], identity.signed, settings, work)
        )
    measured = [whole]
    for group, members in rows.groups.items():
        scores = rows.sorted_among(score, members)
        own_name = f"{name}, {group}" if among_others else group
        own = replace(identity, name=own_name, group=group, n_dropped=len(members) - scores.size)
        measured.append(measure(own, scores, threshold, settings, jobs, work))
    return measured


def _names(tables: Sequence[Rows]) -> Iterator[str]:
    """The shortest names that tell the columns apart."""
    seen: Counter[str] = Counter()
    one_each = all(len(rows.sample.scores) == 1 for rows in tables)
    paths = {rows.sample.source for rows in tables}
    folders_matter = len({PurePath(path).name for path in paths}) < len(paths)
    for rows in tables:
        source = rows.sample.source if folders_matter else PurePath(rows.sample.source).name
        seen[source] += 1
        source = source if seen[source] == 1 else f"{source} ({seen[source]})"
        for score in rows.sample.scores:
            yield score if len(tables) == 1 else source if one_each else f"{source}: {score}"


def _on_table(rows: Rows, among_others: bool) -> Iterator[str]:
    sample = rows.sample
    where = f"{sample.source}: " if among_others else ""
    yield from (note if sample.source in note else where + note for note in sample.notes)
    if rows.n_without_subject:
        yield f"{where}Rows with no value in '{sample.id_name}' ({rows.n_without_subject:,}) are left out."
    ungrouped = len(rows.classes.is_positive) - sum(map(len, rows.groups.values()))
    if rows.groups and ungrouped:
        yield f"{where}Rows with no value in '{sample.by_name}' ({ungrouped:,}) are in no group."


def _on_pooling(result: EffectSizes, tables: Sequence[Rows]) -> Iterator[str]:
    if any(rows.groups_share_subjects for rows in tables):
        yield "Some subjects are in more than one group, but the pooling takes the groups as independent."
    groups = [row for among in result.groups for row in among]
    if left_out := [row.name for row in groups if not can_pool(row)]:
        yield f"Left out of the pooling, as their AUC has no variance: {listing(left_out)}."
    if perfect := [row.name for row in groups if can_pool(row) and row.auc.se == 0]:
        yield f"With an AUC of 0 or 1, pooled as if the closest two subjects were tied: {listing(perfect)}."
    counts = [
        pooled.n_groups if pooled else 0
        for pooled, among in zip(result.pooled, result.groups, strict=True)
        if among
    ]
    if counts and min(counts) < 3:
        yield "Pooling needs two groups with both classes, and a prediction interval needs three."
