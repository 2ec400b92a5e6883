"""The options of the analyses of a classifier's scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from mlhet.core.data.options import Option, Options, Seed, as_number
from mlhet.core.data.reading import Label, Negative, Positive
from mlhet.core.data.study_options import StudyOptions
from mlhet.core.errors import InputError, listing


def _threshold(value: Any) -> float | str:
    if isinstance(value, str) and value.strip().lower() == "youden":
        return "youden"
    if not math.isfinite(as_number(value)):
        raise InputError(
            f"--threshold must be a finite number or youden, not {listing([value])}.", "--threshold"
        )
    return float(value) + 0.0


def _range(value: Any) -> tuple[float, float]:
    parts = value.split(",") if isinstance(value, str) else value if hasattr(value, "__iter__") else [value]
    ends = [as_number(part) for part in parts]
    if len(ends) != 2 or not all(0 <= end <= 1 for end in ends) or ends[0] == ends[1]:
        raise InputError(
            f"--partial must be two specificities from 0 to 1, such as 0.9,1; not {listing([value])}.",
            "--partial",
        )
    return min(ends), max(ends)


ScoreFiles = Annotated[
    Sequence[Path],
    Option(
        "Files",
        "Tables of labels and scores; - is standard input.",
        metavar="FILE",
        role="input",
        argument=True,
    ),
]
ThresholdRule = Annotated[
    float | str | None,
    Option(
        "Threshold",
        "A number, or youden.",
        metavar="T",
        parse=_threshold,
        unset="0 or 0.5, else the prevalence or between the class means",
    ),
]
Sensitivity = Annotated[
    float | None,
    Option(
        "Least sensitivity",
        "Set the threshold for at least this sensitivity.",
        metavar="S",
        above=0,
        high=1,
        rare=True,
    ),
]
Specificity = Annotated[
    float | None,
    Option(
        "Least specificity",
        "Set the threshold for at least this specificity.",
        metavar="S",
        above=0,
        high=1,
        rare=True,
    ),
]
Prevalence = Annotated[
    float | None,
    Option(
        "Prevalence",
        "The prevalence at which to compute the predictive values.",
        metavar="P",
        above=0,
        below=1,
        unset="the sample's",
    ),
]
Partial = Annotated[
    tuple[float, float] | None,
    Option(
        "Partial AUC",
        "Add the AUC over this range of specificity.",
        metavar="LOW,HIGH",
        parse=_range,
        rare=True,
    ),
]
Interval = Annotated[
    Literal["logit", "delong", "bootstrap"],
    Option("Kind of interval", "The AUC's interval; delong is the symmetric one of pROC.", rare=True),
]
PooledSd = Annotated[
    Literal["weighted", "equal"],
    Option(
        "Pooling of SDs", "How d pools the two classes' variances: weighted by n - 1, or equally.", rare=True
    ),
]
Resamples = Annotated[int, Option("Resamples", "For bootstrap intervals.", low=100, high=100_000, rare=True)]


@dataclass(frozen=True, kw_only=True)
class Comparing(Options):
    """What `effect` and `compare` share."""

    threshold: ThresholdRule = None
    sensitivity: Sensitivity = None
    specificity: Specificity = None
    ci: Interval = "logit"
    resamples: Resamples = 2000
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        rules = [
            f"--{name}" for name in ("threshold", "sensitivity", "specificity") if name in self.changed()
        ]
        if len(rules) > 1:
            raise InputError(f"{' and '.join(rules)} each set the threshold. Give one of them.", rules[-1])


@dataclass(frozen=True, kw_only=True)
class Measuring(Comparing):
    prevalence: Prevalence = None
    partial: Partial = None
    pooled_sd: PooledSd = "weighted"


class MeasuringKeywords(TypedDict, total=False):
    """The fields of `Measuring`, for the functions that hand them on as they are."""

    threshold: ThresholdRule
    sensitivity: Sensitivity
    specificity: Specificity
    ci: Interval
    resamples: Resamples
    seed: Seed
    prevalence: Prevalence
    partial: Partial
    pooled_sd: PooledSd


@dataclass(frozen=True, kw_only=True)
class _Roles(Options):
    label: Label = None
    positive: Positive = None
    negative: Negative = None
    score: Annotated[
        Sequence[str] | None,
        Option("Scores", "The scores; higher means positive. Several as a,b or a*.", role="column"),
    ] = None
    by: Annotated[
        str | None,
        Option("Groups", "Groups, such as sites or sex. 'file' makes each file a group.", role="column"),
    ] = None
    id: Annotated[
        str | None,
        Option("Subject", "The subject, where subjects have several rows; or none.", role="column"),
    ] = None
    predicted: Annotated[
        str | None,
        Option(
            "Predicted labels",
            "The predicted labels, where the score is only the confidence in them.",
            role="column",
            rare=True,
        ),
    ] = None


GroupKind = Annotated[
    Literal["sampled", "fixed"] | None,
    Option(
        "Kind of groups",
        "Sampled groups, such as sites, are pooled. Fixed ones, such as sex, are compared with a reference.",
        unset="sampled for sites or studies, else fixed",
        rare=True,
    ),
]
Reference = Annotated[
    str | None,
    Option(
        "Reference group",
        "The fixed group that the others are compared with.",
        metavar="V",
        role="level",
        level_of="--by",
        unset="the largest",
        rare=True,
    ),
]


@dataclass(frozen=True, kw_only=True)
class ScoreColumns(StudyOptions, _Roles):
    groups: GroupKind = None
    reference: Reference = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for flag, value in (("--groups", self.groups), ("--reference", self.reference)):
            if value is not None and self.by is None:
                raise InputError(f"{flag} is about groups. Name their column with --by.", "--by")
        if self.groups == "sampled" and self.reference is not None:
            raise InputError(
                "Sampled groups are pooled, and only fixed ones have a --reference.", "--reference"
            )

    @property
    def takes_every_class(self) -> bool:
        """Whether three or more classes would each be set against the rest."""
        return self.positive is None and self.negative is None and not self.is_censored


Subtypes = Annotated[
    float,
    Option(
        "Training sites",
        "Sites or subtypes in the training sample.",
        metavar="H",
        low=1,
        high=10**9,
        slider=(1, 30, 1),
    ),
]
Overlap = Annotated[
    float,
    Option(
        "Sites in both samples",
        "How many of the test sample's subtypes were seen in training.",
        metavar="T",
        low=0,
        rare=True,
    ),
]

PublishedAccuracy = Annotated[
    float | None,
    Option(
        "Accuracy",
        "A balanced accuracy, as a fraction.",
        metavar="A",
        low=0,
        high=1,
        slider=(0.5, 0.99, 0.01),
    ),
]
PublishedAuc = Annotated[
    float | None,
    Option("AUC", "An area under the ROC curve.", metavar="A", low=0, high=1, slider=(0.5, 0.99, 0.01)),
]
PublishedD = Annotated[
    float | None,
    Option(
        "Effect size (d)", "An effect size (Cohen's d).", metavar="D", low=-100, high=100, slider=(0, 4, 0.05)
    ),
]
PublishedSize = Annotated[
    int | None,
    Option(
        "Subjects",
        "The subjects in both classes together, for intervals.",
        low=4,
        high=10**12,
        slider=(10, 1000, 10),
    ),
]


ExpectedAuc = Annotated[
    float,
    Option(
        "Expected AUC",
        "The AUC that you expect.",
        metavar="A",
        low=0.501,
        high=0.999,
        slider=(0.55, 0.98, 0.01),
    ),
]
ExpectedShare = Annotated[
    float,
    Option(
        "Prevalence",
        "The share of positives among the subjects.",
        metavar="P",
        low=1e-6,
        high=0.999,
        slider=(0.01, 0.9, 0.01),
    ),
]
AucWidth = Annotated[
    float,
    Option(
        "Width for the AUC",
        "The whole width of the AUC's 95% interval.",
        metavar="W",
        low=0.001,
        high=0.5,
        slider=(0.02, 0.3, 0.01),
    ),
]
RivalAuc = Annotated[
    float | None,
    Option(
        "Second model's AUC",
        "The AUC of a second model, to be compared with the first on the same subjects.",
        metavar="A2",
        low=0.5,
        high=0.999,
        unset="no second model",
        slider=(0.5, 0.98, 0.01),
    ),
]
ScoreCorrelation = Annotated[
    float,
    Option(
        "Correlation of scores",
        "The correlation of the two models' scores within a class.",
        metavar="R",
        low=-0.999,
        high=0.999,
        slider=(0, 0.95, 0.05),
    ),
]
WantedPower = Annotated[
    float,
    Option(
        "Power",
        "The chance of telling the two models apart.",
        low=0.5,
        high=0.999,
        rare=True,
        slider=(0.5, 0.99, 0.01),
    ),
]
RatioWidth = Annotated[
    float,
    Option(
        "Width for observed/expected",
        "The whole width of the interval of observed over expected.",
        metavar="W",
        low=0.001,
        high=2,
        rare=True,
        slider=(0.05, 0.6, 0.05),
    ),
]
LogOddsSd = Annotated[
    float | None,
    Option(
        "SD of the log odds",
        "The SD of the model's linear predictor, if you know it. It decides the size for the slope.",
        metavar="SD",
        low=0.01,
        high=20,
        unset="the one that gives the AUC",
        rare=True,
        slider=(0.25, 4, 0.05),
    ),
]
SlopeWidth = Annotated[
    float,
    Option(
        "Width for the slope",
        "The whole width of the interval of the calibration slope.",
        metavar="W",
        low=0.001,
        high=2,
        rare=True,
        slider=(0.1, 0.8, 0.05),
    ),
]


@dataclass(frozen=True, kw_only=True)
class Validating(Options):
    """What a validation study expects to find, and how precisely it should find it."""

    auc: ExpectedAuc
    prevalence: ExpectedShare
    width: AucWidth = 0.1
    versus: RivalAuc = None
    correlation: ScoreCorrelation = 0.5
    power: WantedPower = 0.8
    observed_expected_width: RatioWidth = 0.2
    slope_width: SlopeWidth = 0.3
    log_odds_sd: LogOddsSd = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.versus is not None and abs(self.versus - self.auc) < 1e-4:
            raise InputError(
                "No study can tell equal AUCs apart. As --versus, give the nearest AUC that would matter.",
                "--versus",
            )
