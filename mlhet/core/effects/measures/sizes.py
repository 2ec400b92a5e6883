"""The effect sizes of Schnack & Kahn (2016) for any number of samples, score columns and groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from mlhet.core.data.options import Jobs, Seed, checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.data.study_options import Competing, Horizon
from mlhet.core.effects.columns import (
    NamedScores,
    account_of,
    columns_in,
    count_rows,
    gathered,
    on_shared_subjects,
)
from mlhet.core.effects.gaps import Gap, adjusted_together
from mlhet.core.effects.intake import Scores, sample_keywords, sample_of
from mlhet.core.effects.measures import notes
from mlhet.core.effects.measures.column import Measures, Ranking, measure
from mlhet.core.effects.measures.curves import ScoreCurves
from mlhet.core.effects.measures.groups import gaps_in
from mlhet.core.effects.measures.macro import macro_auc
from mlhet.core.effects.measures.pooling import GroupAreas, Pooled, can_pool
from mlhet.core.effects.measures.thresholds import (
    Threshold,
    choose_threshold,
    cross_validate,
    fitted_rule,
    step,
)
from mlhet.core.effects.options import (
    GroupKind,
    Interval,
    Measuring,
    Partial,
    PooledSd,
    Prevalence,
    Reference,
    Resamples,
    Sensitivity,
    Specificity,
    ThresholdRule,
)
from mlhet.core.effects.ordered.auc import auc_of_sorted
from mlhet.core.effects.ordered.ranks import within_jobs
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Estimate, Result
from mlhet.core.work import Work

_MEASURES = frozenset(field.name for field in fields(Measures)) | {"average_precision"}


@dataclass(frozen=True, repr=False, eq=False)
class EffectSizes(Result):
    """With one score column, its measures are attributes of the result too: `result.auc.value`."""

    overall: tuple[Measures, ...]
    """Each score column of each sample, over all its rows."""
    groups: tuple[tuple[Measures, ...], ...]
    """For each of `overall`, its groups; empty without `by`."""
    within: tuple[GroupAreas | None, ...]
    """For each of `overall`, its AUC within the groups; without `by`, within a file's column of sites."""
    by_name: str | None
    id_name: str | None
    settings: Measuring
    columns: tuple[NamedScores, ...]
    """For each of `overall`, the rows that it was measured on."""
    macro_auc: Estimate | None = None
    """The mean AUC of one sample's three or more classes, each against the rest."""

    @property
    def horizon(self) -> float | None:
        return self.columns[0].sample.study.horizon

    @property
    def reference(self) -> str | None:
        """None unless the groups are fixed."""
        return self.columns[0].sample.reference

    @cached_property
    def differences(self) -> tuple[Gap, ...]:
        """Of each fixed group from the reference."""
        return adjusted_together(
            gap
            for column, whole, groups in zip(self.columns, self.overall, self.groups, strict=True)
            for gap in gaps_in(column.sample, whole, groups, self.settings.prevalence)
        )

    @property
    def pooled(self) -> tuple[Pooled | None, ...]:
        """For each of `overall`; None unless two or more groups could be pooled."""
        return tuple(groups.pooled if groups else None for groups in self.within)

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

        stale = (*self._threshold_notes(), *self.threshold_cautions())
        result = replace(
            self, overall=moved(self.overall), groups=tuple(map(moved, self.groups)), settings=settings
        )
        return replace(
            result,
            notes=(*(note for note in self.notes if note not in stale), *result._threshold_notes()),
            cautions=tuple(caution for caution in self.cautions if caution not in stale),
        )

    def stepped_threshold(self, steps: int, score: int = 0) -> float:
        """A short decimal `steps` above (or below) the threshold of `overall[score]`.

        A step passes one distinct score, or half a percent of a class of more than 200.
        """
        row = self.overall[score]
        return step(row.curves.knots, row.threshold, steps) if len(row.curves.knots) else row.threshold

    def _threshold_notes(self) -> tuple[str, ...]:
        return gathered(self.every_row, notes.on_threshold)

    def threshold_cautions(self) -> tuple[str, ...]:
        """Those of `cautions` that concern only the rates at the threshold."""
        return tuple(notes.cautions_on_threshold(self.overall))

    def __getattr__(self, name: str) -> Any:
        if name not in _MEASURES:
            raise AttributeError(f"'EffectSizes' object has no attribute {name!r}")
        if len(self.overall) != 1:
            raise AttributeError(f"There are {len(self.overall)} score columns: use .overall[i].{name}")
        return getattr(self.overall[0], name)


@checked
def effect_sizes(
    labels: ArrayLike,
    scores: Scores,
    *,
    positive: Positive = None,
    negative: Negative = None,
    threshold: ThresholdRule = None,
    sensitivity: Sensitivity = None,
    specificity: Specificity = None,
    prevalence: Prevalence = None,
    partial: Partial = None,
    by: ArrayLike | None = None,
    groups: GroupKind = None,
    reference: Reference = None,
    id: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    count: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: Horizon = None,
    competing: Competing = None,
    na: Na = (),
    ci: Interval = Measuring.ci,
    pooled_sd: PooledSd = Measuring.pooled_sd,
    resamples: Resamples = Measuring.resamples,
    seed: Seed = Measuring.seed,
    jobs: Jobs = None,
    work: Work | None = None,
) -> EffectSizes:
    """Accuracies, the AUC and four effect sizes, each with a 95% interval.

    `scores` is one column, or a data frame or dict of several; or with three or more classes, a column of
    probabilities for each. `by`, `id`, `sample_weight`, `count` and `time` are columns too: each row's group,
    subject, sampling weight, count and follow-up time. The other options are those of `mlhet effect`.
    """
    settings = Measuring.among(locals())
    sample = sample_of(labels, scores, na=na, **sample_keywords(locals()))
    return measure_samples([sample], settings, jobs=jobs, work=work)


def measure_samples(
    samples: Sequence[ScoreSample],
    settings: Measuring,
    *,
    jobs: int | None = None,
    work: Work | None = None,
    pooling: bool = True,
) -> EffectSizes:
    """`effect_sizes` of loaded files, in one table."""
    work = work or Work()
    columns = columns_in(samples)
    work.start("Measuring", count_rows(columns) * (settings.resamples if settings.ci == "bootstrap" else 1))
    with within_jobs(jobs):
        measured = [_measure_column(column, settings, jobs, work) for column in columns]
    result = EffectSizes(
        overall=tuple(whole for whole, *_ in measured),
        groups=tuple(tuple(groups) for _, *groups in measured),
        within=tuple(
            _within(column, groups) if pooling else None
            for column, (_, *groups) in zip(columns, measured, strict=True)
        ),
        by_name=next((sample.by_name for sample in samples if sample.groups), None),
        id_name=next((sample.id_name for sample in samples if sample.subjects is not None), None),
        settings=settings,
        columns=tuple(columns),
        macro_auc=macro_auc(samples[0]) if len(samples) == 1 and samples[0].classes_by_score else None,
    )
    return (
        result.with_notes(
            *gathered(result.every_row, notes.on_scores),
            *(_on_pooling(result, samples) if pooling and result.reference is None else ()),
            *result._threshold_notes(),
        )
        .with_cautions(*gathered(result.overall, notes.cautions_on_scores), *result.threshold_cautions())
        .with_account(account_of(samples))
    )


def _measure_column(column: NamedScores, settings: Measuring, jobs: int | None, work: Work) -> list[Measures]:
    """The measures over all rows, then those of each group at the same threshold."""
    identity, scores = column.whole()
    threshold = choose_threshold(scores, identity.signed, settings)
    whole = measure(identity, scores, threshold, settings, jobs, work)
    if fitted := fitted_rule(settings):
        whole = replace(
            whole, cross_validated=cross_validate(scores, fitted[1], identity.signed, settings, work)
        )
    return [whole, *(measure(*group, threshold, settings, jobs, work) for group in column.groups())]


def _within(column: NamedScores, groups: Sequence[Measures]) -> GroupAreas | None:
    if (grouped := column.grouped) is None:
        return None
    areas: dict[str, Ranking] = {str(row.group): row for row in groups} or {
        str(site.group): Ranking(auc=auc_of_sorted(scores), curves=ScoreCurves(scores))
        for site, scores in grouped.groups()
    }
    return GroupAreas.of(column.name, str(grouped.sample.by_name), areas, grouped.sample.reference)


def _on_pooling(result: EffectSizes, samples: Sequence[ScoreSample]) -> Iterator[str]:
    yield from on_shared_subjects(samples)
    groups = [row for among in result.groups for row in among]
    if left_out := [row.name for row in groups if not can_pool(row.auc)]:
        yield f"Left out of the pooling, as their AUC has no variance: {listing(left_out)}."
    perfect = dict.fromkeys(name for each in result.within if each for name in each.nearly_perfect)
    if perfect and groups:
        yield (
            "An AUC at or very near 0 or 1 is pooled with the error that its confidence limit implies: "
            f"{listing(perfect)}."
        )
    counts = [
        pooled.n_groups if pooled else 0
        for pooled, among in zip(result.pooled, result.groups, strict=True)
        if among
    ]
    if counts and min(counts) < 3:
        yield "Pooling needs two groups with both classes, and a prediction interval needs three."
