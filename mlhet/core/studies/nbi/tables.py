"""The published tables: which run each row is, and what the paper found in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mlhet.core.errors import InputError, listing
from mlhet.core.studies import find_study
from mlhet.core.studies.nbi import figures
from mlhet.core.studies.parameters import Parameters, Value

DEFAULT_METHOD = "crossfit"
METHOD_TITLES = {
    "published": "NBI as published",
    "crossfit": "mlhet's default test, which is not in the paper",
    "sas-share": "SAS, stopped so as to match the paper",
    "sas": "SAS, stopped as ITRSelect does, which is not in the paper",
    "riskrfe": "riskRFE",
    "l1-owl": "l1-OWL",
    "owl": "OWL on all markers",
}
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
    parameters: Parameters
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

    def settings(self) -> list[PublishedRow]:
        """The paper's rows; then SAS as others run it, and the default method, in the same settings."""
        cases = dict.fromkeys(key[1:] for key in self.figures)
        added = ["sas"] * any(key[0] == "sas-share" for key in self.figures) + [DEFAULT_METHOD]
        keys = [*self.figures, *((method, *case) for method in added for case in cases)]
        return [self._setting(*key) for key in keys]

    def _setting(self, method: str, case: str | float, n: int) -> PublishedRow:
        values = {**self.shared, "method": method, self.case_name: case, "n": n}
        if method.startswith("sas"):
            values.pop("kernel", None)
        published = dict(zip(self.measures, self.figures.get((method, case, n), ()), strict=False))
        return PublishedRow(method, case, n, find_study(self.study).parameters.from_values(values), published)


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
        for setting in table.settings()
        if vars(setting.parameters) == values
        for measure, (mean, _) in setting.published.items()
    }
    return {heading: means} if means else {}
