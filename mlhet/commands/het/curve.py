"""`mlhet het curve`."""

from pathlib import Path
from typing import Annotated

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.het import options as shared
from mlhet.core.result import Result
from mlhet.files.reading import Reading

app = typer.Typer()


@app.command(epilog=example("mlhet het curve", "mlhet het curve sample_data/studies.csv --d 2.4 --f 0.2"))
@analysis
def curve(
    reading: Reading,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A table of studies to lay over the curve.")
    ] = None,
    d: Annotated[float, shared.D] = 2,
    f: Annotated[float, shared.F] = 0,
    n0: Annotated[float, typer.Option(metavar="N", help="The largest sample that is homogeneous.")] = 50,
    max_n: Annotated[float | None, typer.Option(metavar="N", help="Where the curve ends.")] = None,
    size: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Each study's number of subjects.")
    ] = None,
    accuracy: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its cross-validated accuracy.")
    ] = None,
    test_accuracy: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its accuracy on an independent sample.")
    ] = None,
    name: Annotated[str | None, typer.Option(metavar="COLUMN", help="Its name.")] = None,
) -> Result:
    """Accuracy against sample size, as larger samples take in more subtypes."""
    from mlhet.core.heterogeneity.curve import accuracy_curve

    columns = {"size": size, "accuracy": accuracy, "test_accuracy": test_accuracy, "name": name}
    if file is None:
        shared.refuse("needs a table of studies", **columns)
        return accuracy_curve(d=d, f=f, n0=n0, max_n=max_n)

    from mlhet.files.studies import load_studies

    table = load_studies(file, reading, **columns)
    return accuracy_curve(
        table.sizes, table.accuracies, table.test_accuracies, table.names, d=d, f=f, n0=n0, max_n=max_n
    ).with_notes(*table.notes)
