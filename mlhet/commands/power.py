"""`mlhet power`."""

from mlhet.commands.command import command
from mlhet.core.effects.options import Validating
from mlhet.core.result import Result


@command(
    "mlhet power --auc 0.8 --prevalence 0.2",
    "mlhet power --auc 0.8 --prevalence 0.2 --versus 0.85 --correlation 0.7",
)
def power(goal: Validating) -> Result:
    """The subjects needed to validate a model, or to tell two models apart."""
    from mlhet.core.effects.sample_size import size_for

    return size_for(goal)
