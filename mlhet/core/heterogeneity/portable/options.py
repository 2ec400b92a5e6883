"""The options of `het apply` and `het pool`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mlhet.core.data.applying_options import Extrapolate
from mlhet.core.data.options import Option, Options
from mlhet.core.data.reading import Negative, Positive

MissingFeatures = Annotated[
    Literal["error", "drop", "impute"],
    Option(
        "Missing values",
        "error stops at a missing value, unless training had some too. drop gives that "
        "subject no score. impute uses the training mean.",
    ),
]
LocalThreshold = Annotated[
    bool,
    Option(
        "Threshold from local controls",
        "Move the threshold as far as this file's controls score above or below those of training.",
    ),
]
OwnSubjects = Annotated[
    bool, Option("Accept training subjects", "Score subjects that a model was trained on.", rare=True)
]
WithRows = Annotated[
    bool,
    Option(
        "Each subject's score",
        "Include each subject's id and score. Turn this off for a result that you will send on.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class NewSubjects(Options):
    label: Annotated[
        str | None,
        Option(
            "True labels", "The true labels, or none.", role="column", unset="as in training, if it is there"
        ),
    ] = None
    positive: Positive = None
    negative: Negative = None
    id: Annotated[str | None, Option("Subject", "A column to name the subjects by.", role="column")] = None
    missing: MissingFeatures = "error"
    local_threshold: LocalThreshold = False
    extrapolate: Extrapolate = False
    own_subjects: OwnSubjects = False
    rows: WithRows = True


PooledScore = Annotated[
    str | None, Option("Score", "The score to pool, where the results have several.", metavar="NAME")
]


def _column(label: str, help: str) -> Option:
    return Option(label, f"In a table of AUCs: {help}", role="column", rare=True)


@dataclass(frozen=True, kw_only=True)
class AucColumns(Options):
    """Each is found by its usual names, if it is not given."""

    name: Annotated[str | None, _column("Study's name", "each study's name.")] = None
    auc: Annotated[str | None, _column("Study's AUC", "the AUC.")] = None
    low: Annotated[str | None, _column("Lower limit", "its lower 95% limit.")] = None
    high: Annotated[str | None, _column("Upper limit", "its upper 95% limit.")] = None
    se: Annotated[str | None, _column("Standard error", "its standard error.")] = None
    positives: Annotated[str | None, _column("Cases", "the number of cases.")] = None
    negatives: Annotated[str | None, _column("Controls", "the number of controls.")] = None
    size: Annotated[str | None, _column("Subjects", "the number of cases and controls together.")] = None
