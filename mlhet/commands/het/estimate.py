"""`mlhet het estimate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import command
from mlhet.core.data.options import Option
from mlhet.core.data.reading import Reading
from mlhet.core.errors import InputError
from mlhet.core.heterogeneity.options import (
    TwoAccuracies,
    WeightOptions,
)
from mlhet.core.result import Result


@command(
    "mlhet het estimate --train-accuracy 0.85 --test-accuracy 0.7",
    "mlhet het estimate --weights sample_data/weights_north.csv sample_data/weights_south.csv --halves",
)
def estimate(
    *,
    files: Annotated[
        Sequence[Path] | None,
        Option(
            "Weight files",
            "Weight vectors: tables, arrays or NIfTI maps.",
            metavar="FILE",
            role="input",
            argument=True,
        ),
    ] = None,
    accuracies: TwoAccuracies,
    weights: Annotated[
        bool, Option("Compare weights", "Compare the weight vectors in the files.", rare=True)
    ] = False,
    vectors: WeightOptions,
    reading: Reading,
) -> Result:
    """f and the angle of heterogeneity, from two accuracies or from weight vectors."""
    if weights or files:
        from mlhet.core.heterogeneity.weights.comparison import compare_weights
        from mlhet.files.weights import load_weights

        accuracies.refuse("does not go with --weights")
        options = dict(vars(vectors))
        loaded, account = load_weights(
            files or [], reading, columns=options.pop("column"), halves=vectors.halves
        )
        return compare_weights(loaded, **options).with_account(account)

    from mlhet.core.heterogeneity.model.estimation import estimate_f

    vectors.refuse("needs --weights")
    if accuracies.train_accuracy is None or accuracies.test_accuracy is None:
        raise InputError(
            "Give --train-accuracy and --test-accuracy, or --weights FILE FILE.",
            "--train-accuracy" if accuracies.train_accuracy is None else "--test-accuracy",
        )
    return estimate_f(**vars(accuracies))
