"""The options of learning a rule."""

from typing import Annotated, Literal

from mlhet.core.data.options import Option

Kernel = Annotated[
    Literal["auto", "linear", "gaussian"],
    Option(
        "Kernel", "The rule's shape. auto fits a Gaussian rule only where it is clearly better.", rare=True
    ),
]
Weights = Annotated[
    Literal["residual", "shifted"],
    Option(
        "Patients' weights",
        "Weigh patients by the residual outcome, or as published by the shifted one.",
        rare=True,
    ),
]
