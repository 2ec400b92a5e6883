"""The options that the `mlhet itr` commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

SAMPLE = "sample_data/trial.csv --arm arm --outcome improvement"
"""What the examples in the help begin with."""

TrialFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="A table with a row for each patient; - is standard input.")
]
Arm = Annotated[str, typer.Option(metavar="COLUMN", help="The arm that each patient was randomised to.")]
Outcome = Annotated[str, typer.Option(metavar="COLUMN", help="A number, or a column with two values.")]
Markers = Annotated[list[str], typer.Option(metavar="C,...", help="The baseline markers of the rule.")]
Existing = Annotated[
    list[str] | None, typer.Option(metavar="C,...", help="Markers that the rule uses already.")
]
Candidates = Annotated[
    list[str], typer.Option(metavar="C,...", help="Markers to try, all measured before randomisation.")
]

Arms = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="The two arms to compare, out of several.")
]
LowerIsBetter = Annotated[bool, typer.Option("--lower-is-better", help="A lower outcome is the better one.")]
Good = Annotated[str | None, typer.Option(metavar="VALUE", help="The good value of a two-valued outcome.")]
Propensity = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The probability of the --treated arm.  [default: each arm's share]"),
]
Treated = Annotated[str | None, typer.Option(metavar="ARM", help="The arm that --propensity refers to.")]
Categorical = Annotated[
    list[str] | None, typer.Option(metavar="C,...", help="Markers whose numbers are codes for categories.")
]
Missing = Annotated[
    Literal["error", "drop", "impute"],
    typer.Option(help="Refuse missing values, leave those patients out, or fill in their markers."),
]

Kernel = Annotated[
    Literal["auto", "linear", "gaussian"],
    typer.Option(help="The rule's shape. auto fits a Gaussian rule only where it is clearly better."),
]
Permutations = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="The most for each test.  [default: 999, or more for many candidates; 500 as published]",
    ),
]
Fdr = Annotated[
    float | None,
    typer.Option(metavar="RATE", help="The false discovery rate.  [default: 0.05; 0.1 as published]"),
]
Splits = Annotated[int, typer.Option(metavar="N", help="Splits into folds that crossfit averages over.")]
Save = Annotated[
    Path | None, typer.Option(metavar="RULE", writable=True, help="Save the rule as JSON, for `itr predict`.")
]
