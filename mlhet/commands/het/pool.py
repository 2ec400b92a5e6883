"""`mlhet het pool`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Option
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.portable.options import AucColumns, PooledScore
from mlhet.core.result import Result


@command("mlhet het pool north.json south.json east.json --plot forest.pdf", "mlhet het pool published.csv")
def pool(
    *,
    files: Annotated[
        Sequence[Path],
        Option(
            "Results",
            "Centres' JSON results of effect, calibration or het apply; or one table of AUCs.",
            metavar="FILE",
            role="input",
            argument=True,
        ),
    ],
    score: PooledScore = None,
    columns: AucColumns,
    reading: Reading,
) -> Result:
    """Pool centres' results or published AUCs, with the range to expect at a new site."""
    from mlhet.files.centres import pool_files

    return pool_files(files, columns, score, reading)
