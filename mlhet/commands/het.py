"""`mlhet het`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mlhet.commands import het_options as shared
from mlhet.commands.analysis import analysis, example
from mlhet.commands.options import Jobs, Seed
from mlhet.commands.score_options import Positive
from mlhet.core.errors import InputError
from mlhet.core.result import Result
from mlhet.core.work import Work
from mlhet.files.reading import Reading

app = typer.Typer(
    help="Will a classifier hold at another site? Predict, measure and plan for heterogeneity.",
    no_args_is_help=True,
    epilog=example("mlhet het predict --d 2 --f 0.5", "mlhet het sites sample_data/sites.csv"),
)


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
        _refuse("needs a table of studies", **columns)
        return accuracy_curve(d=d, f=f, n0=n0, max_n=max_n)

    from mlhet.files.studies import load_studies

    table = load_studies(file, reading, **columns)
    return accuracy_curve(
        table.sizes, table.accuracies, table.test_accuracies, table.names, d=d, f=f, n0=n0, max_n=max_n
    ).with_notes(*table.notes)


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
        list[str] | None, typer.Option("--column", metavar="COLUMN", help="The weights. May be repeated.")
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

        _refuse(
            "does not go with --weights",
            train_accuracy=train_accuracy,
            test_accuracy=test_accuracy,
            subtypes=None if subtypes == 1 else subtypes,
            overlap=overlap or None,
            n_train=n_train,
            n_test=n_test,
        )
        loaded = load_weights(files or [], reading, columns=column or (), halves=halves)
        return compare_weights(
            loaded.vectors, halves=halves, d=d, per_class=per_class, unmatched=unmatched, cutoff=cutoff
        ).with_notes(*loaded.notes)

    from mlhet.core.heterogeneity.estimation import estimate_f

    _refuse("needs --weights", column=column or None, halves=halves or None, d=d, per_class=per_class)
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


@app.command(
    epilog=example(
        "mlhet het sites sample_data/sites.csv --label diagnosis --site site",
        "mlhet het sites sample_data/sites.csv --features '*_thickness' --scores held_out.csv",
    )
)
@analysis
def sites(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each subject.")],
    reading: Reading,
    work: Work,
    label: shared.Label = None,
    site: shared.Site = None,
    positive: Positive = None,
    features: shared.Features = None,
    exclude: shared.Exclude = None,
    categorical: shared.Categorical = None,
    id: shared.Id = None,
    cost: Annotated[
        float | None, typer.Option(metavar="C", help="The SVMs' C.  [default: 1 / the number of features]")
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="Folds of the cross-validation.")] = 5,
    repeats: Annotated[int, typer.Option(metavar="N", help="Repeats of the cross-validation.")] = 3,
    scores: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", writable=True, help="Write the held-out scores as CSV, for `mlhet effect`."
        ),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Measure f in a multi-site table, and how classifiers carry from site to site."""
    from mlhet.core.heterogeneity.sites import site_heterogeneity
    from mlhet.files.sites import load_sites
    from mlhet.files.write import write_whole
    from mlhet.views.heterogeneity.sites import scores_csv

    work.start("Reading", None)
    subjects = load_sites(
        file,
        reading,
        label=label,
        site=site,
        positive=positive,
        features=features or (),
        exclude=exclude or (),
        categorical=categorical or (),
        id=id,
    )
    result = site_heterogeneity(
        subjects, cost=cost, folds=folds, repeats=repeats, seed=seed, jobs=jobs, work=work
    )
    if scores:
        write_whole(scores, scores_csv(result))
    return result


@app.command(
    epilog=example(
        "mlhet het plan --d 2 --f 0.5 --n-features 100 --per-class 50 --target 0.7",
        "mlhet het plan sample_data/sites.csv --target 0.75",
    )
)
@analysis
def plan(
    reading: Reading,
    work: Work,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A multi-site pilot table to measure the rest in.")
    ] = None,
    d: Annotated[float | None, shared.D] = None,
    f: Annotated[float | None, shared.F] = None,
    n_features: shared.NFeatures = None,
    per_class: shared.PerClass = None,
    target: Annotated[
        float | None, typer.Option(metavar="ACC", help="The accuracy wanted at a new site.")
    ] = None,
    sites: Annotated[int | None, typer.Option(metavar="H", help="A number of sites to plan for.")] = None,
    f_low: Annotated[float | None, typer.Option(metavar="F", help="The lower limit of f.")] = None,
    f_high: Annotated[float | None, typer.Option(metavar="F", help="The upper limit of f.")] = None,
    d_low: Annotated[float | None, typer.Option(metavar="D", help="The lower limit of d.")] = None,
    d_high: Annotated[float | None, typer.Option(metavar="D", help="The upper limit of d.")] = None,
    label: shared.Label = None,
    site: shared.Site = None,
    positive: Positive = None,
    features: shared.Features = None,
    exclude: shared.Exclude = None,
    categorical: shared.Categorical = None,
    id: shared.Id = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """The sites and subjects that an accuracy at a new site needs."""
    from mlhet.core.heterogeneity.planner import plan_study

    roles: dict[str, Any] = {"label": label, "site": site, "positive": positive, "id": id}
    lists: dict[str, Any] = {
        "features": features or (),
        "exclude": exclude or (),
        "categorical": categorical or (),
    }
    pilot = None
    if file is None:
        _refuse("needs a pilot table", **roles, **{name: names or None for name, names in lists.items()})
    else:
        from mlhet.core.heterogeneity.sites import site_heterogeneity
        from mlhet.files.sites import load_sites

        work.start("Reading", None)
        subjects = load_sites(file, reading, **roles, **lists)
        # The plan uses none of the cross-validation within sites, so it gets the least.
        pilot = site_heterogeneity(subjects, folds=2, repeats=1, seed=seed, jobs=jobs, work=work)
    return plan_study(
        pilot,
        d=d,
        f=f,
        n_features=n_features,
        per_class=per_class,
        target=target,
        sites=sites,
        f_low=f_low,
        f_high=f_high,
        d_low=d_low,
        d_high=d_high,
    )


def _refuse(reason: str, **options: object) -> None:
    """An option that would be ignored is more likely a mistake."""
    for name, value in options.items():
        if value is not None:
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{flag} {reason}.", flag)
