"""Simulation studies. Each is one module here that defines `STUDY`; see `protocol.py`.

Every module of this folder is imported to list the studies, so each imports Numba, SciPy, scikit-learn and
the code that needs them inside its functions.
"""

import pkgutil
from functools import cache
from importlib import import_module

from mlhet.core.errors import InputError, listing
from mlhet.core.studies.protocol import Study


@cache
def all_studies() -> dict[str, Study]:
    """Every study, by name."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    modules = [import_module(f"{__name__}.{name}") for name in names]
    return {module.STUDY.name: module.STUDY for module in modules if hasattr(module, "STUDY")}


def find_study(name: str) -> Study:
    if name not in all_studies():
        raise InputError(f"There is no study {name!r}. Choose from: {listing(all_studies())}.")
    return all_studies()[name]
