"""Outcome weighted learning with an l1 penalty, which sets some candidates' weights to 0.

It minimises Σ cᵢ max(0, 1 − Aᵢ(w·xᵢ + b)) + λ Σ |wⱼ| with the paper's shifted costs. Existing markers
are not penalised, and λ has the best cross-validated value.
"""

from collections.abc import Sequence

import numpy as np

from mlhet.core.errors import InputError
from mlhet.core.stats.folds import out_of_fold
from mlhet.core.svm.active_set import TIE
from mlhet.core.treatment.selection.method import Choice, Method, Replicated, Settings, Simulation
from mlhet.core.treatment.selection.published.rules import FOLDS, folds_of, training_set
from mlhet.core.treatment.selection.rivals.owl import unit_range
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import Work, parallel_map

_PENALTIES = 2.0 ** np.arange(0, -8, -1)
"""In units of the steepest slope of the loss at w = 0, strongest first."""
_ZERO = 1e-8


class L1Owl(Method):
    name = "l1-owl"
    summary = (
        "Markers were selected by outcome weighted learning with an l1 penalty, which had the best "
        "cross-validated value."
    )
    is_linear = True

    def select(
        self, trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
    ) -> Choice:
        w, _ = tuned_rule(trial, existing, candidates, settings, work)
        reach = np.abs(w) * np.ptp(trial.markers.values, axis=0)
        sizes = {marker: float(reach[trial.markers.columns([marker])].sum()) for marker in candidates}
        scores = dict(sorted(sizes.items(), key=lambda item: -item[1]))
        return Choice(
            tuple(marker for marker, size in scores.items() if size > 0),
            score_name="weight",
            scores=scores,
            notes=("l1-OWL makes no test, and in simulations it keeps many useless markers.",),
        )

    def replicate(self, simulation: Simulation, work: Work) -> list[Replicated]:
        candidates = simulation.candidates
        w, b = tuned_rule(simulation.trial, simulation.existing, candidates, simulation.settings, work)
        selected = [marker for marker in candidates if w[marker]]
        return [Replicated(selected, np.where(simulation.new @ w + b > TIE, 1.0, -1.0))]


def tuned_rule(
    trial: Trial, existing: Sequence[int], candidates: Sequence[int], settings: Settings, work: Work
) -> tuple[np.ndarray, float]:
    """(w, b) in the markers' own units, with a weight for each column of `trial.markers`."""
    if settings.kernel != "linear":
        raise InputError("l1-OWL is linear. Use --kernel=linear, or another --method.", "--kernel")
    training = training_set(trial, np.arange(len(trial)), stream(settings.seed, 0))
    trial, used = trial.rows(training.patients), trial.markers.columns([*existing, *candidates])
    own = trial.markers.values[:, used]
    x, arm, fold = unit_range(own), trial.arm, folds_of(training)
    costs = training.costs / training.costs[FOLDS].mean()
    slopes = np.abs((costs[FOLDS] * arm) @ (x - x.mean(axis=0)))
    penalised = np.isin(used, trial.markers.columns(candidates))
    unit = penalised * slopes[penalised].max()

    def value(penalty: float) -> float:
        def had_the_arm_advised(_: np.ndarray, held: np.ndarray) -> np.ndarray:
            work.check()
            w, b = fit_l1(x, arm, costs[fold[held[0]]], penalty * unit * (FOLDS - 1) / FOLDS)
            return (x[held] @ w + b > TIE) == (arm[held] > 0)

        follows = out_of_fold(fold, had_the_arm_advised)
        weights = follows / trial.propensity
        return float(weights @ trial.benefit / weights.sum()) if follows.any() else -np.inf

    best = _PENALTIES[np.argmax(parallel_map(value, _PENALTIES, jobs=settings.jobs, work=work))]
    scaled, b = fit_l1(x, arm, costs[FOLDS], best * unit)
    w = np.zeros(trial.markers.values.shape[1])
    w[used] = np.divide(scaled, np.ptp(own, axis=0), out=np.zeros(len(used)), where=scaled != 0)
    return w, b - float(own.min(axis=0) @ w[used])


def fit_l1(x: np.ndarray, y: np.ndarray, cost: np.ndarray, penalty: np.ndarray) -> tuple[np.ndarray, float]:
    """(w, b), with a penalty for each column.

    HiGHS solves the dual, which has a constraint for each column and not for each patient: maximise
    Σα over 0 ≤ α ≤ cost, with |Σ αyxⱼ| ≤ penaltyⱼ and Σ αy = 0. The rule is its multipliers.
    """
    from scipy.optimize import linprog

    n, d = x.shape
    constraints = np.block([[x.T * y, np.eye(d)], [y, np.zeros(d)]])
    bounds = np.column_stack([np.append(np.zeros(n), -penalty), np.append(cost, penalty)])
    answer = linprog(
        np.append(-np.ones(n), np.zeros(d)),
        A_eq=constraints,
        b_eq=np.zeros(d + 1),
        bounds=bounds,
        options={"presolve": False},
    )
    if not answer.success:
        raise RuntimeError(f"The linear programme of l1-OWL was not solved: {answer.message}")
    rule = -answer.eqlin.marginals
    return np.where(np.abs(rule[:d]) > _ZERO, rule[:d], 0.0), float(rule[d])
