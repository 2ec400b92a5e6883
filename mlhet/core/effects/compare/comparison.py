"""Which of several scores, groups or samples has the higher AUC, and how much of an effect carries over."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mlhet.core.data.options import Jobs, checked
from mlhet.core.data.reading import Na, Negative, Positive
from mlhet.core.data.study_options import Competing, Horizon
from mlhet.core.effects.columns import on_shared_subjects
from mlhet.core.effects.compare.carryover import angle, f_from_ratio
from mlhet.core.effects.compare.differences import Pair, adjusted, overlapping, unpaired
from mlhet.core.effects.compare.paired import paired
from mlhet.core.effects.compare.pooled import PooledPair, pool_pairs
from mlhet.core.effects.intake import Scores, sample_keywords, sample_of
from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.sizes import EffectSizes, measure_samples
from mlhet.core.effects.options import GroupKind, Measuring, MeasuringKeywords, Overlap, Reference, Subtypes
from mlhet.core.effects.ordered.ranks import within_jobs
from mlhet.core.effects.sample import ScoreSample
from mlhet.core.errors import InputError, listing
from mlhet.core.result import Estimate, Result
from mlhet.core.stats.intervals import fieller_limits
from mlhet.core.work import Work

MAX_PAIRS = 200_000

Design = Literal["paired", "groups", "samples"]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Result):
    design: Design
    """Score columns of the same rows; groups of one sample; or a training and a test sample."""
    pairs: tuple[Pair, ...]
    pooled: tuple[PooledPair, ...]
    """Each two score columns' difference, pooled over the groups; empty without them."""
    sizes: EffectSizes
    """The measures of everything that was compared."""
    subtypes: float
    overlap: float

    @property
    def f(self) -> Estimate | None:
        """The heterogeneity factor, if one score was compared between two samples."""
        return self.pairs[0].f if len(self.pairs) == 1 else None


@checked
def compare_paired(
    labels: ArrayLike,
    scores: Scores,
    *,
    positive: Positive = None,
    negative: Negative = None,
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
    jobs: Jobs = None,
    work: Work | None = None,
    **options: Unpack[MeasuringKeywords],
) -> Comparison:
    """DeLong's tests between the columns of `scores`, a data frame or dict, with Holm's adjustment.

    Probabilities are also compared by their Brier scores. With `by`, the columns are compared within each
    group, and the differences are pooled over sampled groups; or, if there is one column, the groups are
    compared. The other keywords and `options` are those of `effect_sizes`.
    """
    sample = sample_of(labels, scores, na=na, **sample_keywords(locals()))
    return compare_samples([sample], Measuring(**options), jobs=jobs, work=work)


@checked
def compare_unpaired(
    train_labels: ArrayLike,
    train_scores: Scores,
    test_labels: ArrayLike,
    test_scores: Scores,
    *,
    positive: Positive = None,
    negative: Negative = None,
    na: Na = (),
    train_id: ArrayLike | None = None,
    test_id: ArrayLike | None = None,
    train_sample_weight: ArrayLike | None = None,
    test_sample_weight: ArrayLike | None = None,
    train_count: ArrayLike | None = None,
    test_count: ArrayLike | None = None,
    train_time: ArrayLike | None = None,
    test_time: ArrayLike | None = None,
    horizon: Horizon = None,
    competing: Competing = None,
    subtypes: Subtypes = 1,
    overlap: Overlap = 0,
    jobs: Jobs = None,
    work: Work | None = None,
    **options: Unpack[MeasuringKeywords],
) -> Comparison:
    """A model's AUC in two samples of different subjects, and the heterogeneity factor f.

    The training scores should be cross-validated. `subtypes` is the number of sites or subtypes in
    training, and `overlap` how many of them recur in the test sample. `options` are those of `effect_sizes`.
    """
    given = dict(locals())

    def sample(source: str) -> ScoreSample:
        own = {name.removeprefix(f"{source}_"): value for name, value in given.items()}
        return sample_of(own["labels"], own["scores"], na=na, source=source, **sample_keywords(own))

    samples = [sample("train"), sample("test")]
    return compare_samples(
        samples, Measuring(**options), subtypes=subtypes, overlap=overlap, jobs=jobs, work=work
    )


def compare_samples(
    samples: Sequence[ScoreSample],
    settings: Measuring,
    *,
    subtypes: float = 1,
    overlap: float = 0,
    jobs: int | None = None,
    work: Work | None = None,
) -> Comparison:
    """The comparison that loaded files call for: within one sample, or of a training and a test sample."""
    work = work or Work()
    design = _design(samples, subtypes, overlap)
    samples = _matched(*samples) if design == "samples" else samples
    sample = samples[0]
    total = _count_pairs(design, sample)
    if design == "groups" and sample.groups_share_subjects and settings.ci == "bootstrap":
        raise InputError(
            "Groups that share subjects are compared by DeLong's method. Leave out --ci.", "--ci"
        )
    sizes = measure_samples(samples, settings, jobs=jobs, work=work, pooling=False)
    work.start("Comparing", total)
    pairs: list[Pair] = []
    if design == "paired":
        probabilities = {row.score for row in sizes.overall if row.curves.scores.could_be_probabilities}
        with within_jobs(jobs):
            pairs = paired(sample, probabilities, settings, jobs, work)
    elif design == "groups":
        test = overlapping if sample.groups_share_subjects else unpaired
        for first, second in combinations(sizes.results, 2):
            pairs.append(test(first, second))
            work.advance()
    else:
        for train, new in zip(sizes.overall[:total], sizes.overall[total:], strict=True):
            ratio = _ratio(new, train)
            f = ratio.through(lambda each: _as_cosine(f_from_ratio(each, subtypes, overlap)))
            pairs.append(replace(unpaired(train, new), ratio=ratio, f=f, angle=angle(f.value)))
    pooled = pool_pairs(pairs) if sample.reference is None else ()
    on_rates = sizes.threshold_cautions()  # which no test rests on
    notes = (
        *sizes.notes,
        *on_rates,
        *dict.fromkeys(_notes(design, pairs, samples)),
        *_on_pooling(pooled, sample),
    )
    cautions = (
        *(each for each in sizes.cautions if each not in on_rates),
        *_cautions(design, pairs, samples, sizes),
    )
    return Comparison(
        design,
        adjusted(pairs),
        pooled,
        sizes,
        subtypes,
        overlap,
        cautions=cautions,
        notes=notes,
        understood=sizes.understood,
    )


def _as_cosine(f: float) -> float:
    return math.copysign(1, f) if abs(f) > 1 else f


def _design(samples: Sequence[ScoreSample], subtypes: float, overlap: float) -> Design:
    for sample in (sample for sample in samples if sample.classes_by_score):
        first = next(iter(sample.classes_by_score.values())).positive
        raise InputError(
            sample.placed(
                f"'{sample.label_name}' has {len(sample.scores):,} classes, and compare takes one at a time: "
                f'give --positive="{first}" and --negative=rest. `mlhet effect` takes them all.'
            ),
            "--positive",
        )
    if len(samples) == 2:
        if any(sample.by is not None for sample in samples):
            raise InputError("--by compares within one file. Leave it out, or give one file.", "--by")
        f_from_ratio(1, subtypes, overlap)  # refuses values that it cannot invert
        return "samples"
    if len(samples) != 1:
        raise InputError(
            f"compare takes one file or two, not {len(samples)}. `mlhet effect` takes any number."
        )
    if (subtypes, overlap) != (1, 0):
        raise InputError(
            "--subtypes and --overlap are for f, which needs a training and a test file.", "--subtypes"
        )
    if len(samples[0].scores) > 1:
        return "paired"
    if samples[0].by is None:
        raise InputError(
            f"One score column is in use ({listing(samples[0].scores)}), with nothing to compare it to. "
            "Give --score for each of two or more columns, a second file, or --by.",
            "--score",
        )
    return "groups"


def _count_pairs(design: Design, sample: ScoreSample) -> int:
    columns, groups = len(sample.scores), len(sample.groups)
    total = {
        "paired": math.comb(columns, 2) * max(groups, 1),
        "groups": math.comb(groups, 2),
        "samples": columns,
    }
    if total[design] == 0:
        raise InputError(f"'{sample.by_name}' has one group, so there is nothing to compare.", "--by")
    if total[design] > MAX_PAIRS:
        raise InputError(
            f"That is {total[design]:,} pairs; the limit is {MAX_PAIRS:,}. Use fewer columns or groups.",
            "--by" if groups else "--score",
        )
    return total[design]


def _matched(train: ScoreSample, test: ScoreSample) -> list[ScoreSample]:
    """The samples with only the score columns that both have, in one order."""
    if len(train.scores) == len(test.scores) == 1:
        return [train, test]
    in_test = {name.casefold(): name for name in test.scores}
    shared = {name: in_test[name.casefold()] for name in train.scores if name.casefold() in in_test}
    if not shared:
        raise InputError(
            f"The samples share no score column: one has {listing(train.scores)}, the other "
            f"{listing(test.scores)}.",
            "--score",
        )
    return [
        replace(sample, scores={name: sample.scores[name] for name in names})
        for sample, names in ((train, list(shared)), (test, list(shared.values())))
    ]


def _ratio(top: Measures, bottom: Measures) -> Estimate:
    """The ratio of two independent d from AUCs, with Fieller's interval."""
    (a, a_se), (b, b_se) = _d_with_se(top), _d_with_se(bottom)
    if not (math.isfinite(a) and 0 < b < math.inf):
        return Estimate(math.nan)
    return Estimate(a / b, *fieller_limits(a, a_se, b, b_se))


def _d_with_se(row: Measures) -> tuple[float, float]:
    d = row.d_ml_auc.value
    slope = 2 * math.sqrt(math.pi) * math.exp(d * d / 4)  # of √2 Φ⁻¹ at the AUC
    return d, slope * row.auc.se if row.auc.se else math.nan


def _notes(design: Design, pairs: list[Pair], samples: Sequence[ScoreSample]) -> Iterator[str]:
    if any(math.isnan(pair.p_value) for pair in pairs):
        yield "A difference with no variance, or without two subjects in each class, cannot be tested."
    if any(pair.p_value == 1 and math.isnan(pair.auc_difference.low) for pair in pairs):
        yield (
            "Two scores that rank the subjects alike have the same AUC, so their difference has no interval."
        )
    if design == "groups" and samples[0].groups_share_subjects:
        yield "Some subjects are in more than one group, and the tests allow for that."
    for ratio in (pair.ratio for pair in pairs if pair.ratio):
        if math.isnan(ratio.value):
            yield "f is undefined unless the first AUC is above 0.5 and neither is 0 or 1."
        elif math.isinf(ratio.high):
            yield "These data put no limit on f: the samples are too small, or the first AUC too near 0.5."
        if ratio.value > 1:
            yield "The effect is stronger in the second sample. f is a cosine, so it stops at 1."


def _on_pooling(pooled: Sequence[PooledPair], sample: ScoreSample) -> Iterator[str]:
    if pooled:
        yield from on_shared_subjects([sample])
    if any(pair.auc and pair.auc.n_groups < len(sample.groups) for pair in pooled):
        yield "A group whose difference has no variance, or that lacks a class, is left out of the pooling."


def _cautions(
    design: Design, pairs: list[Pair], samples: Sequence[ScoreSample], sizes: EffectSizes
) -> Iterator[str]:
    if design == "paired" and _leave_rows_out(pairs, sizes):
        fewest = f" (as few as {min(pair.n for pair in pairs):,})" if len(pairs) > 1 else f" ({pairs[0].n:,})"
        yield f"Each pair is tested on the rows that have both scores{fewest}, which can shift its two AUCs."
    if design == "samples" and _may_share_subjects(*samples):
        yield (
            "The test takes the two samples to be different subjects. If they are the same ones, put both "
            "scores in one file for the paired test."
        )


def _leave_rows_out(pairs: list[Pair], sizes: EffectSizes) -> bool:
    rows = {(row.score, row.group): sum(row.curves.scores.counts) for row in sizes.results}
    return any(pair.n < rows[score, pair.group] for pair in pairs for score in (pair.first, pair.second))


def _may_share_subjects(first: ScoreSample, second: ScoreSample) -> bool:
    one, other = first.id, second.id
    if one is None or other is None:
        return np.array_equal(first.classes.is_positive, second.classes.is_positive)
    return bool({*one.texts(slice(10_000))} & {*other.texts(slice(10_000))} - {""})
