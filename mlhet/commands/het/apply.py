"""`mlhet het apply`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Option
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.portable.options import NewSubjects
from mlhet.core.result import Result


@command(
    "mlhet het apply model.json sample_data/sites.csv --where site=north",
    "mlhet het apply north.json south.json ours.csv --no-rows --output result.json",
)
def apply(
    models: Annotated[
        Sequence[Path],
        Option(
            "Models",
            "A model that `het fit` saved; several are averaged.",
            metavar="MODEL",
            role="input",
            argument=True,
        ),
    ],
    file: Annotated[
        Path,
        Option(
            "File", "The new subjects, with or without labels.", metavar="FILE", role="input", argument=True
        ),
    ],
    subjects: NewSubjects,
    reading: Reading,
) -> Result:
    """Score new subjects with a saved model, or with the average of several."""
    from mlhet.core.heterogeneity.portable.applying import apply_to_table
    from mlhet.files.site_model import load_model
    from mlhet.files.tables import file_titles, read_table

    named = dict(zip(file_titles(models), map(load_model, models), strict=True))
    table = read_table(file, reading, keep_blank=True)
    return apply_to_table(named, table.without_blank_rows(only_last=True) if subjects.id else table, subjects)
