"""Results to reports, and reports to text, JSON, CSV, Markdown, HTML and figures."""

from dataclasses import replace
from importlib import import_module

from mlhet.core.errors import Wording, in_shell
from mlhet.core.result import Result
from mlhet.views.report import Report

VIEWS = {
    "EffectSizes": "effects.sizes",
    "Comparison": "effects.comparison.report",
    "Calibration": "effects.calibration.report",
    "SampleSize": "effects.sample_size",
    "Conversion": "effects.conversion",
    # Heterogeneity
    "Prediction": "heterogeneity.prediction",
    "AccuracyCurve": "heterogeneity.curve",
    "AccuracyEstimate": "heterogeneity.estimation",
    "Plan": "heterogeneity.planner",
    "WeightComparison": "heterogeneity.weights",
    "SiteHeterogeneity": "heterogeneity.sites",
    "ModelFit": "heterogeneity.portable.fitting",
    "AppliedModel": "heterogeneity.portable.applying",
    "PooledCentres": "heterogeneity.portable.pooling",
    # Treatment rules
    "RuleFit": "treatment.fitting",
    "RuleEvaluation": "treatment.evaluation",
    "Recommendations": "treatment.prediction",
    # Markers
    "Exploration": "treatment.exploration",
    "MarkerTests": "treatment.marker_test",
    "Selection": "treatment.selection",
    # Studies
    "StudyResult": "studies.result",
    "TableResult": "studies.nbi.result",
}
"""For each class of result, the module here whose `report()` shows it. Names, so that one result does
not import the numerics of all the others."""


def report_of(result: Result, wording: Wording = in_shell) -> Report:
    view = import_module(f"{__name__}.{VIEWS[type(result).__name__]}")
    report = view.report(result)
    understood = "; ".join([report.understood.removesuffix("."), *result.understood])
    return (replace(report, understood=understood) if result.understood else report).worded(wording)
