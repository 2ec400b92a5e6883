"""The tables of docs/methods/treatment.md: false positives, power, and the coverage of a rule's value.

python -m validation.treatment [level] [power] [coverage] [--trials N]
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from mlhet import fit_rule, select_markers
from mlhet.core.treatment.selection.default import crossfit
from mlhet.core.treatment.selection.forward import passes
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.published import nbi as published
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, parallel_map

PATIENTS = 400
LEVEL = 0.05

Formula = Callable[[np.ndarray, np.ndarray], np.ndarray | float]
"""Of the first existing marker x and the candidate's underlying value z, both uniform on (0, 1)."""


@dataclass(frozen=True)
class Scenario:
    """The outcome is prognosis + arm × effect + noise × a standard normal; the best arm is effect's sign."""

    prognosis: Formula = lambda x, z: 0.5 + x
    effect: Formula = lambda x, z: 0.8 - 2 * x
    noise: Formula = lambda x, z: 1.0
    treated: Formula = lambda x, z: 0.5
    correlation: float = 0.0
    measured: Callable[[np.ndarray], np.ndarray] = ndtr
    """The candidate as recorded, from its normal score."""
    existing: bool = True
    binary: bool = False

    def draw(self, rng: np.random.Generator, n: int = PATIENTS) -> Trial:
        first, second, own = rng.standard_normal((3, n))
        score = self.correlation * first + np.sqrt(1 - self.correlation**2) * own
        x, z = ndtr(first), ndtr(score)
        chance = self.treated(x, z)
        arm = np.where(rng.random(n) < chance, 1, -1)
        mean = self.prognosis(x, z) + arm * self.effect(x, z)
        outcome = rng.random(n) < expit(mean - 1) if self.binary else rng.normal(mean, self.noise(x, z))
        return make_trial(
            pd.DataFrame({"x1": x, "x2": ndtr(second), "candidate": self.measured(score)}),
            arm,
            outcome,
            existing=["x1", "x2"] if self.existing else [],
            markers="candidate",
            good=True if self.binary else None,
            propensity=chance if np.ndim(chance) else None,
            treated=1,
        )


_SCALED_NOISE = Scenario(noise=lambda x, z: np.exp(3 * (z - 0.5)))
_UNEQUAL = replace(_SCALED_NOISE, treated=lambda x, z: 0.75)

NULLS = {
    "Candidate is noise": Scenario(),
    "Prognostic, straight": Scenario(prognosis=lambda x, z: x + 3 * z),
    "Prognostic, curved": Scenario(prognosis=lambda x, z: x + 2 * np.sin(8 * z)),
    "Scales the effect": Scenario(effect=lambda x, z: (0.8 - 2 * x) * (0.1 + 2 * z)),
    "Scales the noise": _SCALED_NOISE,
    "Binary, correlated": Scenario(correlation=0.7, measured=lambda score: score > 0.5),
    "Categorical, correlated": Scenario(
        correlation=0.7, measured=lambda score: np.array(list("abcd"))[np.digitize(score, [-0.8, 0, 1])]
    ),
    "Skewed, correlated": Scenario(correlation=0.7, measured=np.exp),
    "Binary, correlated; effect is a step": Scenario(
        effect=lambda x, z: np.where(x > 0.75, -0.6, 0.6), correlation=0.7, measured=lambda score: score > 0.5
    ),
    "Drives a given propensity": Scenario(treated=lambda x, z: 0.1 + 0.8 * z),
    "One arm is always best": Scenario(effect=lambda x, z: 0.5),
    "Treatment does nothing": Scenario(effect=lambda x, z: 0.0),
    "No existing marker": Scenario(existing=False),
    "Arms are 3:1": Scenario(treated=lambda x, z: 0.75),
    "Binary outcome": Scenario(binary=True),
    "Scales the noise; 3:1": _UNEQUAL,
    "Scales the noise; 3:1; one arm best": replace(_UNEQUAL, effect=lambda x, z: 0.4),
    "Scales the effect; one arm best": Scenario(effect=lambda x, z: 0.03 + 0.6 * z),
    "Binary; arms tie at one value": Scenario(
        effect=lambda x, z: 0.4 * (z > 0.5), measured=lambda score: score > 0
    ),
    "Arms tie over half its range": Scenario(effect=lambda x, z: np.maximum(z - 0.5, 0)),
}
ALTERNATIVES = {
    "Weak marker": Scenario(effect=lambda x, z: 0.8 - 2 * x + 0.9 * (z - 0.5)),
    "Moderate marker": Scenario(effect=lambda x, z: 0.8 - 2 * x + 1.5 * (z - 0.5)),
    "Moderate, correlated": Scenario(effect=lambda x, z: 0.8 - 2 * x + 1.5 * (z - 0.5), correlation=0.7),
    "Moderate, skewed": Scenario(effect=lambda x, z: 0.8 - 2 * x + 1.5 * (z - 0.5), measured=np.exp),
    "Moderate; 3:1": Scenario(effect=lambda x, z: 0.8 - 2 * x + 1.5 * (z - 0.5), treated=lambda x, z: 0.75),
    "Weak; no existing marker": Scenario(effect=lambda x, z: 0.6 * (z - 0.5), existing=False),
    "Reverses the better arm in a fifth": Scenario(effect=lambda x, z: 0.7 - 0.9 * z, existing=False),
    "U-shaped marker": Scenario(effect=lambda x, z: 0.8 - 2 * x + 6 * ((z - 0.5) ** 2 - 1 / 12)),
}


def default_rejects(trial: Trial, kernel: str, seed: int) -> bool:
    test = crossfit.CrossfitTest(trial, Settings(kernel, seed=seed, decide_only=True), Work())
    return passes(test(trial.existing, *trial.candidates).p_value, LEVEL)


def permutation_alone_rejects(trial: Trial, seed: int) -> bool:
    """The default without its interaction test."""
    test = crossfit.CrossfitTest(trial, Settings(permutations=99, seed=seed), Work())
    evidence = test(trial.existing, *trial.candidates)
    above = np.count_nonzero(evidence.null >= evidence.statistic - 1e-12)
    return passes((1 + above) / (1 + len(evidence.null)), LEVEL)


def published_rejects(trial: Trial, seed: int) -> bool:
    """One fold's answer, since the paper counts each fold as a replicate."""
    settings = Settings(permutations=published.PERMUTATIONS, fdr=LEVEL, seed=seed)
    test = published.marker_tests(trial, settings, Work())[0]
    return passes(test(trial.existing, *trial.candidates).p_value, LEVEL)


def rejection_table(scenarios: dict[str, Scenario], trials: int) -> Iterator[str]:
    """The two tests that are there for comparison get a quarter of the trials."""
    others = (permutation_alone_rejects, published_rejects)
    yield "| Scenario | Default | Default, Gaussian | Permutation alone | Published |\n|---|--:|--:|--:|--:|"
    for number, (name, scenario) in enumerate(scenarios.items()):

        def one(seed: int, number: int = number, scenario: Scenario = scenario) -> list[float]:
            trial = scenario.draw(np.random.default_rng([number, seed]))
            return [
                default_rejects(trial, "linear", seed),
                default_rejects(trial, "gaussian", seed),
                *(rejects(trial, seed) if seed % 4 == 0 else np.nan for rejects in others),
            ]

        rates = np.nanmean(parallel_map(one, range(trials), jobs=1, work=Work()), axis=0)
        yield f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |"


EFFECTS = {
    "Two markers matter": lambda x: 0.3 - 2 * x[:, 0] + 1.5 * x[:, 1],
    "One weak marker": lambda x: 0.6 * (x[:, 0] - 0.5),
    "One arm is always best": lambda x: np.full(len(x), 0.3),
    "Treatment does nothing": lambda x: np.zeros(len(x)),
}


def coverage_table(trials: int) -> Iterator[str]:
    """Against the true value of the rule that was fitted, which 20,000 new patients give."""
    yield "| Scenario | Command | Bias | Doubly robust covers | IPW covers | Gain claimed |"
    yield "|---|---|--:|--:|--:|--:|"
    new = np.random.default_rng(0).random((20_000, 6))
    for name, effect in EFFECTS.items():
        for command in ("fit", "select"):

            def one(seed: int, effect: Callable = effect, command: str = command) -> list[float]:
                rng = np.random.default_rng([99, seed])
                x, arm = rng.random((PATIENTS, 6)), rng.choice([-1, 1], PATIENTS)
                outcome = rng.normal(0.5 + x[:, 0] + arm * effect(x))
                analysis = fit_rule if command == "fit" else select_markers
                result = analysis(x, arm, outcome, kernel="linear", seed=seed)
                fit = getattr(result, "fit", result)
                truth = 1 + np.mean(fit.rule.recommend(new) * effect(new))
                robust, weighted = fit.held_out.doubly_robust, fit.held_out.weighted
                covers = [each.rule.low <= truth <= each.rule.high for each in (robust, weighted)]
                return [robust.rule.value - truth, *covers, robust.gain.low > 0]

            bias, *rates = np.mean(parallel_map(one, range(trials), jobs=1, work=Work()), axis=0)
            yield f"| {name} | `{command}` | {bias:+.3f} | " + " | ".join(f"{r:.1%}" for r in rates) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power", "coverage"])
    parser.add_argument(
        "--trials", type=int, help="default: 2,000 for level, 1,000 for power, 300 for coverage"
    )
    given = parser.parse_args()
    tables = {
        "level": rejection_table(NULLS, given.trials or 2000),
        "power": rejection_table(ALTERNATIVES, given.trials or 1000),
        "coverage": coverage_table(given.trials or 300),
    }
    for name in given.tables:
        print(f"\n{name}\n")
        for line in tables[name]:
            print(line, flush=True)


if __name__ == "__main__":
    main()
