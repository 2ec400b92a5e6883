"""`mlhet het fit`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import Force, command
from mlhet.core.data.options import Jobs, Option, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.options import Modelling, SiteColumns
from mlhet.core.result import Account, Result
from mlhet.core.work import Work


@command("mlhet het fit sample_data/sites.csv --where 'site!=north' --save model.json")
def fit(
    files: Annotated[
        Sequence[Path],
        Option(
            "Files",
            "The subjects to train on, of one site or many.",
            metavar="FILE",
            role="input",
            argument=True,
        ),
    ],
    columns: SiteColumns,
    modelling: Modelling,
    reading: Reading,
    work: Work,
    save: Annotated[
        Path | None,
        Option("Model file", "Save the model as JSON, for `het apply`.", metavar="MODEL", role="output"),
    ] = None,
    force: Force = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Train a linear model on one site or many, to take to another."""
    from mlhet.core.heterogeneity.portable.fitting import fit_table
    from mlhet.files.site_model import save_model
    from mlhet.files.tables import read_table

    work.start("Reading", None)
    result = fit_table(read_table(files, reading), columns, modelling, seed, jobs, work)
    if save is None:
        return result.with_account(Account(notes=("The model was not saved. Give --save to keep it.",)))
    save_model(result, save, force=force)
    return result
