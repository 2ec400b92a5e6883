"""Each method as a simulation runs it: the markers that it selects, and what its rule then recommends."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mlhet.core.studies.nbi.trials import Population
from mlhet.core.treatment.rules.boundary import arm_of
from mlhet.core.treatment.rules.rule import learn_rule
from mlhet.core.treatment.selection.choice import choose
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.published import nbi as published
from mlhet.core.treatment.selection.published.rules import recommend, training_set
from mlhet.core.treatment.selection.published.shortcuts import selected_markers
from mlhet.core.treatment.selection.rivals import l1_owl, sas
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import Work


@dataclass(frozen=True)
class Selection:
    selected: Sequence[int]
    arms: np.ndarray
    """What the rule on the existing and selected markers recommends for the new patients."""


def selections(
    method: str,
    population: Population,
    trial: Trial,
    new: np.ndarray,
    settings: Settings,
    rule_kernel: str,
    work: Work,
) -> list[Selection]:
    """One for each fold of the published method, else just one. Rules are fitted on the whole trial."""
    existing, candidates = population.existing, population.candidates

    if method == "crossfit":
        selected = choose(trial, existing, candidates, method, settings, work).selected
        markers = [*existing, *selected]
        rule = learn_rule(trial, markers, kernel=rule_kernel, seed=settings.seed, work=work)
        return [Selection(selected, arm_of(rule.boundary(new[:, markers])))]

    if method in ("sas", "sas-share"):
        path = sas.advantage_path(trial, existing, candidates, work)
        selected = path.order[: path.size_by_bic() if method == "sas" else path.size_by_share()]
        markers = [*existing, *selected]
        slopes = sas.coefficients(trial, markers)
        return [Selection(selected, arm_of(slopes[0] + new[:, markers] @ slopes[1:]))]

    if method == "l1-owl":
        w, b = l1_owl.tuned_rule(trial, existing, candidates, settings, work)
        return [Selection([marker for marker in candidates if w[marker]], arm_of(new @ w + b))]

    if method == "published":
        folds = published.fold_tests(trial, settings, work)
        chosen = [selected_markers(fold, existing, candidates) for fold in folds]
    else:
        chosen = [choose(trial, existing, candidates, method, settings, work).selected]
    training = training_set(trial, np.arange(len(trial)), stream(settings.seed, 0))

    @cache
    def arms(markers: tuple[int, ...]) -> np.ndarray:
        return recommend(
            rule_kernel, training, trial.x(markers)[training.patients].T, new[:, markers].T, work
        )

    return [Selection(selected, arms((*existing, *sorted(selected)))) for selected in chosen]
