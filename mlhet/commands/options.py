"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mlhet.views.formats import Format

Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Cores to use.  [default: all that this process may use]")
]
Ascii = Annotated[bool, typer.Option("--ascii", help="Draw with ASCII characters only.")]

Json = Annotated[bool, typer.Option("--json", help="Short for --format json.")]
OutputFormat = Annotated[
    Format | None, typer.Option("--format", help="[default: by the ending of --output, else table]")
]
Output = Annotated[
    Path | None, typer.Option("--output", metavar="FILE", writable=True, help="Write the result to a file.")
]
Plot = Annotated[
    Path | None,
    typer.Option("--plot", metavar="FILE", writable=True, help="Also draw a figure: .png, .svg or .pdf."),
]

Sheet = Annotated[
    str | None, typer.Option("--sheet", metavar="NAME", help="The sheet or MATLAB variable to read.")
]
Decimal = Annotated[
    Literal[".", ","] | None,
    typer.Option("--decimal", help="The decimal mark, where the file leaves it open."),
]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether the first row holds names, where that is not plain."),
]


def example(*commands: str) -> str:
    """The end of a command's help. `\\b` keeps the lines from being wrapped."""
    return "\n".join(["\b", "Examples:" if len(commands) > 1 else "Example:", *(f"  {c}" for c in commands)])
