"""The options that say what a trial's columns are. Every `itr` analysis takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options

Markers = Annotated[
    Sequence[str], Option("Markers", "The baseline markers of the rule.", metavar="C,...", role="column")
]
Missing = Annotated[
    Literal["error", "drop", "impute"],
    Option("Missing values", "Refuse missing values, leave those patients out, or fill in their markers."),
]


@dataclass(frozen=True, kw_only=True)
class TrialColumns(Options):
    arm: Annotated[str, Option("Arm", "The arm that each patient was randomised to.", role="column")]
    outcome: Annotated[str, Option("Outcome", "A number, or a column with two values.", role="column")]
    arms: Annotated[
        Sequence[str] | None,
        Option(
            "Arms to compare",
            "The two arms to compare, out of several.",
            metavar="A,B",
            role="level",
            level_of="--arm",
        ),
    ] = None
    lower_is_better: Annotated[bool, Option("Lower is better", "A lower outcome is the better one.")] = False
    good: Annotated[
        str | None,
        Option("Good outcome", "The good value of a two-valued outcome.", role="level", level_of="--outcome"),
    ] = None
    propensity: Annotated[
        str | None,
        Option(
            "Chance of the treated arm",
            "The probability of the --treated arm.",
            role="column",
            unset="each arm's share",
            rare=True,
        ),
    ] = None
    treated: Annotated[
        str | None,
        Option(
            "Treated arm",
            "The arm that --propensity refers to.",
            metavar="ARM",
            role="level",
            level_of="--arm",
            rare=True,
        ),
    ] = None
    categorical: Annotated[
        Sequence[str] | None,
        Option(
            "Coded categories",
            "Markers whose numbers are codes for categories.",
            metavar="C,...",
            role="column",
            rare=True,
        ),
    ] = None
    missing: Missing = "error"
