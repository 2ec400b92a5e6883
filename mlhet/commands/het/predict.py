"""`mlhet het predict`."""

from typing import Annotated

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.het import options as shared
from mlhet.core.result import Result

app = typer.Typer()


@app.command(
    epilog=example(
        "mlhet het predict --d 2 --f 0.5",
        "mlhet het predict --d 2 --f 0.5 --subtypes 4 --n-features 100 --per-class 50",
    )
)
@analysis
def predict(
    d: Annotated[float, shared.D],
    f: Annotated[float, shared.F],
    subtypes: shared.Subtypes = 1,
    overlap: shared.Overlap = 0,
    n_features: shared.NFeatures = None,
    per_class: shared.PerClass = None,
    reliability: Annotated[float, typer.Option(metavar="KAPPA", help="The reliability of the labels.")] = 1,
    n_test: shared.NTest = None,
) -> Result:
    """Accuracy in training and on a test sample, from d and f."""
    from mlhet.core.heterogeneity.prediction import predict_accuracy

    return predict_accuracy(
        d=d,
        f=f,
        subtypes=subtypes,
        overlap=overlap,
        n_features=n_features,
        per_class=per_class,
        reliability=reliability,
        n_test=n_test,
    )
