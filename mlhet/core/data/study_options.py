"""The options that describe a study. They are apart from `study.py`, so that `--help` needs no NumPy."""

from dataclasses import dataclass
from typing import Annotated, Any

from mlhet.core.data.options import Option, Options
from mlhet.core.errors import InputError


def says_none(given: object) -> bool:
    """`none` answers a question about a column: the study has no such thing."""
    return isinstance(given, str) and given.strip().casefold() == "none"


def unless_none(given: Any) -> Any:
    return None if says_none(given) else given


SampleWeight = Annotated[
    str | None,
    Option(
        "Sampling weight",
        "How many people of the population each row stands for, as in a survey or a case-cohort sample; "
        "or none.",
        role="column",
        rare=True,
    ),
]
Count = Annotated[
    str | None,
    Option(
        "Count", "How many subjects each row is, in a frequency table; or none.", role="column", rare=True
    ),
]
Time = Annotated[
    str | None,
    Option(
        "Follow-up time",
        "For a censored outcome: the time to the event or to the last contact; or none. The label then says "
        "how that time ended.",
        role="column",
    ),
]
Horizon = Annotated[
    float | None,
    Option(
        "Horizon", "The time by which the event is predicted, in the units of --time.", metavar="T", above=0
    ),
]
COMPETING = Option(
    "Competing event",
    "The value that marks a competing event, such as death from another cause; several as a,b; or none.",
    metavar="V",
    role="level",
    level_of="--label",
    rare=True,
)
Competing = Annotated[str | None, COMPETING]


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Options):
    """Each is None if it was not given, and "none" if the user has said that there is no such thing."""

    sample_weight: SampleWeight = None
    count: Count = None
    time: Time = None
    horizon: Horizon = None
    competing: Competing = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.is_censored and self.horizon is None:
            raise InputError(
                "With --time, say by when the event is predicted: give --horizon, in the same units.",
                "--horizon",
            )
        for flag, value in (("--horizon", self.horizon), ("--competing", unless_none(self.competing))):
            if value is not None and not self.is_censored:
                raise InputError(f"{flag} is for a censored outcome. Name its time with --time.", "--time")

    @property
    def is_censored(self) -> bool:
        return unless_none(self.time) is not None
