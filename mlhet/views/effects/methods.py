"""What was done to a classifier's scores, in sentences that can go into a paper."""

from collections.abc import Iterator, Sequence

from mlhet.core.effects.columns import Identity
from mlhet.core.effects.measures.sizes import EffectSizes
from mlhet.core.effects.options import Comparing
from mlhet.views.effects import gaps

POOLING = (
    "by random effects (REML), with the interval of Hartung and Knapp (Hartung and Knapp 2001), taken no "
    "narrower than the common-effect interval. The prediction interval (Higgins et al. 2009) was widened for "
    "the uncertainty of the variances within and between groups."
)

NEARLY_PERFECT = (
    "An AUC within half a subject of 0 or 1 was given the standard error that its confidence limit implies "
    "(Debray et al. 2017)."
)

_THRESHOLDS = {
    "given": "The threshold was {row.threshold:g}.",
    "conventional": "The threshold was {row.threshold:g}.",
    "prevalence": "The threshold was the prevalence, rounded to {row.threshold:g}.",
    "midpoint": "The threshold was the midpoint of the class means.",
    "youden": "The threshold maximised Youden's index.",
    "sensitivity": "The threshold was the highest with a sensitivity of at least {settings.sensitivity:g}.",
    "specificity": "The threshold was the lowest with a specificity of at least {settings.specificity:g}.",
}


def of_effect_sizes(result: EffectSizes) -> str:
    """All but calibration, which `compare` does not show."""
    return " ".join(_sentences(result))


def of_study(rows: Sequence[Identity]) -> Iterator[str]:
    """How the rows came to be, and what was done about it. `rows` are a result's score columns."""
    row = rows[0]
    names = row.study_names
    if dropped := max(each.n_dropped for each in rows):
        yield f"Incomplete rows ({'up to ' * (len(rows) > 1)}{dropped:,}) were left out."
    if row.is_one_of_classes:
        yield "Each class was set against all the others, with its own column of probabilities."
    if names.count:
        yield f"Each row stood for as many subjects as {names.count} gives."
    if names.sample_weight:
        yield (
            f"Every measure and curve was weighted by {names.sample_weight}, to estimate that of the "
            "population."
        )
    if row.horizon is not None:
        within = f" within each value of {names.site}" if names.site else ""
        yield (
            f"Cases had the event by time {row.horizon:g}, and controls were followed to it without one. "
            "Both were weighted by the inverse of their Kaplan-Meier chance of remaining "
            f"uncensored{within}, which takes censoring to be independent of the event and of the score "
            "(Blanche et al. 2013)."
        )
    if names.competing:
        yield f"Those with a competing event ({names.competing}) were controls."
    if names.sample_weight or row.horizon is not None:
        estimated = ", allowing for the estimation of the censoring weights" * (row.horizon is not None)
        yield f"Variances came from each subject's weighted influence on the estimate{estimated}."


def of_discrimination(
    rows: Sequence[Identity],
    is_weighted: bool,
    settings: Comparing = Comparing(),  # noqa: B008
) -> Iterator[str]:
    variance = "that variance, with Student's t" if is_weighted else "DeLong's variance (DeLong et al. 1988)"
    interval = {
        "logit": f"on the logit scale from {variance}, widened toward 0.5 to Newcombe's score limit where "
        "that lay further (Newcombe 2006)",
        "delong": f"from {variance}",
        "bootstrap": f"from the percentiles of {settings.resamples:,} bootstrap resamples",
    }[settings.ci]
    yield f"Discrimination was taken as the area under the ROC curve (AUC), with a 95% interval {interval}."
    if rows[0].horizon is not None:
        competing = ", extended to competing events (Wolbers et al. 2014)" * bool(
            rows[0].study_names.competing
        )
        yield f"The concordance is Uno's, up to the horizon (Uno et al. 2011){competing}."


def _sentences(result: EffectSizes) -> Iterator[str]:
    settings = result.settings
    is_weighted = any(row.curves.scores.weights is not None for row in result.overall)
    yield from of_study(result.overall)
    yield from of_discrimination(result.overall, is_weighted, settings)
    yield (
        "The band of an ROC curve joins Wilson's limits for the sensitivity with the error of the "
        "specificity, point by point; that of a precision-recall curve follows from it."
    )
    if result.macro_auc:
        yield (
            "The macro AUC is the unweighted mean over the classes, with a variance from the summed "
            "influences."
        )
    sizes = " at their effective sample sizes (Korn and Graubard 1998)" * (
        is_weighted or bool(result.id_name)
    )
    spread = "bootstrap" if settings.ci == "bootstrap" else "jackknife"
    yield (
        "Effect sizes were derived from the AUC, the scores and the accuracies (Schnack and Kahn 2016); that "
        f"from the scores has a {spread} interval. Sensitivity, specificity, accuracy and predictive values "
        f"have Wilson's intervals{sizes}, which were combined for balanced accuracy (Zou and Donner 2008). "
        "Average precision was not interpolated, and has a Wilson interval at the size that its variance "
        "implies."
    )
    thresholds = {
        _THRESHOLDS[row.threshold_origin].format(row=row, settings=settings) for row in result.overall
    }
    yield thresholds.pop() if len(thresholds) == 1 else "Each score had its own threshold."
    if any(row.cross_validated for row in result.overall):
        yield "The rates at it were also estimated by ten-fold cross-validation of that choice."
    if settings.partial:
        yield "The partial AUC covers specificities from {:g} to {:g}.".format(*settings.partial)
    if settings.prevalence:
        yield f"Predictive values and average precision assume a prevalence of {settings.prevalence:g}."
    else:
        yield "Predictive values and average precision are those at the study's own prevalence."
    if result.id_name:
        yield "Rows of one subject were taken as a cluster in every variance (Obuchowski 1997)."
    if any(result.pooled):
        yield f"The groups' AUCs were pooled on the logit scale {POOLING}"
        if any(within.nearly_perfect for within in result.within if within):
            yield NEARLY_PERFECT
    if result.reference is not None:
        yield gaps.METHODS
