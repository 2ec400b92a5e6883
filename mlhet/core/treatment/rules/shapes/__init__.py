"""The forms that a rule can take. Each module owns its shape's name, wording and JSON."""

from mlhet.core.treatment.rules.shapes.gaussian import Gaussian
from mlhet.core.treatment.rules.shapes.linear import Linear
from mlhet.core.treatment.rules.shapes.shape import Shape
from mlhet.core.treatment.rules.shapes.terms import SumOfTerms
from mlhet.core.treatment.rules.shapes.tree import Tree

SHAPES: dict[str, type[Shape]] = {shape.name: shape for shape in (SumOfTerms, Tree, Linear, Gaussian)}
