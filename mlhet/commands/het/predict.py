"""`mlhet het predict`."""

from mlhet.commands.command import command
from mlhet.core.effects.options import Overlap, Subtypes
from mlhet.core.heterogeneity.options import D, F, NFeatures, NTest, PerClass, Reliability
from mlhet.core.result import Result


@command(
    "mlhet het predict --d 2 --f 0.5",
    "mlhet het predict --d 2 --f 0.5 --subtypes 4 --n-features 100 --per-class 50",
)
def predict(
    d: D,
    f: F,
    subtypes: Subtypes = 1,
    overlap: Overlap = 0,
    n_features: NFeatures = None,
    per_class: PerClass = None,
    reliability: Reliability = 1,
    n_test: NTest = None,
) -> Result:
    """Accuracy in training and on a test sample, from d and f."""
    from mlhet.core.heterogeneity.model.prediction import predict_accuracy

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
