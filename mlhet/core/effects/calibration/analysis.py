"""The calibration and clinical use of any number of samples, columns of probabilities and groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from mlhet.core.data.options import Jobs, checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.data.study_options import Horizon
from mlhet.core.effects.calibration.decisions import DecisionCurve, Span
from mlhet.core.effects.calibration.measures import Calibrated, calibrate_in
from mlhet.core.effects.calibration.notes import cautions_on, notes_on
from mlhet.core.effects.calibration.options import PopulationShare, Thresholds
from mlhet.core.effects.calibration.pooling import SCALES, PooledCalibration, entry_of, pool_groups
from mlhet.core.effects.calibration.population import KnownOutcomes
from mlhet.core.effects.columns import (
    Identity,
    NamedScores,
    account_of,
    columns_in,
    count_rows,
    gathered,
    on_shared_subjects,
)
from mlhet.core.effects.gaps import Gap, adjusted_together, gaps_between
from mlhet.core.effects.intake import Scores, sample_keywords, sample_of
from mlhet.core.effects.options import GroupKind
from mlhet.core.effects.ordered.auc import auc_statistic
from mlhet.core.effects.ordered.ranks import SortedScores, within_jobs
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.influence import Statistic
from mlhet.core.work import Work

COMPARED = ("observed_expected", "intercept", "slope", "brier", "auc")
"""The measures in which fixed groups are compared."""


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    overall: tuple[Calibrated, ...]
    """Each column of each sample, over all its rows."""
    groups: tuple[tuple[Calibrated, ...], ...]
    """For each of `overall`, its groups; without `by`, the sites of a file that has a column of them."""
    pooled: tuple[PooledCalibration | None, ...]
    """For each of `overall`; None without groups, or where they are fixed."""
    differences: tuple[Gap, ...]
    """The differences of each fixed group from the reference group."""
    by_name: str | None
    id_name: str | None
    reference: str | None
    """None unless the groups are fixed."""
    prevalence: float | None
    thresholds: Span | None
    is_cut: bool
    """Whether the groups are ranges of a number."""

    @property
    def results(self) -> tuple[Calibrated, ...]:
        """The rows of the table: the groups if they were asked for, else the columns."""
        return tuple(row for among in self.groups for row in among) if self.by_name else self.overall

    @property
    def horizon(self) -> float | None:
        return self.overall[0].horizon

    @property
    def is_by_class(self) -> bool:
        """Whether the columns are three or more classes' probabilities, each judged against the rest."""
        return any(row.is_one_of_classes for row in self.overall)

    def net_benefit(self, row: Calibrated) -> DecisionCurve:
        return row.net_benefit


@checked
def calibration(
    labels: ArrayLike,
    probabilities: Scores,
    *,
    positive: Positive = None,
    negative: Negative = None,
    prevalence: PopulationShare = None,
    thresholds: Thresholds = None,
    by: ArrayLike | None = None,
    groups: GroupKind = None,
    reference: object = None,
    id: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    count: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: Horizon = None,
    competing: object = None,
    na: Na = (),
    jobs: Jobs = None,
    work: Work | None = None,
) -> Calibration:
    """Observed over expected, the intercept, the slope, the Brier score, and the two curves.

    `probabilities` are of the positive class: one column, or a data frame or dict of several; or with three
    or more classes, a column for each. `by`, `id`, `sample_weight`, `count` and `time` are columns too. With
    `time`, the labels say how each follow-up ended, and the probabilities are risks by the `horizon`.
    `prevalence` reweights the classes of a case-control sample.
    """
    sample = sample_of(labels, probabilities, na=na, **sample_keywords(locals()))
    return calibrate_samples([sample], prevalence, thresholds, jobs=jobs, work=work)


def calibrate_samples(
    samples: Sequence[ScoreSample],
    prevalence: float | None = None,
    thresholds: Span | None = None,
    *,
    jobs: int | None = None,
    work: Work | None = None,
) -> Calibration:
    """`calibration` of loaded files, in one table."""
    work = work or Work()
    columns = columns_in(samples)
    if prevalence is not None and any(sample.classes_by_score for sample in samples):
        raise InputError(
            "--prevalence is that of one class. Name it with --positive and --negative=rest, or give each "
            "row a --sample-weight.",
            "--prevalence",
        )
    work.start("Calibrating", count_rows([column.grouped or column for column in columns]))
    with within_jobs(jobs):
        wholes = [column.whole() for column in columns]
        _require_probabilities(wholes)
        measured = [
            list(_calibrate_column(column, *whole, prevalence, thresholds, work))
            for column, whole in zip(columns, wholes, strict=True)
        ]
    overall = tuple(whole for whole, *_ in measured)
    groups = tuple(tuple(among) for _, *among in measured)
    result = Calibration(
        overall=overall,
        groups=groups,
        pooled=tuple(map(_pooled, columns, groups)),
        differences=adjusted_together(gap for gaps in map(_gaps, columns, groups) for gap in gaps),
        by_name=next((sample.by_name for sample in samples if sample.groups), None),
        id_name=next((sample.id_name for sample in samples if sample.subjects is not None), None),
        reference=next((sample.reference for sample in samples if sample.reference is not None), None),
        prevalence=prevalence,
        thresholds=thresholds,
        is_cut=any(sample.is_cut for sample in samples),
    )
    listed = [*overall, *(result.results if result.by_name else ())]
    judged = listed if result.reference is not None else overall
    return (
        result.with_notes(*gathered(listed, notes_on), *_on_pooling(result, samples))
        .with_cautions(*gathered(judged, cautions_on), *_on_prevalence(result))
        .with_account(account_of(samples))
    )


def _calibrate_column(
    column: NamedScores,
    identity: Identity,
    scores: SortedScores,
    prevalence: float | None,
    thresholds: Span | None,
    work: Work,
) -> Iterator[Calibrated]:
    population, is_test = KnownOutcomes.of(scores, prevalence), not scores.could_be_probabilities
    yield calibrate_in(population, identity, thresholds, is_test)
    work.advance()
    for group, of_group in grouped.groups() if (grouped := column.grouped) else ():
        yield calibrate_in(population.of_group(of_group), group, thresholds, is_test)
        work.advance()


def _require_probabilities(columns: Sequence[tuple[Identity, SortedScores]]) -> None:
    """Refuse scores that are not probabilities. A 0/1 test is allowed beside a model, for comparison."""
    has_model = any(scores.could_be_probabilities for _, scores in columns)
    for identity, scores in columns:
        lowest, highest = scores.span
        lowest, highest = float(scores.lost.min(initial=lowest)), float(scores.lost.max(initial=highest))
        if lowest < 0 or highest > 1:
            hint = " If they are percentages, divide them by 100." * (lowest >= 0 and 10 < highest <= 100)
            cause = f"runs from {lowest:.6g} to {highest:.6g}, but probabilities lie between 0 and 1.{hint}"
        elif not has_model:
            cause = "holds only 0 and 1, which are predicted labels and not probabilities."
        else:
            continue
        where = f"{identity.source}: " if identity.source else ""
        raise InputError(
            f'{where}"{identity.score}" {cause} Calibration needs probabilities (--score); '
            "`mlhet effect` takes any score.",
            "--score",
        )


def _pooled(column: NamedScores, groups: Sequence[Calibrated]) -> PooledCalibration | None:
    grouped = column.grouped
    if grouped is None or grouped.sample.reference is not None or groups[0].is_test:
        return None
    return pool_groups(column.name, str(grouped.sample.by_name), groups)


def _gaps(column: NamedScores, groups: Sequence[Calibrated]) -> list[Gap]:
    def estimates(row: Calibrated) -> dict[str, Estimate]:
        return {key: getattr(row, key) for key in COMPARED}

    def statistics(row: Calibrated) -> tuple[SortedScores, dict[str, Statistic]]:
        of_auc = {"auc": auc_statistic(row.scores)} if row.scores.has_both_classes else {}
        return row.scores, {**row.statistics, **of_auc}

    sample = column.sample
    if sample.reference is None or groups[0].is_test:
        return []
    return gaps_between(
        groups, sample.reference, estimates, statistics if sample.groups_share_subjects else None
    )


def _on_prevalence(result: Calibration) -> Iterator[str]:
    if result.prevalence and result.by_name:
        yield (
            f"With --prevalence, cases and controls are taken to be drawn at the same rates in every group. "
            f"If they were matched on {result.by_name}, only the groups' slopes and AUCs hold."
        )


def _on_pooling(result: Calibration, samples: Sequence[ScoreSample]) -> Iterator[str]:
    if not (result.by_name and any(result.pooled)):
        return
    yield from on_shared_subjects(samples)
    rows = [row for row in result.results if not row.is_test]
    if partial := [row.name for row in rows if not all(entry_of(row, key) for key in SCALES)]:
        yield f"These groups lack some measures, and are pooled only for the others: {listing(partial)}."
    if without := [row.name for row in rows if row.observed_expected.value == 0]:
        yield (
            "These groups have no positives, and are pooled as if they had half a positive: "
            f"{listing(without)}."
        )
    if any(0 < len(among) < 3 for among in result.groups):
        yield "Pooling needs two groups, and a prediction interval needs three."
