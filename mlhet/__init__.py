"""Classifier effect sizes, site heterogeneity and treatment rules.

The public names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlhet.core.errors import InputError, in_python
from mlhet.core.result import Estimate, Result
from mlhet.version import __version__

if TYPE_CHECKING:  # for editors and type checkers; a test keeps this in step with the table below
    from mlhet.core.effects.calibration.analysis import calibration as calibration
    from mlhet.core.effects.compare.comparison import compare_paired as compare_paired
    from mlhet.core.effects.compare.comparison import compare_unpaired as compare_unpaired
    from mlhet.core.effects.conversion import convert as convert
    from mlhet.core.effects.measures.auc import auc as auc
    from mlhet.core.effects.measures.sizes import effect_sizes as effect_sizes
    from mlhet.core.effects.sample_size import sample_size as sample_size
    from mlhet.core.heterogeneity.model.curve import accuracy_curve as accuracy_curve
    from mlhet.core.heterogeneity.model.estimation import estimate_f as estimate_f
    from mlhet.core.heterogeneity.model.planner import plan_study as plan_study
    from mlhet.core.heterogeneity.model.prediction import predict_accuracy as predict_accuracy
    from mlhet.core.heterogeneity.portable.applying import apply_model as apply_model
    from mlhet.core.heterogeneity.portable.fitting import fit_model as fit_model
    from mlhet.core.heterogeneity.sites.analysis import site_heterogeneity as site_heterogeneity
    from mlhet.core.heterogeneity.weights.comparison import compare_weights as compare_weights
    from mlhet.core.treatment.explore.analysis import explore_trial as explore_trial
    from mlhet.core.treatment.rules.estimators.owl import OutcomeWeightedLearner as OutcomeWeightedLearner
    from mlhet.core.treatment.rules.estimators.plain import TermsLearner as TermsLearner
    from mlhet.core.treatment.rules.estimators.plain import TreeLearner as TreeLearner
    from mlhet.core.treatment.rules.evaluation import evaluate_rule as evaluate_rule
    from mlhet.core.treatment.rules.fitting import fit_rule as fit_rule
    from mlhet.core.treatment.rules.prediction import recommend as recommend
    from mlhet.core.treatment.selection.analysis import select_markers as select_markers
    from mlhet.core.treatment.selection.marker_test import nbi_test as nbi_test
    from mlhet.files.centres import pool_results as pool_results
    from mlhet.files.rule import load_rule as load_rule
    from mlhet.files.rule import save_rule as save_rule
    from mlhet.files.site_model import load_model as load_model
    from mlhet.files.site_model import save_model as save_model
    from mlhet.runs.listing import list_runs as list_runs
    from mlhet.runs.reporting import report_runs as report_runs
    from mlhet.runs.runner import run_study as run_study
    from mlhet.runs.table import run_table as run_table

_MODULES = {
    "auc": "core.effects.measures.auc",
    "effect_sizes": "core.effects.measures.sizes",
    "calibration": "core.effects.calibration.analysis",
    "sample_size": "core.effects.sample_size",
    "convert": "core.effects.conversion",
    "compare_paired": "core.effects.compare.comparison",
    "compare_unpaired": "core.effects.compare.comparison",
    "predict_accuracy": "core.heterogeneity.model.prediction",
    "accuracy_curve": "core.heterogeneity.model.curve",
    "estimate_f": "core.heterogeneity.model.estimation",
    "compare_weights": "core.heterogeneity.weights.comparison",
    "site_heterogeneity": "core.heterogeneity.sites.analysis",
    "plan_study": "core.heterogeneity.model.planner",
    "fit_model": "core.heterogeneity.portable.fitting",
    "apply_model": "core.heterogeneity.portable.applying",
    "save_model": "files.site_model",
    "load_model": "files.site_model",
    "pool_results": "files.centres",
    "OutcomeWeightedLearner": "core.treatment.rules.estimators.owl",
    "TermsLearner": "core.treatment.rules.estimators.plain",
    "TreeLearner": "core.treatment.rules.estimators.plain",
    "evaluate_rule": "core.treatment.rules.evaluation",
    "fit_rule": "core.treatment.rules.fitting",
    "explore_trial": "core.treatment.explore.analysis",
    "nbi_test": "core.treatment.selection.marker_test",
    "select_markers": "core.treatment.selection.analysis",
    "recommend": "core.treatment.rules.prediction",
    "save_rule": "files.rule",
    "load_rule": "files.rule",
    "run_study": "runs.runner",
    "run_table": "runs.table",
    "list_runs": "runs.listing",
    "report_runs": "runs.reporting",
}

__all__ = ["Estimate", "InputError", "Result", "__version__"]
__all__ += _MODULES


if not TYPE_CHECKING:  # or a checker would take any misspelled name for one of ours

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'mlhet' has no attribute {name!r}")
        return getattr(import_module(f"mlhet.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def _as_text(result: Result) -> str:
    from mlhet.views import report_of
    from mlhet.views.formats.terminal import to_text

    return to_text(report_of(result, in_python))


def _as_html(result: Result) -> str:
    from mlhet.views import report_of
    from mlhet.views.formats.html import to_html

    return to_html(report_of(result, in_python))


def _as_json(result: Result) -> str:
    from mlhet.views import report_of
    from mlhet.views.formats.json import to_json

    return to_json(report_of(result), {})


Result.as_text = _as_text
Result.as_html = _as_html
Result.as_json = _as_json
