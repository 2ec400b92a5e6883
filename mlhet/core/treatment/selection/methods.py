"""The selection methods by name. This module imports no numerics, so that `--help` starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from mlhet.core.treatment.selection.forward import ForwardSelection
    from mlhet.core.treatment.selection.method import Method

_PLACES = {
    "crossfit": ("default.crossfit", "Crossfit"),
    "published": ("published.nbi", "PublishedNbi"),
    "sas": ("rivals.sas", "Sas"),
    "sas-share": ("rivals.sas", "SasByShare"),
    "l1-owl": ("rivals.l1_owl", "L1Owl"),
    "l1-unweighted": ("rivals.l1_unweighted", "UnweightedL1"),
    "riskrfe": ("rivals.risk_rfe", "RiskRfe"),
    "riskrfe-rise": ("rivals.risk_rfe", "RiskRfeByRise"),
    "owl": ("rivals.owl", "PlainOwl"),
}
"""Each method's module and class. Names, so that the default does not import the others' compiled solvers."""
METHODS = tuple(_PLACES)


def method_named(name: str) -> "Method":
    module, kind = _PLACES[name]
    return cast("Method", getattr(import_module(f"{__package__}.{module}"), kind)())


def forward_method(name: str) -> "ForwardSelection":
    """One of those that `options.TestingMethod` allows."""
    return cast("ForwardSelection", method_named(name))
