"""The options of the heterogeneity analyses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options
from mlhet.core.data.reading import Label, Negative, Positive
from mlhet.core.effects.options import Overlap, Subtypes
from mlhet.core.errors import InputError
from mlhet.core.stats.scales import MAX_D

NO_COVARIATES = "none"
MAX_COUNT = 10**9
"""The largest number of subtypes, subjects or features that an option takes."""
LEAST_PLANNED = 10
"""Subjects of a class at a site. A plan offers no fewer: they could not set the site's threshold."""

D = Annotated[
    float,
    Option(
        "Effect at one site (d)",
        "The effect size within one homogeneous site.",
        metavar="D",
        low=0,
        high=MAX_D,
        slider=(0, 4, 0.05),
    ),
]
F = Annotated[
    float,
    Option(
        "Shared pattern (f)",
        "The share of the disease pattern that two sites have in common.",
        metavar="F",
        low=-1,
        high=1,
        slider=(0, 1, 0.02),
    ),
]
NFeatures = Annotated[
    float | None,
    Option(
        "Number of features",
        "The number of independent features.",
        metavar="P",
        low=1,
        high=MAX_COUNT,
        slider=(10, 1000, 10),
    ),
]
PerClass = Annotated[
    float | None,
    Option(
        "Subjects a class and site",
        "Subjects of each class at each site.",
        metavar="N",
        low=1,
        high=MAX_COUNT,
        slider=(LEAST_PLANNED, 300, 5),
    ),
]
Reliability = Annotated[
    float,
    Option(
        "Reliability of the labels",
        "The reliability of the labels.",
        metavar="KAPPA",
        low=0,
        high=1,
        rare=True,
        slider=(0, 1, 0.02),
    ),
]


def _subjects(label: str, help: str) -> Option:
    return Option(label, help, metavar="N", low=2, high=MAX_COUNT, slider=(20, 2000, 20))


NTrain = Annotated[int | None, _subjects("Training subjects", "Subjects in the training sample.")]
NTest = Annotated[int | None, _subjects("Test subjects", "Subjects in the test sample.")]
N0 = Annotated[
    float,
    Option(
        "Largest homogeneous sample",
        "The largest sample that is homogeneous.",
        metavar="N",
        low=2,
        high=MAX_COUNT,
        slider=(10, 500, 10),
    ),
]
MaxN = Annotated[
    float | None,
    Option(
        "End of the curve",
        "Where the curve ends.",
        metavar="N",
        low=2,
        high=MAX_COUNT,
        unset="16 times the largest homogeneous sample, or the largest study",
        rare=True,
    ),
]


def _accuracy(label: str, help: str, above: float, slider: tuple[float, float]) -> Option:
    return Option(label, help, metavar="ACC", above=above, below=1, slider=(*slider, 0.01))


TrainAccuracy = Annotated[
    float, _accuracy("Accuracy in training", "Cross-validated in the training sample.", 0.5, (0.51, 0.99))
]
TestAccuracy = Annotated[float, _accuracy("Accuracy elsewhere", "On an independent sample.", 0, (0.4, 0.99))]
Target = Annotated[
    float | None, _accuracy("Accuracy wanted", "The accuracy wanted at a new site.", 0.5, (0.55, 0.95))
]
PlannedSites = Annotated[
    int | None,
    Option(
        "Sites that you have",
        "A number of sites to plan for.",
        metavar="H",
        low=1,
        high=MAX_COUNT,
        slider=(1, 50, 1),
    ),
]


def _limit(label: str, help: str, symbol: str, low: float, high: float) -> Option:
    return Option(label, help, metavar=symbol, low=low, high=high, rare=True)


FLow = Annotated[float | None, _limit("Lowest f", "The lower limit of f.", "F", -1, 1)]
FHigh = Annotated[float | None, _limit("Highest f", "The upper limit of f.", "F", -1, 1)]
DLow = Annotated[float | None, _limit("Lowest d", "The lower limit of d.", "D", 0, MAX_D)]
DHigh = Annotated[float | None, _limit("Highest d", "The upper limit of d.", "D", 0, MAX_D)]

Halves = Annotated[
    bool, Option("Split halves", "The vectors come in twos, from the two halves of each site.")
]
Unmatched = Annotated[
    Literal["drop", "zero"],
    Option("Unmatched features", "What to do with a feature that a vector lacks.", rare=True),
]
Cutoff = Annotated[
    float,
    Option(
        "Minor weights",
        "A weight is minor if it is under X times the root mean square of its vector.",
        low=0,
        high=100,
        rare=True,
    ),
]

Cost = Annotated[
    float | None,
    Option(
        "Cost (C)",
        "A linear model's C on standardised features; a lower one shrinks the weights more.",
        metavar="C",
        low=1e-6,
        high=100,
        unset="set by the number of features",
        rare=True,
    ),
]
ModelName = Literal["lda", "svm", "logistic", "forest"]
Model = Annotated[
    ModelName | None,
    Option("Model", "The classifier to judge.", unset="lda"),
]
Harmonise = Annotated[
    bool,
    Option("Harmonise the sites", "Standardise each site's features by its own rows, without their labels."),
]
Folds = Annotated[int, Option("Folds", "Folds of the cross-validation.", low=2, high=100, rare=True)]
Repeats = Annotated[
    int | None,
    Option(
        "Repeats",
        "Repeats of the cross-validation.",
        low=1,
        high=100,
        unset="3, or 1 for a forest or over 20,000 rows",
        rare=True,
    ),
]


def _columns(label: str, help: str, unset: str = "", rare: bool = False) -> Option:
    return Option(label, help, metavar="COLUMN,...", role="column", unset=unset, rare=rare)


Names = Sequence[str] | None
Features = Annotated[Names, _columns("Features", "The features; * is a wildcard.", "all other columns")]
Exclude = Annotated[Names, _columns("Leave out", "Columns that are not features.")]
Covariates = Annotated[
    Names,
    _columns(
        "Covariates",
        f"What f and the features' effects are adjusted for, or {NO_COVARIATES}.",
        "columns named age, sex or gender",
    ),
]
Categorical = Annotated[
    Names, _columns("Coded categories", "Columns whose numbers are codes of categories.", rare=True)
]


@dataclass(frozen=True, kw_only=True)
class SiteColumns(Options):
    label: Label = None
    site: Annotated[
        str | None, Option("Site", "Each subject's site. 'file' takes the files' names.", role="column")
    ] = None
    positive: Positive = None
    negative: Negative = None
    features: Features = None
    exclude: Exclude = None
    covariates: Covariates = None
    categorical: Categorical = None
    id: Annotated[
        str | None,
        Option(
            "Subject",
            "The subject's id, if that column has an unusual name. A subject's rows are kept together.",
            role="column",
            rare=True,
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class Modelling(Options):
    model: Model = None
    harmonise: Harmonise = False
    cost: Cost = None
    folds: Folds = 5
    repeats: Repeats = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model == "forest" and self.cost is not None:
            raise InputError("--cost is for the linear models, and does not go with a forest.", "--cost")


@dataclass(frozen=True, kw_only=True)
class Planning(Options):
    d: D | None = None
    f: F | None = None
    n_features: NFeatures = None
    per_class: PerClass = None
    target: Target = None
    sites: PlannedSites = None
    f_low: FLow = None
    f_high: FHigh = None
    d_low: DLow = None
    d_high: DHigh = None


@dataclass(frozen=True, kw_only=True)
class CurveModel(Options):
    """The defaults are those of Figure 1 of Schnack & Kahn (2016)."""

    d: D = 2
    f: F = 0
    n0: N0 = 50
    max_n: MaxN = None


@dataclass(frozen=True, kw_only=True)
class TwoAccuracies(Options):
    train_accuracy: TrainAccuracy | None = None
    test_accuracy: TestAccuracy | None = None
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
    halves: Halves = False
    d: D | None = None
    per_class: PerClass = None
    unmatched: Unmatched = "drop"
    cutoff: Cutoff = 1.0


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
