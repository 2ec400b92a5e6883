"""What a user may say about a table: how to read its file, and the roles that all topics give columns."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options

Label = Annotated[str | None, Option("True labels", "The true labels.", role="column")]
Positive = Annotated[
    object,
    Option(
        "The case",
        "The positive class, where that is not plain.",
        metavar="LABEL",
        role="level",
        level_of="--label",
    ),
]


@dataclass(frozen=True)
class Reading(Options):
    sheet: Annotated[
        str | None, Option("Sheet", "The sheet or MATLAB variable to read.", metavar="NAME", rare=True)
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        Option("Decimal mark", "The decimal mark, where the file leaves it open.", rare=True),
    ] = None
    header: Annotated[
        bool | None,
        Option(
            "First row has names", "Whether the first row holds names, where that is not plain.", rare=True
        ),
    ] = None
