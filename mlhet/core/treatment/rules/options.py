"""The options of learning a rule."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mlhet.core.data.options import Option, Options
from mlhet.core.errors import InputError

Learner = Annotated[
    Literal["terms", "tree", "owl"] | None,
    Option(
        "Kind of rule",
        "terms adds up a few plain terms. tree asks up to two questions. owl is outcome weighted learning.",
        unset="terms",
    ),
]
Kernel = Annotated[
    Literal["auto", "linear", "gaussian"] | None,
    Option(
        "OWL's kernel",
        "Implies --learner owl. auto fits a Gaussian rule only where it is clearly better than a linear one.",
        unset="auto, for OWL",
        rare=True,
    ),
]
Weights = Annotated[
    Literal["residual", "shifted"] | None,
    Option(
        "OWL's weights",
        "Implies --learner owl. Weigh patients by the residual outcome, or as published by the shifted one.",
        unset="residual, for OWL",
        rare=True,
    ),
]
MissingInNew = Annotated[
    Literal["error", "drop", "impute"],
    Option(
        "Missing values",
        "error stops at a missing marker. drop recommends nothing for that patient. impute uses the "
        "trial's typical value.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class Learning(Options):
    learner: Learner = None
    kernel: Kernel = None
    weights: Weights = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.learner not in (None, "owl") and (self.kernel or self.weights):
            option = "--kernel" if self.kernel else "--weights"
            raise InputError(f"{option} is for --learner=owl, and not for --learner={self.learner}.", option)

    @property
    def name(self) -> str:
        """The learner in use."""
        return self.learner or ("owl" if self.kernel or self.weights else "terms")
