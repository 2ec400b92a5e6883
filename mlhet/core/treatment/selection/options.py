"""The options of testing and selecting markers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options

MAX_PERMUTATIONS = 1_000_000

Existing = Annotated[
    Sequence[str] | None,
    Option("Markers in use", "Markers that the rule uses already.", metavar="C,...", role="column"),
]
Candidates = Annotated[
    Sequence[str],
    Option(
        "Candidates", "Markers to try, all measured before randomisation.", metavar="C,...", role="column"
    ),
]
SelectionMethod = Annotated[
    Literal["crossfit", "published", "sas", "riskrfe", "l1-owl", "owl"],
    Option(
        "Method",
        "Only crossfit controls false discoveries. The rest follow Zhou, Song and Fu (2021), defaults "
        "included.",
        rare=True,
    ),
]
TestingMethod = Annotated[
    Literal["crossfit", "published"],
    Option(
        "Method",
        "published is the test of Zhou, Song and Fu (2021), with their defaults. It passes useless markers.",
        rare=True,
    ),
]
TestingKernel = Annotated[
    Literal["auto", "linear", "gaussian"],
    Option(
        "Kernel of the paper's test",
        "Only for --method published. The default test sees trends and curves alike.",
        rare=True,
    ),
]
MeasureValue = Annotated[
    bool,
    Option(
        "Measure the rule",
        "Measure the rule on held-out patients, which repeats the selection in every fold.",
        rare=True,
    ),
]
Permutations = Annotated[
    int | None,
    Option(
        "Permutations",
        "The most for each test.",
        low=1,
        high=MAX_PERMUTATIONS,
        unset="999, or more for many candidates",
        rare=True,
    ),
]
Fdr = Annotated[
    float | None,
    Option(
        "False discovery rate",
        "The false discovery rate.",
        metavar="RATE",
        above=0,
        below=1,
        unset="0.05",
        rare=True,
    ),
]
Splits = Annotated[
    int,
    Option("Splits", "Splits into folds that a marker's gain is averaged over.", low=1, high=50, rare=True),
]


@dataclass(frozen=True, kw_only=True)
class Search(Options):
    permutations: Permutations = None
    fdr: Fdr = None
    splits: Splits = 5
