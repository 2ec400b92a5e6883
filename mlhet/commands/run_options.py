"""The options of every command that runs replicates."""

from pathlib import Path
from typing import Annotated

import typer

Replicates = Annotated[
    int,
    typer.Option(metavar="N", help="Replicates in all. More extends a run; fewer summarises its first N."),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The run folder.  [default: named after the study, in ./mlhet-runs]"),
]
Shard = Annotated[
    str | None, typer.Option(metavar="I/N", help="Compute only the Ith of N shares, as one job of an array.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Compute on the workers of this Dask scheduler.")
]
