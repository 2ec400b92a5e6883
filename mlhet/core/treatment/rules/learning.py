"""From a trial to a rule, by any of the learners."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlhet.core.data.design import Design
from mlhet.core.data.ranges import Ranges
from mlhet.core.stats.distributions import chi_squared_tail
from mlhet.core.treatment.rules.learners.terms import learn_terms
from mlhet.core.treatment.rules.learners.tree import learn_tree
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.rules.own_trial import sketches_of
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.rules.shapes.shape import Shape
from mlhet.core.treatment.terms.posterior import Posterior, fit_terms
from mlhet.core.treatment.trial.grouping import codes_of
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work

METHODS = {
    "terms": (
        "The differences between the arms' scores, with prognosis removed and outlying residuals capped, "
        "were modelled as a sum of single effects (Wang et al. 2020) over lines, steps, ramps, parabolas and "
        "windows in the ranks of each marker and over corners and products of pairs, with a ridge on all the "
        "lines. Baseline risk, from a ridge regression on the markers in all arms together, was one more "
        "marker (Kent et al. 2020). For a two-valued or censored outcome, this was averaged by posterior "
        "probability with a logistic model that gave each arm one odds ratio and a slope on the risk. The "
        "rule gives the arm with the highest posterior mean."
    ),
    "tree": (
        "The tree is the best of depth 2 by exhaustive search (Zhou et al. 2023) over up to 32 cuts of each "
        "marker, with a price on each question and a least size of leaf."
    ),
    "owl": (
        "The rule was fitted by outcome weighted learning (Zhao et al. 2012), tuned by five-fold "
        "cross-validation."
    ),
}
"""Each learner, for a paper."""

_TAILS_DIFFER = 0.01


def arranged(trial: Trial, learning: Learning) -> Trial:
    """The trial as the learner takes it. OWL has two arms, and deals its folds in the table's own order."""
    if learning.name != "owl":
        return trial
    trial.require_two_arms("--learner=owl")
    return trial.as_given()


def learn_rule(
    trial: Trial,
    markers: Sequence[int],
    learning: Learning,
    *,
    seed: int = 0,
    jobs: int | None = None,
    work: Work,
) -> Rule:
    """The rule on `markers`. The trial's other markers help to remove noise from the outcome."""
    if learning.name == "owl":
        from mlhet.core.treatment.rules.learners.owl import learn_owl  # which imports Numba

        kernel, weights = learning.kernel or "auto", learning.weights or "residual"
        boundary = learn_owl(trial, markers, kernel=kernel, weights=weights, seed=seed, jobs=jobs, work=work)
        return as_rule(boundary, trial, markers)
    design, scores = _measured(trial, markers), scores_to_learn(trial)
    if learning.name == "tree":
        return as_rule(
            learn_tree(design, scores, clusters=codes_of(trial.clusters), work=work), trial, markers
        )
    return as_rule(learn_terms(trial, design, scores, work), trial, markers)


def posterior_on(trial: Trial, markers: tuple[int, ...], work: Work) -> Posterior:
    """The sum of terms on these markers alone, without baseline risk."""
    clusters = codes_of(trial.clusters)
    return fit_terms(_measured(trial, markers), scores_to_learn(trial), work, clusters)


def as_rule(shape: Shape, trial: Trial, markers: Sequence[int]) -> Rule:
    design = _measured(trial, [j for j in markers if shape.uses(trial.measured.names[j])])
    return Rule(design.variables, shape, trial.labels, Ranges.of(design))


def _measured(trial: Trial, markers: Sequence[int]) -> Design:
    """Without a copy where they are all the trial's markers, since categories make the design wide."""
    is_all = list(markers) == list(range(len(trial.measured.variables)))
    return trial.measured if is_all else trial.measured.select(markers)


def ready_to_save(rule: Rule, trial: Trial) -> Rule:
    """With round numbers in place of patients' own, and sketches. The rules of the folds do without."""
    ranges = rule.ranges.rounded()
    return replace(
        rule.rounded(trial.measured),
        variables=ranges.spanned(rule.variables),
        ranges=ranges,
        sketches=sketches_of(rule, trial),
    )


def scores_to_learn(trial: Trial) -> np.ndarray:
    """Patients by arms, with outlying outcomes capped.

    An arm may owe its advantage to many extreme outcomes. So where the arms clearly differ in what the
    cap took off, which one or two outliers cannot bring about, each arm gets its mean of that back.
    """
    learned = trial.learning_scores
    in_arms = [learned.taken_off[trial.given == code] for code in range(trial.n_arms)]
    means, variances = np.array([(each.mean(), each.var() / len(each)) for each in in_arms]).T
    # The second term keeps the variance above 0 in an arm where nothing was capped.
    weights = 1 / (variances + (learned.residual.var() or 1) / np.bincount(trial.given) ** 2)
    means -= weights @ means / weights.sum()
    differ = chi_squared_tail(weights @ means**2, trial.n_arms - 1) < _TAILS_DIFFER
    return learned.by_arm + means if differ else learned.by_arm
