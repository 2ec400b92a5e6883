"""The options that say what a trial's columns are. Every `itr` analysis takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options
from mlhet.core.data.study_options import COMPETING, says_none, unless_none
from mlhet.core.errors import InputError

SurvivalScale = Literal["mean", "survival"]

Markers = Annotated[
    Sequence[str], Option("Markers", "The baseline markers of the rule.", metavar="C,...", role="column")
]
Missing = Annotated[
    Literal["error", "drop", "impute"],
    Option(
        "Missing values",
        "error stops. drop leaves those patients out. impute keeps a missing marker as a category "
        "of its own.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class TrialColumns(Options):
    arm: Annotated[str, Option("Arm", "The arm that each patient was allocated to.", role="column")]
    outcome: Annotated[
        str, Option("Outcome", "A number, a column with two values, or with --event a time.", role="column")
    ]
    event: Annotated[
        str | None,
        Option(
            "Event",
            "For a censored time: the column that says whether it ended in the event, and the value that "
            "means so, as in status=dead. 'none' says that the outcome is not censored.",
            metavar="COLUMN[=VALUE]",
            role="column",
        ),
    ] = None
    competing: Annotated[str | None, replace(COMPETING, level_of="--event")] = None
    horizon: Annotated[
        float | None,
        Option(
            "Horizon",
            "The time up to which a censored outcome is judged.",
            metavar="TIME",
            above=0,
            unset="the last round time with a tenth of each arm at risk",
        ),
    ] = None
    scale: Annotated[
        SurvivalScale | None,
        Option(
            "Survival measure",
            "Judge a censored outcome by the mean event-free time up to the horizon, or by survival at it.",
            unset="mean",
            rare=True,
        ),
    ] = None
    arms: Annotated[
        Sequence[str] | None,
        Option(
            "Arms to compare",
            "The arms to compare.",
            metavar="A,B,...",
            unset="all of them",
            role="level",
            level_of="--arm",
        ),
    ] = None
    lower_is_better: Annotated[bool, Option("Lower is better", "A lower outcome is the better one.")] = False
    good: Annotated[
        str | None,
        Option("Good outcome", "The good value of a two-valued outcome.", role="level", level_of="--outcome"),
    ] = None
    cost: Annotated[
        Sequence[str] | None,
        Option(
            "Cost of an arm",
            "An arm's burden in the outcome's units. It is advised only where its benefit is larger.",
            metavar="ARM=X",
            rare=True,
        ),
    ] = None
    site: Annotated[
        str | None,
        Option(
            "Site",
            "The centres, strata or pooled trials within which patients were randomised; or none.",
            role="column",
            unset="a column with such a name",
        ),
    ] = None
    cluster: Annotated[
        str | None,
        Option(
            "Cluster",
            "The groups, such as wards or schools, that were randomised whole; or none.",
            role="column",
            rare=True,
        ),
    ] = None
    observational: Annotated[
        bool,
        Option(
            "Not randomised",
            "The arms were not randomised: estimate each patient's chances from the markers.",
            rare=True,
        ),
    ] = False
    id: Annotated[
        str | None,
        Option(
            "Patient id",
            "The column that names the patients, none of whom may repeat; or none.",
            role="column",
            unset="a column with such a name",
            rare=True,
        ),
    ] = None
    propensity: Annotated[
        str | None,
        Option(
            "Chance of the treated arm",
            "The probability of the --treated arm; or for each arm its own column, as in A=pa,B=pb,C=pc.",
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

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.observational and self.propensity is not None:
            raise InputError(
                "--observational estimates the chances that --propensity gives. Use one or the other.",
                "--observational",
            )
        if self.good is not None and self.is_censored:
            raise InputError(
                "--good is not for a censored time. A later event counts as better, unless you give "
                "--lower-is-better.",
                "--good",
            )

    def require_event_if_timed(self) -> None:
        """Not checked at once, since `itr evaluate` may take the event from its rule."""
        timed = {"--horizon": self.horizon, "--scale": self.scale, "--competing": unless_none(self.competing)}
        for flag, value in timed.items():
            if value is not None and not self.is_censored:
                raise InputError(
                    f"{flag} is for a censored time. Name its event column with --event.", "--event"
                )

    @property
    def is_censored(self) -> bool:
        return self.event is not None and not says_none(self.event)
