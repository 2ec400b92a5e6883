"""How often the marker tests pass a useless candidate, and a useful one.

python -m validation.treatment.marker_tests [level] [power] [--trials N] [--rows N...] [--published]
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtr

from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.treatment.selection.default.candidate import CandidateTest
from mlhet.core.treatment.selection.findings import passes
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.methods import forward_method
from mlhet.core.treatment.selection.options import Search
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, one_blas_thread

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
        existing = {"x1": x, "x2": ndtr(second)} if self.existing else {}
        markers = as_table({**existing, "candidate": self.measured(score)})
        if np.ndim(chance) or self.binary:
            good, propensity = True if self.binary else None, chance if np.ndim(chance) else None
            return make_trial(
                markers, arm, outcome, existing=list(existing), good=good, propensity=propensity, treated=1
            )
        return replace(
            Trial.simulated(encode(markers, markers.names), arm, outcome), n_existing=len(existing)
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
    "Arms tie over half; no existing marker": Scenario(effect=lambda x, z: 0.4 * (z > 0.5), existing=False),
    "Arms tie for four fifths": Scenario(effect=lambda x, z: 0.6 * (z > 0.8), existing=False),
    "Arms tie in the middle": Scenario(effect=lambda x, z: 0.6 * (np.abs(z - 0.5) > 0.35), existing=False),
    "Switches the existing rule off": Scenario(effect=lambda x, z: (1.2 - 3 * x) * (z > 0.5)),
    "Adds to an effect that jumps over 0": Scenario(
        effect=lambda x, z: np.where(x > 0.5, -0.6, 0.6) + 0.8 * (z - 0.5)
    ),
    "Adds to an effect that levels off at 0": Scenario(
        effect=lambda x, z: np.maximum(2 * x - 1, 0) + 0.4 * (z > 0.5)
    ),
    "Rare binary outcome; 3:1": Scenario(
        prognosis=lambda x, z: 2 * z - 2.5, effect=lambda x, z: 0.3, treated=lambda x, z: 0.75, binary=True
    ),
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
    "A fifth are harmed": Scenario(effect=lambda x, z: np.where(z > 0.8, -0.4, 0.3), existing=False),
    "30% are harmed": Scenario(effect=lambda x, z: np.where(z > 0.7, -0.3, 0.3), existing=False),
    "Both ends are harmed": Scenario(
        effect=lambda x, z: np.where(np.abs(z - 0.5) > 0.25, -0.3, 0.3), existing=False
    ),
}


def default_rejects(trial: Trial, seed: int) -> list[bool]:
    """With each kernel. They share the fit of the existing markers, which is most of the work."""
    test, answers = CandidateTest(trial, Settings(seed=seed), Work()), []
    for kernel in ("linear", "gaussian"):
        test.settings = Settings(kernel, fdr=LEVEL, seed=seed, decide_only=True)
        answers.append(passes(test(trial.existing, *trial.candidates).p_value, LEVEL))
    return answers


def published_rejects(trial: Trial, seed: int) -> list[bool]:
    """One fold's answer, since the paper counts each fold as a replicate."""
    method = forward_method("published")
    test = method.marker_tests(trial, method.settings(Search(fdr=LEVEL), 1, "linear", seed, 1), Work())[0]
    return [passes(test(trial.existing, *trial.candidates).p_value, LEVEL)]


def rejection_table(
    scenarios: dict[str, Scenario], trials: int, published: bool, rows: list[int]
) -> Iterator[str]:
    rejects = published_rejects if published else default_rejects
    yield (
        "| Scenario | Published |\n|---|--:|"
        if published
        else "| Scenario | Linear | Gaussian |\n|---|--:|--:|"
    )
    for number, (name, scenario) in enumerate(scenarios.items()):
        if rows and 1 + number not in rows:
            continue
        answers = [
            rejects(scenario.draw(np.random.default_rng([number, seed])), seed) for seed in range(trials)
        ]
        yield f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in np.mean(answers, axis=0)) + " |"


@one_blas_thread()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power"])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--published", action="store_true", help="measure the published test instead")
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="only these, counting from 1")
    given = parser.parse_args()
    for name in given.tables:
        print(f"\n{name}\n")
        for line in rejection_table(
            {"level": NULLS, "power": ALTERNATIVES}[name], given.trials, given.published, given.rows
        ):
            print(line, flush=True)


if __name__ == "__main__":
    main()
