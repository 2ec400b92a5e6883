"""What a reader of the measures must be told: why one is undefined, and what could mislead."""

import math
from collections.abc import Iterator, Sequence

from mlhet.core.effects.columns import gathered
from mlhet.core.effects.measures.column import Measures
from mlhet.core.effects.measures.thresholds import usual_threshold
from mlhet.core.effects.ordered.follow_up import on_follow_up
from mlhet.core.errors import listing
from mlhet.core.result import Estimate

FEW_SUBJECTS = 15
"""Warn if a class has fewer subjects. The intervals' coverage was measured from this size up."""


def cautions_on_scores(row: Measures) -> Iterator[str]:
    scores = row.curves.scores
    if scores.subjects and 1 < min(scores.units) < FEW_SUBJECTS:
        yield f"A class has fewer than {FEW_SUBJECTS} subjects, so the intervals may be too narrow."
    elif scores.weights and min(scores.units) > 1 and min(scores.effective_units) < FEW_SUBJECTS:
        cause = "the weights" if row.study_names.sample_weight else "censoring"
        yield (
            f"Allowing for {cause}, a class is worth fewer than {FEW_SUBJECTS} subjects, so the intervals "
            "may be too narrow."
        )
    yield from on_follow_up(scores)
    if row.auc.value in (0, 1) and row.group is None and min(scores.units) >= FEW_SUBJECTS:
        yield (
            "The score tells the classes apart without one error. Check that the labels were not made from "
            "the score, and that the model was not trained on these subjects."
        )
    if row.auc.value < 0.5:
        yield (
            "The AUC is below 0.5, and the direction is never flipped. The other class may be the positive "
            "one (--positive), or low scores may mark it."
        )


def on_scores(row: Measures) -> Iterator[str]:
    scores = row.curves.scores
    if not scores.has_both_classes:
        yield "Without both classes there is no AUC or effect size."
        return
    if min(scores.units) < 2:
        yield "A class has only one subject, so the AUC and d_ML1 have no interval."
    if row.group is not None:  # what is a caution for the whole sample is a note for one group
        yield from cautions_on_scores(row)
    if row.auc.value in (0, 1):
        yield (
            "The classes do not overlap, so d from the AUC is infinite. Of the AUC's interval, read only "
            "the limit nearer 0.5."
        )
    if any(map(math.isinf, scores.span)):
        yield "Some scores are infinite. They keep their rank, but means, SDs and d_ML1 are undefined."
    elif not math.isfinite(row.d_ml1.value):
        yield "The scores do not vary within the classes, so d_ML1 is undefined or infinite."
    elif math.isnan(row.d_ml1.low) and min(scores.units) > 1:
        yield "One subject holds all the spread within the classes, so d_ML1 has no interval."
    elif min(scores.units) >= FEW_SUBJECTS and _is_stretched(row.d_ml1):
        yield (
            "A few far scores can weigh heavily on d_ML1, so its interval is wide. d_ML AUC is not affected."
        )
    if row.partial_auc_mcclish and math.isnan(row.partial_auc_mcclish.value):
        yield "In the range of --partial the curve is below the diagonal, so McClish's AUC is undefined."


def _is_stretched(estimate: Estimate) -> bool:
    return max(estimate.value - estimate.low, estimate.high - estimate.value) > 3 * (estimate.se or math.inf)


def cautions_on_threshold(rows: Sequence[Measures]) -> Iterator[str]:
    """For the score columns of one result, whose thresholds all come from one rule."""
    yield from gathered(rows, _on_drift)
    if rows[0].threshold_origin not in ("youden", "sensitivity", "specificity"):
        return
    fitted = "The threshold was fitted to these data."
    if not (validated := [(row, row.cross_validated) for row in rows if row.cross_validated]):
        yield f"{fitted} That flatters the rates, and there are too few subjects to cross-validate them."
    elif len(rows) > 1:
        figures = listing(
            (f"{rates.balanced_accuracy.value:.0%} ({row.name})" for row, rates in validated), 4
        )
        yield f"Each threshold was fitted to these data. Cross-validated balanced accuracy: {figures}."
    else:
        rates = validated[0][1]
        yield (
            f"{fitted} Cross-validated, the balanced accuracy is {rates.balanced_accuracy.value:.0%} "
            f"(sensitivity {rates.sensitivity.value:.0%}, specificity {rates.specificity.value:.0%})."
        )


def _has_drifted(row: Measures) -> bool:
    """Whether the scores come with a usual threshold (0 or 0.5) that does not lie between the class means."""
    return row.threshold_origin == "midpoint" and (row.signed or row.curves.scores.could_be_probabilities)


def _on_drift(row: Measures) -> Iterator[str]:
    if _has_drifted(row):
        usual = usual_threshold(row.curves.scores)
        fault = "is not between the class means" if row.at_rejected else "would put everyone in one class"
        yield f"The usual threshold, {usual:g}, {fault}. The rates are at the midpoint of the class means."
        if usual == 0.5 <= row.curves.scores.span[0] and min(row.curves.scores.units) >= FEW_SUBJECTS:
            yield (
                "No score is below 0.5. If each is the confidence in a predicted class, this AUC means "
                "nothing: it needs the probability of the positive class."
            )


def on_threshold(row: Measures) -> Iterator[str]:
    if row.group is None and row.threshold_origin == "midpoint" and not _has_drifted(row):
        yield (
            "Neither 0 nor 0.5 suits these scores as a threshold, so the midpoint of the class means was "
            "chosen from the data. If the scores come with a threshold, give --threshold."
        )
    if row.group is None and row.threshold_origin == "prevalence":
        yield (
            "A threshold of 0.5 does not suit these risks, so anyone above the average risk is called "
            "positive. Give the risk at which you would act with --threshold."
        )
    if row.group is None and row.n_at_threshold:
        subject = "1 score is" if row.n_at_threshold == 1 else f"{row.n_at_threshold:,} scores are"
        script = row.signed and row.threshold == 0
        counted = "wrong for either class, as in MLeffectsize.m" if script else "positive"
        yield f"{subject} exactly at the threshold, which counts as {counted}."
    if row.accuracy.value in (0, 1):
        yield f"The accuracy is {row.accuracy.value:g}, so d from accuracy is infinite."
    if any(math.isnan(value.value) for value in (row.ppv, row.npv)) and row.curves.scores.has_both_classes:
        yield "Every score is on one side of the threshold, so one predictive value is undefined."
