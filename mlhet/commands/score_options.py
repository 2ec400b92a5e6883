"""The options that `effect` and `compare` share."""

from typing import Annotated, Literal

import typer

Label = Annotated[str | None, typer.Option(metavar="COLUMN", help="The true labels.")]
Scores = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="The scores; higher means positive. Several as a,b or a*."),
]
Positive = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The positive class, where that is not plain.")
]
By = Annotated[str | None, typer.Option(metavar="COLUMN", help="Groups, such as sites.")]
Id = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The subject, where subjects have several rows; or none."),
]
Threshold = Annotated[
    str | None,
    typer.Option(metavar="T", help="A number, or youden.  [default: 0 or 0.5, else between the class means]"),
]
Sensitivity = Annotated[
    float | None, typer.Option(metavar="S", help="Set the threshold for at least this sensitivity.")
]
Specificity = Annotated[
    float | None, typer.Option(metavar="S", help="Set the threshold for at least this specificity.")
]
Interval = Annotated[
    Literal["logit", "delong", "bootstrap"],
    typer.Option(help="The AUC's interval; delong is the symmetric one of pROC."),
]
Resamples = Annotated[int, typer.Option(metavar="N", help="For --ci bootstrap.")]
