"""`mlhet het estimate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.het import options as shared
from mlhet.core.errors import InputError
from mlhet.core.result import Result
from mlhet.files.reading import Reading

app = typer.Typer()


@app.command(
    epilog=example(
        "mlhet het estimate --train-accuracy 0.85 --test-accuracy 0.7",
        "mlhet het estimate --weights sample_data/weights_north.csv sample_data/weights_south.csv --halves",
    )
)
@analysis
def estimate(
    reading: Reading,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Weight vectors: tables, .npy or .mat.")
    ] = None,
    train_accuracy: Annotated[
        float | None, typer.Option(metavar="A", help="Cross-validated in the training sample.")
    ] = None,
    test_accuracy: Annotated[
        float | None, typer.Option(metavar="A", help="On an independent sample.")
    ] = None,
    subtypes: shared.Subtypes = 1,
    overlap: shared.Overlap = 0,
    n_train: Annotated[int | None, typer.Option(metavar="N", help="Subjects in the training sample.")] = None,
    n_test: shared.NTest = None,
    weights: Annotated[
        bool, typer.Option("--weights", help="Compare the weight vectors in the files.")
    ] = False,
    column: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="COLUMN,...", help="The columns that hold weights."),
    ] = None,
    halves: Annotated[
        bool, typer.Option("--halves", help="The vectors come in twos, from the two halves of each site.")
    ] = False,
    d: Annotated[float | None, shared.D] = None,
    per_class: shared.PerClass = None,
    unmatched: Annotated[
        Literal["drop", "zero"], typer.Option(help="What to do with a feature that a vector lacks.")
    ] = "drop",
    cutoff: Annotated[
        float, typer.Option(metavar="X", help="A weight under X root mean squares of its vector is minor.")
    ] = 1,
) -> Result:
    """f and the angle of heterogeneity, from two accuracies or from weight vectors."""
    if weights or files:
        from mlhet.core.heterogeneity.weights import compare_weights
        from mlhet.files.weights import load_weights

        shared.refuse(
            "does not go with --weights",
            train_accuracy=train_accuracy,
            test_accuracy=test_accuracy,
            subtypes=None if subtypes == 1 else subtypes,
            overlap=overlap or None,
            n_train=n_train,
            n_test=n_test,
        )
        loaded = load_weights(files or [], reading, columns=column, halves=halves)
        return compare_weights(
            loaded.vectors, halves=halves, d=d, per_class=per_class, unmatched=unmatched, cutoff=cutoff
        ).with_notes(*loaded.notes)

    from mlhet.core.heterogeneity.estimation import estimate_f

    shared.refuse(
        "needs --weights",
        column=column,
        halves=halves or None,
        d=d,
        per_class=per_class,
        unmatched=None if unmatched == "drop" else unmatched,
        cutoff=None if cutoff == 1 else cutoff,
    )
    if train_accuracy is None or test_accuracy is None:
        raise InputError(
            "Give --train-accuracy and --test-accuracy, or --weights FILE FILE.",
            "--train-accuracy" if train_accuracy is None else "--test-accuracy",
        )
    return estimate_f(
        train_accuracy=train_accuracy,
        test_accuracy=test_accuracy,
        subtypes=subtypes,
        overlap=overlap,
        n_train=n_train,
        n_test=n_test,
    )
