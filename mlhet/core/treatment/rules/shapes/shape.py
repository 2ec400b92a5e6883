"""What every shape of rule can do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mlhet.core.data.design import Design, Variable

TIE = 1e-5
"""An SVM's score up to this goes to the second arm. Below it, the sign comes from the solver's tolerance."""

Fields = dict[str, Any]
"""An object of JSON."""
Limits = tuple[float, float]


class RuleLayout(NamedTuple):
    """What a shape's JSON refers to by name."""

    variables: Sequence[Variable]
    arms: Sequence[str]

    @property
    def columns(self) -> list[str]:
        return [name for variable in self.variables for name in variable.column_names]


@dataclass(frozen=True)
class Description:
    """A rule in words."""

    text: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    """The rows of a table that spells the rule out."""
    leading: Sequence[str]
    """The markers that matter to it, from the most to the least."""
    is_complete: bool = False
    """Whether the text alone says who gets what."""
    risk: tuple[str, np.ndarray] | None = None
    """Where baseline risk matters to it: its name, and each patient's."""


class Shape(ABC):
    """A function from markers to arms. `markers` always holds the rule's own variables, in its order."""

    name: ClassVar[str]
    """Its name in JSON."""
    title: ClassVar[str]
    """Its name in a sentence."""
    learner: ClassVar[str]
    predicts_benefit: ClassVar[bool] = False
    """Whether `by_arm` is in the outcome's units."""
    can_be_written_by_hand: ClassVar[bool] = False
    """If so, it must do without typical values to impute."""

    @abstractmethod
    def by_arm(self, markers: Design) -> np.ndarray:
        """Patients by arms: the higher, the better the arm. A row is NaN if the shape has no answer."""

    def choose(self, by_arm: np.ndarray) -> np.ndarray:
        return by_arm.argmax(axis=1)

    @property
    def with_missing(self) -> frozenset[str]:
        """The markers for which it has its own answer to a missing value."""
        return frozenset()

    def uses(self, marker: str) -> bool:
        """Whether a new patient must have this marker, of those that the rule was learned from."""
        return True

    def rounded(self, markers: Design) -> Self:
        """With cut-offs that are easier to read, and nearly the same for these patients."""
        return self

    @abstractmethod
    def describe(self, markers: Design, arms: Sequence[str]) -> Description:
        """`markers` are the patients on whom to measure what matters, and `arms` the words for the arms."""

    def borders(self, markers: Design, across: str, up: str) -> list[np.ndarray]:
        """Lines between the arms' regions in the plane of two markers, each as points by 2."""
        return []

    @abstractmethod
    def score_words(self, arms: Sequence[str]) -> str:
        """What a patient's score means."""

    def reported(self, layout: RuleLayout) -> Fields:
        """What a report's JSON says of it."""
        return {}

    @abstractmethod
    def fields(self, layout: RuleLayout) -> Fields:
        """What a rule file holds of it."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Fields, layout: RuleLayout) -> Self: ...


class SignedScore(Shape):
    """A shape for two arms, from outcome weighted learning: a score above 0 means the first."""

    learner = "owl"
    INFLUENCE = "Influence is how far a term typically moves the score."

    @abstractmethod
    def __call__(self, x: np.ndarray) -> np.ndarray: ...

    def by_arm(self, markers: Design) -> np.ndarray:
        return np.column_stack([self(markers.values), np.zeros(len(markers.values))])

    def choose(self, by_arm: np.ndarray) -> np.ndarray:
        return (arm_of(by_arm[:, 0]) < 0).astype(np.intp)

    def score_words(self, arms: Sequence[str]) -> str:
        return f"a score above 0 means {arms[0]}"


def arm_of(scores: np.ndarray) -> np.ndarray:
    return np.where(scores > TIE, 1.0, -1.0)


def by_influence(markers: Design, influence: np.ndarray) -> list[str]:
    """The markers' names, given each column's influence."""
    of_marker = np.maximum.reduceat(influence, markers.starts[:-1]) if len(influence) else influence
    return [markers.names[j] for j in np.argsort(-of_marker, kind="stable")]
