"""Results to reports, and reports to text, JSON, CSV, Markdown, HTML and figures.

The folders mirror the core: a result defined in `core/<topic>/<name>.py` is turned into a
`Report` by `report()` in `views/<topic>/<name>.py`.
"""

from importlib import import_module

from mlhet.core.result import Result
from mlhet.views.report import Report


def report_of(result: Result) -> Report:
    view = import_module(type(result).__module__.replace("mlhet.core.", "mlhet.views.", 1))
    return view.report(result)
