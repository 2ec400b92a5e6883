"""The options that the `het` commands share."""

from typing import Annotated

import typer

from mlhet.core.errors import InputError, flag_of

D = typer.Option("--d", metavar="D", help="The effect size within one homogeneous site.")
F = typer.Option("--f", metavar="F", help="The share of the disease pattern that two sites have in common.")

Subtypes = Annotated[float, typer.Option(metavar="H", help="Sites or subtypes in the training sample.")]
Overlap = Annotated[
    float, typer.Option(metavar="T", help="How many of the test sample's subtypes were seen in training.")
]
NFeatures = Annotated[float | None, typer.Option(metavar="P", help="The number of independent features.")]
PerClass = Annotated[float | None, typer.Option(metavar="N", help="Subjects of each class at each site.")]
NTest = Annotated[int | None, typer.Option(metavar="N", help="Subjects in the test sample.")]

Label = Annotated[str | None, typer.Option(metavar="COLUMN", help="The true labels.")]
Site = Annotated[str | None, typer.Option(metavar="COLUMN", help="Each subject's site.")]
Features = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN,...", help="The features; * is a wildcard.  [default: all other columns]"),
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN,...", help="Columns that are not features.")
]
Categorical = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN,...", help="Features whose numbers are codes of categories."),
]
Id = Annotated[str | None, typer.Option(metavar="COLUMN", help="The subject, where its name is unusual.")]


def refuse(reason: str, **options: object) -> None:
    """An option that would be ignored is more likely a mistake."""
    for name, value in options.items():
        if value is not None:
            flag = flag_of(name)
            raise InputError(f"{flag} {reason}.", flag)
