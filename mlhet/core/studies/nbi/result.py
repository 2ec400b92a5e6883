"""A published table beside our runs of its rows."""

from dataclasses import dataclass

from mlhet.core.result import Result
from mlhet.core.studies.nbi.tables import PublishedRow, PublishedTable
from mlhet.core.studies.result import StudyResult


@dataclass(frozen=True, repr=False, eq=False)
class TableResult(Result):
    table: PublishedTable
    rows: tuple[tuple[PublishedRow, StudyResult | None], ...]
    """None where the row has not been run."""
    seed: int
    folder: str
    """The folder that holds the rows' run folders."""
