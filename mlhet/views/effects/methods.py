"""What was done to a classifier's scores, in sentences that can go into a paper."""

from collections.abc import Iterator

from mlhet.core.effects.measures.sizes import EffectSizes

POOLING = (
    "by random effects (REML), with the interval of Hartung and Knapp (Hartung and Knapp 2001), taken no "
    "narrower than the common-effect interval. The prediction interval (Higgins et al. 2009) was widened for "
    "the uncertainty of the variances within and between groups."
)

_THRESHOLDS = {
    "given": "The threshold was {row.threshold:g}.",
    "conventional": "The threshold was {row.threshold:g}.",
    "midpoint": "The threshold was the midpoint of the class means.",
    "youden": "The threshold maximised Youden's index.",
    "sensitivity": "The threshold was the highest with a sensitivity of at least {settings.sensitivity:g}.",
    "specificity": "The threshold was the lowest with a specificity of at least {settings.specificity:g}.",
}


def of_effect_sizes(result: EffectSizes) -> str:
    return " ".join(_sentences(result))


def _sentences(result: EffectSizes) -> Iterator[str]:
    settings = result.settings
    interval = {
        "logit": "on the logit scale from DeLong's variance (DeLong et al. 1988), widened toward 0.5 to "
        "Newcombe's score limit where that lay further (Newcombe 2006)",
        "delong": "from DeLong's variance (DeLong et al. 1988)",
        "bootstrap": f"from the percentiles of {settings.resamples:,} bootstrap resamples",
    }[settings.ci]
    yield f"Discrimination was taken as the area under the ROC curve (AUC), with a 95% interval {interval}."
    yield (
        "Effect sizes were derived from the AUC, the scores and the accuracies (Schnack and Kahn 2016). "
        "Sensitivity, specificity and accuracy have Wilson's intervals."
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
        yield f"Predictive values assume a prevalence of {settings.prevalence:g}."
    if result.id_name:
        yield "Rows of one subject were taken as a cluster in every variance (Obuchowski 1997)."
    if any(result.pooled):
        yield f"The groups' AUCs were pooled on the logit scale {POOLING}"
