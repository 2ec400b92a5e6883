"""The calibration and clinical use of any number of samples, columns of probabilities and groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from mlhet.core.data.options import Jobs, checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.effects.calibration.decisions import DecisionCurve, decision_curve
from mlhet.core.effects.calibration.measures import Calibrated, calibrate
from mlhet.core.effects.calibration.notes import cautions_on, notes_on, on_prevalence
from mlhet.core.effects.calibration.pooling import SCALES, PooledCalibration, entry_of, pool_groups
from mlhet.core.effects.columns import Identity, NamedScores, account_of, columns_in, count_rows
from mlhet.core.effects.measures.notes import gathered, on_shared_subjects
from mlhet.core.effects.options import PopulationShare
from mlhet.core.effects.ordered.ranks import SortedScores, within_jobs
from mlhet.core.effects.sample import Scores, ScoreSample, sample_of
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Result
from mlhet.core.work import Work


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    overall: tuple[Calibrated, ...]
    """Each column of each sample, over all its rows."""
    groups: tuple[tuple[Calibrated, ...], ...]
    """For each of `overall`, its groups; without `by`, the sites of a file that has a column of them."""
    pooled: tuple[PooledCalibration | None, ...]
    """For each of `overall`; None without groups."""
    by_name: str | None
    id_name: str | None
    prevalence: float | None

    @property
    def results(self) -> tuple[Calibrated, ...]:
        """The rows of the table: the groups if they were asked for, else the columns."""
        return tuple(row for among in self.groups for row in among) if self.by_name else self.overall

    def net_benefit(self, row: Calibrated) -> DecisionCurve:
        return decision_curve(row.scores, self.prevalence)


@checked
def calibration(
    labels: ArrayLike,
    probabilities: Scores,
    *,
    positive: Positive = None,
    negative: Negative = None,
    prevalence: PopulationShare = None,
    by: ArrayLike | None = None,
    id: ArrayLike | None = None,
    na: Na = (),
    jobs: Jobs = None,
    work: Work | None = None,
) -> Calibration:
    """Observed over expected, the intercept, the slope, the Brier score, and the two curves.

    `probabilities` are of the positive class: one column, or a data frame or dict of several. `by` and `id`
    are columns too: each row's group and subject. `prevalence` reweights the net benefit.
    """
    sample = sample_of(labels, probabilities, positive=positive, negative=negative, by=by, id=id, na=na)
    return calibrate_samples([sample], prevalence, jobs=jobs, work=work)


def calibrate_samples(
    samples: Sequence[ScoreSample],
    prevalence: float | None,
    *,
    jobs: int | None = None,
    work: Work | None = None,
) -> Calibration:
    """`calibration` of loaded files, in one table."""
    work = work or Work()
    columns = columns_in(samples)
    work.start("Calibrating", count_rows([column.grouped or column for column in columns]))
    with within_jobs(jobs):
        measured = [list(_calibrate_column(column, work)) for column in columns]
    overall = tuple(whole for whole, *_ in measured)
    groups = tuple(tuple(among) for _, *among in measured)
    result = Calibration(
        overall=overall,
        groups=groups,
        pooled=tuple(
            pool_groups(column.name, str(grouped.sample.by_name), among)
            if (grouped := column.grouped)
            else None
            for column, among in zip(columns, groups, strict=True)
        ),
        by_name=next((sample.by_name for sample in samples if sample.groups), None),
        id_name=next((sample.id_name for sample in samples if sample.subjects is not None), None),
        prevalence=prevalence,
    )
    listed = [*overall, *(result.results if result.by_name else ())]
    return (
        result.with_notes(*gathered(listed, notes_on), *_on_pooling(result, samples))
        .with_cautions(*gathered(overall, cautions_on), *on_prevalence(prevalence))
        .with_account(account_of(samples))
    )


def _calibrate_column(column: NamedScores, work: Work) -> Iterator[Calibrated]:
    whole = column.whole()
    _require_probabilities(*whole)
    yield calibrate(*whole)
    work.advance()
    for group in grouped.groups() if (grouped := column.grouped) else ():
        yield calibrate(*group)
        work.advance()


def _require_probabilities(identity: Identity, scores: SortedScores) -> None:
    if scores.could_be_probabilities:
        return
    lowest, highest = scores.span
    if lowest >= 0 and highest <= 1:
        cause = "holds only 0 and 1, which are a model's calls and not its probabilities."
    else:
        hint = " If they are percentages, divide them by 100." if lowest >= 0 and 10 < highest <= 100 else ""
        cause = f"runs from {lowest:.6g} to {highest:.6g}, but probabilities lie between 0 and 1.{hint}"
    where = f"{identity.source}: " if identity.source else ""
    raise InputError(
        f'{where}"{identity.score}" {cause} Calibration needs probabilities (--score); '
        "`mlhet effect` takes any score.",
        "--score",
    )


def _on_pooling(result: Calibration, samples: Sequence[ScoreSample]) -> Iterator[str]:
    if not result.by_name:
        return
    yield from on_shared_subjects(samples)
    if partial := [row.name for row in result.results if not all(entry_of(row, key) for key in SCALES)]:
        yield f"Left out of the pooling of the measures that they lack: {listing(partial)}."
    if without := [row.name for row in result.results if row.observed_expected.value == 0]:
        yield f"With no positives, pooled as if they had half of one: {listing(without)}."
    if any(0 < len(among) < 3 for among in result.groups):
        yield "Pooling needs two groups, and a prediction interval needs three."
