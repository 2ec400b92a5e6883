"""The options of every command that runs replicates."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, TypeAlias

from mlhet.core.data.options import Jobs, Option, Options
from mlhet.core.treatment.selection.methods import METHODS

MAX_REPLICATES = 1_000_000

Folder: TypeAlias = str | PathLike[str]

Replicates = Annotated[
    int | None,
    Option(
        "Replicates",
        "Replicates in all. More extends a run; fewer summarises its first N.",
        low=1,
        high=MAX_REPLICATES,
    ),
]
RunSeed = Annotated[
    int, Option("Random seed", "The same seed gives the same result.", low=0, high=2**32 - 1, rare=True)
]
Out = Annotated[
    Path | None,
    Option(
        "Run folder",
        "The run folder.",
        role="folder",
        unset="named after the study, in ./mlhet-runs",
        rare=True,
    ),
]
Share = Annotated[
    str | None,
    Option(
        "Share of an array",
        "Compute only the Ith of N shares, as one job of an array.",
        metavar="I/N",
        rare=True,
    ),
]
Scheduler = Annotated[
    str | None,
    Option("Dask scheduler", "Compute on the workers of this Dask scheduler.", metavar="ADDRESS", rare=True),
]


@dataclass(frozen=True, kw_only=True)
class Running(Options):
    """Which replicates are drawn, and where they are computed."""

    seed: RunSeed = 0
    jobs: Jobs = None
    shard: Share = None
    scheduler: Scheduler = None


# The rows of a published table

TableName = Annotated[str, Option("Table", "S1 to S8.", metavar="TABLE", argument=True)]
Sizes = Annotated[
    Iterable[int | str] | int | None, Option("Sample sizes", "Only these sample sizes.", metavar="N,...")
]
Methods = Annotated[
    Iterable[str] | None, Option("Methods", f"Only these of {', '.join(METHODS)}.", metavar="M,...")
]
Scenarios = Annotated[Iterable[str] | None, Option("Scenarios", "Only these scenarios.", metavar="S,...")]
RowReplicates = Annotated[
    int | None, Option("Replicates", "For each row.", low=1, high=MAX_REPLICATES, unset="100")
]
StoredOnly = Annotated[
    bool, Option("Stored results only", "Compute nothing: show what the run folders hold.")
]
RowsOut = Annotated[
    Path | None,
    Option(
        "Folder of runs", "Holds a run folder for each row.", role="folder", unset="mlhet-runs", rare=True
    ),
]


@dataclass(frozen=True, kw_only=True)
class TableRows(Options):
    n: Sizes = None
    method: Methods = None
    scenario: Scenarios = None
    replicates: RowReplicates = None
    stored: StoredOnly = False
