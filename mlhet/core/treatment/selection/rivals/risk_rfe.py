"""Recursive feature elimination by regularised risk (Dasgupta, Goldberg and Kosorok 2019), for OWL.

The rule is tuned once, on all markers, as in the published NBI test. Candidates then leave one at a
time, each the one without which the risk is lowest. The risk rises along a line while noise leaves,
and turns upwards once markers that matter do.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mlhet.core.errors import InputError, listing
from mlhet.core.svm.active_set import fit_linear
from mlhet.core.treatment.selection.method import Choice, Settings
from mlhet.core.treatment.selection.published.owl import WithPublishedOwl
from mlhet.core.treatment.selection.published.rules import (
    FOLDS,
    GRID,
    MAX_GAUSSIAN_PATIENTS,
    fit_gaussian,
    gaussian_gram,
    linear_accuracy,
    training_set,
    tune_gaussian,
)
from mlhet.core.treatment.selection.rivals.owl import unit_range
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import Work, parallel_map

FEWEST = 2
LEAST_RISE = 0.0035
"""Fitted to the riskRFE sizes in Table S.1 of Zhou, Song and Fu (2021), who do not state their rule."""

_ONE_AT_A_TIME = 30
"""While more candidates than this remain, a fifth of them leave in each round."""


class RiskRfe(WithPublishedOwl):
    name = "riskrfe"
    summary = "Markers were selected by recursive elimination on the regularised risk (Dasgupta et al. 2019)."

    def size(self, risks: np.ndarray) -> int:
        """How many candidates to keep, given the risk with none, with one, and so on."""
        return change_point(risks)

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        risk = _tuned_risk(trial, [*existing, *candidates], settings, work)
        kept, risks = list(candidates), [risk([*existing, *candidates])]
        rises: dict[int, float] = {}
        while kept:
            without = [[*existing, *kept[:k], *kept[k + 1 :]] for k in range(len(kept))]
            each = parallel_map(risk, without, jobs=settings.jobs, work=work)
            leaving = len(kept) // 5 if len(kept) > _ONE_AT_A_TIME else 1
            for marker in [kept[k] for k in np.argsort(each, kind="stable")[:leaving]]:
                kept.remove(marker)
                risks.append(risk([*existing, *kept]) if leaving > 1 else min(each))
                rises = {marker: risks[-1] - risks[-2], **rises}
        selected = tuple(rises)[: self.size(np.array(risks[::-1]))]
        notes = [f"riskRFE makes no test, and keeps at least {FEWEST} candidates even if none matters."]
        if idle := [trial.markers.names[marker] for marker in selected if rises[marker] <= 0]:
            notes.append(f"These were kept although the risk is no higher without them: {listing(idle)}.")
        return Choice(selected, score_name="rise in risk", scores=rises, notes=tuple(notes))


class RiskRfeByRise(RiskRfe):
    """Only for the studies, whose first table it was fitted to."""

    name = "riskrfe-rise"
    study_caution = (
        "The paper does not say where riskRFE stops. Here it is at the first rise in risk above "
        f"{LEAST_RISE}, a figure fitted to Table S.1: only the other tables test it."
    )

    def size(self, risks: np.ndarray) -> int:
        large = np.flatnonzero(-np.diff(risks) > LEAST_RISE)
        return max(FEWEST, large[-1] + 1 if len(large) else 0)


def change_point(risks: np.ndarray) -> int:
    """The size at which a quadratic below it and a line above it best fit `risks[size]`."""

    def error(values: np.ndarray, degree: int) -> float:
        terms = np.vander(np.linspace(-1, 1, len(values)), degree + 1)
        return float(np.sum((values - terms @ np.linalg.lstsq(terms, values)[0]) ** 2))

    sizes = range(FEWEST, len(risks))
    errors = [round(error(risks[: size + 1], 2) + error(risks[size:], 1), 20) for size in sizes]
    return sizes[int(np.argmin(errors))] if errors else len(risks) - 1


def _tuned_risk(
    trial: Trial, markers: Sequence[int], settings: Settings, work: Work
) -> Callable[[Sequence[int]], float]:
    """The SVM's objective on a set of markers, over the sum of the costs."""
    gaussian = settings.kernel == "gaussian"
    if gaussian and len(trial) > MAX_GAUSSIAN_PATIENTS:
        raise InputError(
            f"With the Gaussian kernel riskRFE takes up to {MAX_GAUSSIAN_PATIENTS:,} patients, "
            f"not {len(trial):,}. Use --kernel=linear.",
            "--kernel",
        )
    training = training_set(trial, np.arange(len(trial)), stream(settings.seed, 0))
    columns = unit_range(trial.markers.values[training.patients]).T
    everything = columns[trial.markers.columns(markers)]
    if gaussian:
        C, gamma = tune_gaussian(training, everything, work)
    else:
        C = GRID[linear_accuracy(training, everything).argmax()]
    arm, cost = training.arm, C * training.costs[FOLDS]

    def risk(markers: Sequence[int]) -> float:
        work.check()
        known = columns[trial.markers.columns(markers)]
        if gaussian and markers:
            gram = gaussian_gram(known, known, gamma)
            fit = fit_gaussian(gram, arm, cost, work)
            part = gram @ fit.coefficients
            norm, b = fit.coefficients @ part, fit.intercept
        else:
            w, b = fit_linear(known.T, arm, cost)
            part, norm = w @ known, w @ w
        objective = norm / 2 + cost @ np.maximum(1 - arm * (part + b), 0)
        return round(float(objective / cost.sum()), 6)  # the solver's own error must not rank markers

    return risk
