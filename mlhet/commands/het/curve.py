"""`mlhet het curve`."""

from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Option
from mlhet.core.data.reading import Reading
from mlhet.core.heterogeneity.options import CurveModel, StudyColumns
from mlhet.core.result import Result


@command("mlhet het curve", "mlhet het curve sample_data/studies.csv --d 2.4 --f 0.2")
def curve(
    *,
    file: Annotated[
        Path | None,
        Option(
            "Studies",
            "A table of studies to lay over the curve.",
            metavar="FILE",
            role="input",
            argument=True,
        ),
    ] = None,
    model: CurveModel,
    columns: StudyColumns,
    reading: Reading,
) -> Result:
    """Accuracy against sample size, as larger samples take in more subtypes."""
    from mlhet.core.heterogeneity.model.curve import accuracy_curve

    if file is None:
        columns.refuse("needs a table of studies")
        return accuracy_curve(**vars(model))

    from mlhet.files.studies import load_studies
    from mlhet.files.tables import read_table

    table = load_studies(read_table(file, reading), columns)
    return accuracy_curve(
        table.sizes, table.accuracies, table.test_accuracies, table.names, **vars(model)
    ).with_account(table.account)
