"""The options of testing and selecting markers."""

from collections.abc import Sequence
from typing import Annotated

from mlhet.core.data.options import Option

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
Permutations = Annotated[
    int | None,
    Option(
        "Permutations",
        "The most for each test.",
        unset="999, or more for many candidates; 500 as published",
        rare=True,
    ),
]
Fdr = Annotated[
    float | None,
    Option(
        "False discovery rate",
        "The false discovery rate.",
        metavar="RATE",
        unset="0.05; 0.1 as published",
        rare=True,
    ),
]
Splits = Annotated[int, Option("Splits", "Splits into folds that crossfit averages over.", rare=True)]
