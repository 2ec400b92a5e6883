"""The parameters that both studies of the NBI paper have."""

from typing import Annotated

from mlhet.core.data.options import Option

TrialSize = Annotated[int, Option("Patients", "Patients in each trial.", low=50, high=100_000)]
StudyPermutations = Annotated[
    int | None,
    Option(
        "Permutations",
        "For each test.",
        unset="999 or more, or 500 as published",
        rare=True,
        low=19,
        high=1_000_000,
    ),
]
