"""What was done to judge calibration and clinical use, in sentences that can go into a paper."""

from collections.abc import Iterator, Sequence

from mlhet.core.effects.calibration.analysis import Calibration
from mlhet.core.effects.calibration.measures import Calibrated
from mlhet.views.effects import gaps, methods
from mlhet.views.effects.calibration.wording import per_cent


def of_measures(rows: Sequence[Calibrated]) -> Iterator[str]:
    """The measures, the calibration plot and the decision curve."""
    models = [row for row in rows if not row.is_test]
    yield (
        "Calibration was assessed by the ratio of observed to expected events, with a 95% interval on the "
        "log scale, and by the intercept and the slope of logistic regressions on the predicted log odds "
        "(Van Calster et al. 2016)."
    )
    if all(row.population.is_simple for row in models):
        yield (
            "These have Wald intervals, from the robust error where that was over 10% larger than the "
            "model's."
        )
    else:
        yield (
            "These have Wald intervals from robust errors; the slope's is the larger of those from the "
            "observed and from the expected residuals."
        )
    if any(row.slope.low < row.slope.high and not abs(row.slope.value) <= 3 for row in models):
        yield (
            "Where the classes overlap little or not at all, the slope's limit is from the profile "
            "likelihood."
        )
    knots = sorted({row.curve.n_knots for row in models if row.curve})
    spline = (
        "a logistic regression on a restricted cubic spline of the log odds "
        f"({' to '.join(map(str, dict.fromkeys(knots[:1] + knots[-1:])))} knots), with a pointwise 95% "
        "band, and "
    )
    yield (
        f"The calibration plot shows {spline * bool(knots)}the observed risk in up to ten groups of "
        "subjects, with Wilson's intervals. Overall accuracy was the Brier score, also scaled by that of "
        "predicting the observed risk for everyone."
    )
    span = rows[0].thresholds
    within = " from {} to {}".format(*map(per_cent, span)) if span else ""
    yield (
        f"Clinical use was assessed by the net benefit at thresholds{within or ' across the range of risk'} "
        "(Vickers and Elkin 2006), with a pointwise 95% band that joins Wilson's limits for the true and "
        "the false positives (Zou and Donner 2008). A threshold was called useful where the band lay above "
        "the net benefit of treating everyone and of treating no one."
    )
    if rows[0].population.prevalence:
        yield (
            f"For these measures the two classes were weighted to a prevalence of "
            f"{rows[0].population.prevalence:g}, which was taken as known."
        )


def of_calibration(result: Calibration) -> str:
    return " ".join(_sentences(result))


def _sentences(result: Calibration) -> Iterator[str]:
    yield from methods.of_study(result.overall)
    yield from methods.of_discrimination(result.overall, any(row.scores.weights for row in result.overall))
    yield from of_measures(result.overall)
    if any(row.is_test for row in result.overall):
        yield "A yes-or-no test was taken to treat the same subjects at every threshold."
    if result.id_name:
        yield "Rows of one subject were taken as a cluster in every variance."
    if result.reference is not None:
        yield gaps.METHODS
    if any(result.pooled):
        yield f"The groups' measures were pooled {methods.POOLING}"
        yield (
            "Observed over expected was pooled on the log scale and the Brier score on the square-root "
            "scale. Where weights from the groups' own variances would bias a mean, each variance was drawn "
            "toward the one that the group's size predicts."
        )
