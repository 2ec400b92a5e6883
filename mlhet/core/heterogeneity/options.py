"""The options of the heterogeneity analyses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options
from mlhet.core.data.reading import Label, Positive

D = Annotated[
    float,
    Option(
        "Effect at one site (d)",
        "The effect size within one homogeneous site.",
        metavar="D",
        slider=(0, 4, 0.05),
    ),
]
F = Annotated[
    float,
    Option(
        "Shared pattern (f)",
        "The share of the disease pattern that two sites have in common.",
        metavar="F",
        slider=(0, 1, 0.02),
    ),
]
Subtypes = Annotated[
    float,
    Option("Training sites", "Sites or subtypes in the training sample.", metavar="H", slider=(1, 30, 1)),
]
Overlap = Annotated[
    float,
    Option(
        "Sites in both samples",
        "How many of the test sample's subtypes were seen in training.",
        metavar="T",
        rare=True,
    ),
]
NFeatures = Annotated[
    float | None,
    Option("Features", "The number of independent features.", metavar="P", slider=(10, 1000, 10)),
]
PerClass = Annotated[
    float | None,
    Option(
        "Subjects a class and site", "Subjects of each class at each site.", metavar="N", slider=(5, 300, 5)
    ),
]
NTrain = Annotated[
    int | None, Option("Training subjects", "Subjects in the training sample.", slider=(20, 2000, 20))
]
NTest = Annotated[int | None, Option("Test subjects", "Subjects in the test sample.", slider=(20, 2000, 20))]
Reliability = Annotated[
    float, Option("Reliability of the labels", "The reliability of the labels.", metavar="KAPPA", rare=True)
]
Cost = Annotated[
    float | None,
    Option("SVM's cost", "The SVMs' C.", metavar="C", unset="1 / the number of features", rare=True),
]
Folds = Annotated[int, Option("Folds", "Folds of the cross-validation.", rare=True)]
Repeats = Annotated[int, Option("Repeats", "Repeats of the cross-validation.", rare=True)]


@dataclass(frozen=True, kw_only=True)
class SiteColumns(Options):
    label: Label = None
    site: Annotated[str | None, Option("Site", "Each subject's site.", role="column")] = None
    positive: Positive = None
    features: Annotated[
        Sequence[str] | None,
        Option(
            "Features",
            "The features; * is a wildcard.",
            metavar="COLUMN,...",
            role="column",
            unset="all other columns",
        ),
    ] = None
    exclude: Annotated[
        Sequence[str] | None,
        Option("Leave out", "Columns that are not features.", metavar="COLUMN,...", role="column"),
    ] = None
    categorical: Annotated[
        Sequence[str] | None,
        Option(
            "Coded categories",
            "Features whose numbers are codes of categories.",
            metavar="COLUMN,...",
            role="column",
            rare=True,
        ),
    ] = None
    id: Annotated[
        str | None, Option("Subject", "The subject, where its name is unusual.", role="column", rare=True)
    ] = None


@dataclass(frozen=True, kw_only=True)
class Planning(Options):
    d: D | None = None
    f: F | None = None
    n_features: NFeatures = None
    per_class: PerClass = None
    target: Annotated[
        float | None,
        Option(
            "Accuracy wanted", "The accuracy wanted at a new site.", metavar="ACC", slider=(0.55, 0.95, 0.01)
        ),
    ] = None
    sites: Annotated[
        int | None, Option("Sites", "A number of sites to plan for.", metavar="H", slider=(1, 50, 1))
    ] = None
    f_low: Annotated[float | None, Option("Lowest f", "The lower limit of f.", metavar="F", rare=True)] = None
    f_high: Annotated[float | None, Option("Highest f", "The upper limit of f.", metavar="F", rare=True)] = (
        None
    )
    d_low: Annotated[float | None, Option("Lowest d", "The lower limit of d.", metavar="D", rare=True)] = None
    d_high: Annotated[float | None, Option("Highest d", "The upper limit of d.", metavar="D", rare=True)] = (
        None
    )


@dataclass(frozen=True, kw_only=True)
class TwoAccuracies(Options):
    train_accuracy: Annotated[
        float | None,
        Option(
            "Accuracy in training",
            "Cross-validated in the training sample.",
            metavar="A",
            slider=(0.51, 0.99, 0.01),
        ),
    ] = None
    test_accuracy: Annotated[
        float | None,
        Option("Accuracy elsewhere", "On an independent sample.", metavar="A", slider=(0.4, 0.99, 0.01)),
    ] = None
    subtypes: Subtypes = 1
    overlap: Overlap = 0
    n_train: NTrain = None
    n_test: NTest = None


@dataclass(frozen=True, kw_only=True)
class WeightOptions(Options):
    column: Annotated[
        Sequence[str] | None,
        Option("Weights", "The columns that hold weights.", metavar="COLUMN,...", role="column"),
    ] = None
    halves: Annotated[
        bool, Option("Split halves", "The vectors come in twos, from the two halves of each site.")
    ] = False
    d: D | None = None
    per_class: PerClass = None
    unmatched: Annotated[
        Literal["drop", "zero"],
        Option("Unmatched features", "What to do with a feature that a vector lacks.", rare=True),
    ] = "drop"
    cutoff: Annotated[
        float,
        Option("Minor weights", "A weight under X root mean squares of its vector is minor.", rare=True),
    ] = 1


@dataclass(frozen=True, kw_only=True)
class StudyColumns(Options):
    size: Annotated[str | None, Option("Study's size", "Each study's number of subjects.", role="column")] = (
        None
    )
    accuracy: Annotated[
        str | None, Option("Study's accuracy", "Its cross-validated accuracy.", role="column")
    ] = None
    test_accuracy: Annotated[
        str | None,
        Option("Study's accuracy elsewhere", "Its accuracy on an independent sample.", role="column"),
    ] = None
    name: Annotated[str | None, Option("Study's name", "Its name.", role="column")] = None
