"""The published tables: which run each row is, and what the paper found in it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from mlhet.core.errors import InputError, listing
from mlhet.core.studies import find_study
from mlhet.core.studies.nbi import figures
from mlhet.core.studies.parameters import Parameters, Value
from mlhet.core.treatment.selection.methods import method_named

DEFAULT_METHOD = "crossfit"
METHOD_TITLES = {
    "published": "NBI as published",
    "crossfit": "mlhet's default test, which is not in the paper",
    "sas-share": "SAS, stopped so as to match the paper",
    "sas": "SAS, stopped as ITRSelect does, which is not in the paper",
    "riskrfe-rise": "riskRFE, stopped so as to match the paper",
    "riskrfe": "riskRFE, stopped at a change point, as in itr select",
    "l1-unweighted": "l1-OWL without its weights, as we infer that the paper ran it",
    "l1-owl": "l1-OWL with its weights, as in itr select",
    "owl": "OWL on all markers",
}
MATCHING_FORMS = {"riskrfe": "riskrfe-rise", "l1-owl": "l1-unweighted"}
"""For each method whose usual form misses the paper's figures, the variant that was built to match them."""
MEASURE_TITLES = {
    "size": "Size",
    "tdr": "TDR",
    "mcc": "MCC",
    "ccr": "CCR",
    "x3_discovered": "X3 found",
    "x4_discovered": "X4 found",
    "x3_nbi": "NBI of X3",
    "x4_nbi": "NBI of X4",
}


@dataclass(frozen=True)
class PublishedRow:
    """One row of a table."""

    method: str
    case: str | float
    """The scenario, or ρ."""
    n: int
    values: Mapping[str, Value]
    """Every parameter of its study."""
    published: Mapping[str, tuple[float, float]]
    """Each measure's mean and SD; empty for a row that the paper does not have."""


@dataclass(frozen=True)
class PublishedTable:
    name: str
    title: str
    study: str
    measures: tuple[str, ...]
    figures: figures.Figures
    shared: Mapping[str, Value] = field(default_factory=dict)
    """The study's parameters that are the same in every row."""

    @property
    def case_name(self) -> str:
        return "scenario" if self.study == "select" else "rho"

    def rows(self) -> list[PublishedRow]:
        """The paper's rows; then its rivals as others run them, and the default method, in the same cases."""
        cases = dict.fromkeys(key[1:] for key in self.figures)
        return [self._row(method, *case) for method in self._methods() for case in cases]

    def _methods(self) -> Iterator[str]:
        theirs = dict.fromkeys(method for method, _, _ in self.figures)
        yield from (MATCHING_FORMS.get(method, method) for method in theirs)
        yield from (method for method in theirs if method in MATCHING_FORMS)
        yield from ["sas"] * ("sas-share" in theirs) + [DEFAULT_METHOD]

    def _row(self, method: str, case: str | float, n: int) -> PublishedRow:
        values: dict[str, Any] = {
            each.name: each.default for each in fields(find_study(self.study).parameters)
        }
        values |= {**self.shared, "method": method, self.case_name: case, "n": n}
        if method.startswith("sas"):
            values["kernel"] = "linear"
        theirs = next((usual for usual, form in MATCHING_FORMS.items() if form == method), method)
        published = dict(zip(self.measures, self.figures.get((theirs, case, n), ()), strict=False))
        return PublishedRow(method, case, n, values, published)


_SELECTION = ("size", "tdr", "mcc", "ccr")
_EXISTING = {"existing": True}
TABLES = (
    PublishedTable("S1", "selection with no existing marker", "select", _SELECTION, figures.S1),
    PublishedTable("S2", "selection in a small trial", "select", _SELECTION, figures.S2, _EXISTING),
    PublishedTable(
        "S3", "selection with the Gaussian kernel", "select", _SELECTION, figures.S3, {"kernel": "gaussian"}
    ),
    PublishedTable("S4", "rules with and without selection", "select", ("ccr",), figures.S4, _EXISTING),
    PublishedTable("S5", "selection by l1-OWL", "select", _SELECTION, figures.S5),
    PublishedTable(
        "S6", "discovery rates of single markers", "single", ("x3_discovered", "x4_discovered"), figures.S6
    ),
    PublishedTable("S7", "the NBI of single markers", "single", ("x3_nbi", "x4_nbi"), figures.S7),
    PublishedTable(
        "S8", "selection under another nonlinear rule", "select", _SELECTION, figures.S8, _EXISTING
    ),
)


def find_table(name: str) -> PublishedTable:
    """By a name such as S1, s.1 or 1."""
    for table in TABLES:
        if name.upper().replace(".", "").strip() in (table.name, table.name[1:]):
            return table
    raise InputError(f"There is no table {listing([name])}. Choose from: {listing(t.name for t in TABLES)}.")


def published_means(parameters: Parameters) -> dict[str, dict[str, float]]:
    """The paper's figures for a run, as `Findings.beside`. The default method gets those of the NBI."""
    values = vars(parameters)
    heading = "Paper"
    if values["method"] == DEFAULT_METHOD:
        heading, values = "Paper's NBI", {**values, "method": "published"}
    means = {
        measure: mean
        for table in TABLES
        for row in table.rows()
        if row.values == values
        for measure, (mean, _) in row.published.items()
    }
    return {heading: means} if means else {}


def cautions_of(method: str, kernel: Value) -> list[str]:
    """What was fitted or inferred to match the paper, and where a method is known not to match it."""
    cautions = [method_named(method).study_caution]
    if method in MATCHING_FORMS:
        cautions.append(
            f"{method} does not reproduce the paper's figures. "
            f"--method={MATCHING_FORMS[method]} is the variant that was built to match them."
        )
    if kernel == "gaussian" and method in ("published", "riskrfe-rise"):
        cautions.append(f"With the Gaussian kernel, {method} does not reproduce the paper's Table S.3.")
    return list(filter(None, cautions))
