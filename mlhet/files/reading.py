"""What a user may say about a file when it can be read in more than one way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    sheet: str | None = None
    """The sheet of a workbook, or the variable of a MATLAB file."""
    decimal: str | None = None
    """The decimal mark: "." or ","."""
    header: bool | None = None
    """Whether the first row holds column names."""
