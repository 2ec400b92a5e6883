"""The options of `het apply` and `het pool`."""

from dataclasses import dataclass
from typing import Annotated

from mlhet.core.data.options import Option, Options

PooledScore = Annotated[
    str | None, Option("Score", "The score to pool, where the results have several.", metavar="NAME")
]


def _column(label: str, help: str) -> Option:
    return Option(label, f"In a table of AUCs: {help}", role="column", rare=True)


@dataclass(frozen=True, kw_only=True)
class AucColumns(Options):
    """Each is found by its usual names, if it is not given."""

    name: Annotated[str | None, _column("Study's name", "each study's name.")] = None
    auc: Annotated[str | None, _column("Study's AUC", "the AUC.")] = None
    low: Annotated[str | None, _column("Lower limit", "its lower 95% limit.")] = None
    high: Annotated[str | None, _column("Upper limit", "its upper 95% limit.")] = None
    se: Annotated[str | None, _column("Standard error", "its standard error.")] = None
    positives: Annotated[str | None, _column("Cases", "the number of cases.")] = None
    negatives: Annotated[str | None, _column("Controls", "the number of controls.")] = None
    size: Annotated[str | None, _column("Subjects", "the number of cases and controls together.")] = None
