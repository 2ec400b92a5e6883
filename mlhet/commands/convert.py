"""`mlhet convert`."""

from mlhet.commands.command import command
from mlhet.core.effects.options import PublishedAccuracy, PublishedAuc, PublishedD, PublishedSize
from mlhet.core.result import Result


@command("mlhet convert --accuracy 0.8 --n 60", "mlhet convert --d 1.2")
def convert(
    accuracy: PublishedAccuracy = None,
    auc: PublishedAuc = None,
    d: PublishedD = None,
    n: PublishedSize = None,
) -> Result:
    """Turn a published accuracy, AUC or effect size into the other two."""
    from mlhet.core.effects import conversion

    return conversion.convert(accuracy=accuracy, auc=auc, d=d, n=n)
