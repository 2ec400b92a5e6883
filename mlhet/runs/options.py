"""The options of every command that runs replicates."""

from pathlib import Path
from typing import Annotated

from mlhet.core.data.options import Option

MAX_REPLICATES = 1_000_000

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
