"""Classifier effect sizes, site heterogeneity and treatment rules.

The public names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import Any

from mlhet.core.errors import InputError
from mlhet.core.result import Estimate, Result
from mlhet.version import __version__

_MODULES = {
    "auc": "core.effects.auc",
    "effect_sizes": "core.effects.sizes",
    "convert": "core.effects.conversion",
    "compare_paired": "core.effects.comparison",
    "compare_unpaired": "core.effects.comparison",
    "predict_accuracy": "core.heterogeneity.prediction",
    "accuracy_curve": "core.heterogeneity.curve",
    "estimate_f": "core.heterogeneity.estimation",
    "compare_weights": "core.heterogeneity.weights",
    "site_heterogeneity": "core.heterogeneity.sites",
    "plan_study": "core.heterogeneity.planner",
    "OutcomeWeightedLearner": "core.treatment.estimator",
    "fit_rule": "core.treatment.fitting",
    "nbi_test": "core.treatment.marker_test",
    "select_markers": "core.treatment.selection",
    "recommend": "core.treatment.prediction",
    "save_rule": "files.rule",
    "load_rule": "files.rule",
    "run_study": "runs.runner",
    "run_table": "runs.table",
    "list_runs": "runs.listing",
    "report_runs": "runs.reporting",
}

__all__ = ["Estimate", "InputError", "Result", "__version__"]
__all__ += _MODULES


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mlhet' has no attribute {name!r}")
    return getattr(import_module(f"mlhet.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def _as_text(result: Result) -> str:
    from mlhet.views import report_of
    from mlhet.views.formats.terminal import to_text

    return to_text(report_of(result))


def _as_html(result: Result) -> str:
    from mlhet.views import report_of
    from mlhet.views.formats.html import to_html

    return to_html(report_of(result))


Result.as_text = _as_text
Result.as_html = _as_html
