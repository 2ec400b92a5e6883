"""`mlhet convert`."""

from typing import Annotated

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.core.result import Result

app = typer.Typer()


@app.command(epilog=example("mlhet convert --accuracy 0.8 --n 60", "mlhet convert --d 1.2"))
@analysis
def convert(
    accuracy: Annotated[
        float | None, typer.Option(metavar="A", help="A balanced accuracy, as a fraction.")
    ] = None,
    auc: Annotated[float | None, typer.Option(metavar="A", help="An area under the ROC curve.")] = None,
    d: Annotated[float | None, typer.Option("--d", metavar="D", help="An effect size (Cohen's d).")] = None,
    n: Annotated[
        int | None,
        typer.Option("--n", metavar="N", help="The subjects in both classes together, for intervals."),
    ] = None,
) -> Result:
    """Turn a published accuracy, AUC or effect size into the other two."""
    from mlhet.core.effects import conversion

    return conversion.convert(accuracy=accuracy, auc=auc, d=d, n=n)
