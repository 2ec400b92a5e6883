"""What a user may say about a table: how to read its file, and the roles that all topics give columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options

Label = Annotated[str | None, Option("True labels", "The true labels.", role="column")]
Positive = Annotated[
    object,
    Option(
        "The case",
        "The label of the cases, if mlhet cannot tell which it is.",
        metavar="LABEL",
        role="level",
        level_of="--label",
    ),
]
Negative = Annotated[
    object,
    Option(
        "The controls",
        "The label of the controls, if there are more than two labels. Give 'rest' for all the others.",
        metavar="LABEL,...",
        role="level",
        level_of="--label",
        rare=True,
    ),
]
_NA = Option(
    "Codes for missing",
    "Values that stand for a missing one, in every column or as COLUMN=VALUE. 'none' stops the guessing.",
    metavar="VALUE,...",
    rare=True,
)
Na = Annotated[Sequence[str | float] | Mapping[str, object] | str | float | None, _NA]


@dataclass(frozen=True)
class Reading(Options):
    where: Annotated[
        Sequence[str],
        Option(
            "Only rows where",
            "Keep the rows that meet a condition, such as site=A,B or age>=65.",
            metavar="CONDITION",
            rare=True,
        ),
    ] = ()
    join: Annotated[
        Sequence[Path],
        Option("Join a file", "Add the columns of another file.", metavar="FILE", role="input", rare=True),
    ] = ()
    on: Annotated[
        Sequence[str],
        Option(
            "Join on",
            "The column to join on, or OURS=THEIRS if its names differ. 'row' pairs the rows in order.",
            metavar="COLUMN",
            rare=True,
        ),
    ] = ()
    join_sheet: Annotated[
        Sequence[str],
        Option("Sheet to join", "The sheet or the variables of a joined file.", metavar="NAME", rare=True),
    ] = ()
    record: Annotated[
        str | None,
        Option(
            "Merge rows by",
            "Merge the rows that share a value of this column. 'none' keeps a REDCap export's rows apart.",
            metavar="COLUMN",
            rare=True,
        ),
    ] = None
    na: Annotated[Sequence[str], _NA] = ()
    sheet: Annotated[
        str | None,
        Option(
            "Sheet",
            "The sheet of a workbook, or the variables of a MATLAB, R or .npz file.",
            metavar="NAME",
            rare=True,
        ),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        Option("Decimal mark", "The decimal mark, where the file leaves it open.", rare=True),
    ] = None
    header: Annotated[
        bool | None,
        Option("First row has names", "Whether the first row holds names, if mlhet cannot tell.", rare=True),
    ] = None
    transpose: Annotated[
        bool,
        Option("Subjects in columns", "The file has a column for each subject, not a row.", rare=True),
    ] = False
