"""Several centres' models as one.

A model of the pooled rows is near the mean of the sites' own (Schnack and Kahn 2016; Dluhoš et al. 2017).
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from mlhet.core.data.design import Variable
from mlhet.core.data.names import same_name
from mlhet.core.errors import InputError, listing
from mlhet.core.heterogeneity.portable.model import SiteModel

Models = Mapping[str, SiteModel]
"""By their names."""


def shares_of(models: Models) -> np.ndarray:
    informations = np.array([model.information for model in models.values()])
    return informations / informations.sum()


def factors_of(models: Models) -> np.ndarray:
    """The factor for each model's score: its share, divided by its scores' SD. For a single model, 1."""
    return (
        shares_of(models) / [model.score_sd for model in models.values()] if len(models) > 1 else np.ones(1)
    )


def check_alike(models: Models) -> None:
    for (first, one), (second, other) in combinations(models.items(), 2):
        if one.columns == other.columns and np.array_equal(one.weights, other.weights):
            raise InputError(f"{first} and {second} are the same model. Give it once.")
        classes = [(each.positive.casefold(), each.negative.casefold()) for each in (one, other)]
        if classes[0] != classes[1]:
            raise InputError(
                f"The models have different classes: {first} tells {one.positive} from {one.negative}, and "
                f"{second} {other.positive} from {other.negative}. The centres must name them alike, and "
                "take the same one as positive."
            )
        if one.harmonise != other.harmonise:
            raise InputError(f"Only one of {first} and {second} was harmonised, so they cannot be averaged.")
    # A feature may be constant or missing at one centre. It was offered there, and has no weight.
    owners = {feature: name for name, model in models.items() for feature in model.features}
    for name, model in models.items():
        offered = {*model.features, *model.left_out}
        if absent := [feature for feature in owners if feature not in offered]:
            raise InputError(
                f"The models have different features: {name} lacks {listing(absent, 5)}, unlike "
                f"{owners[absent[0]]}. The centres must train on the same ones."
            )


def variables_of(models: Models) -> tuple[Variable, ...]:
    """Every model's variables, with all the categories and the whole range that any of them knows."""
    found: dict[str, Variable] = {}
    for name, model in models.items():
        for variable in model.variables:
            earlier = found.setdefault(variable.name, variable)
            if (earlier.levels is None, earlier.percent) != (variable.levels is None, variable.percent):
                raise InputError(
                    f"The models have different features: {variable.name} is {_kind(variable)} in {name}, "
                    f"and {_kind(earlier)} in another."
                )
            found[variable.name] = _joined(earlier, variable)
    return tuple(found.values())


def _kind(variable: Variable) -> str:
    return "a category" if variable.levels else "a percentage" if variable.percent else "a plain number"


def _joined(first: Variable, second: Variable) -> Variable:
    if first.levels and second.levels:
        further = (level for level in second.levels if same_name(level, first.levels) is None)
        return replace(first, levels=(*first.levels, *further))
    ends = [*(first.span or ()), *(second.span or ())]
    codes = tuple(dict.fromkeys(first.codes + second.codes))
    return replace(first, span=(min(ends), max(ends)) if ends else None, codes=codes)
