"""How often the marker tests pass a useless candidate, and a useful one.

python -m validation.treatment.marker_tests [level] [power] [limits] [fdr] [--trials N] [--rows N...]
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
    two_valued: bool = False
    """The first existing marker is 0 or 1."""
    binary: bool = False
    patients: int = 400
    stand_ins: int = 0
    """Further candidates, which correlate with the first at 0.8."""
    noise_candidates: int = 0

    def draw(self, rng: np.random.Generator) -> Trial:
        n = self.patients
        first, second, own = rng.standard_normal((3, n))
        score = self.correlation * first + np.sqrt(1 - self.correlation**2) * own
        x, z = 1.0 * (first > 0) if self.two_valued else ndtr(first), ndtr(score)
        chance = self.treated(x, z)
        arm = np.where(rng.random(n) < chance, 1, -1)
        mean = self.prognosis(x, z) + arm * self.effect(x, z)
        outcome = rng.random(n) < expit(mean - 1) if self.binary else rng.normal(mean, self.noise(x, z))
        existing = {"x1": x, "x2": ndtr(second)} if self.existing else {}
        others = rng.standard_normal((self.stand_ins + self.noise_candidates, n))
        others[: self.stand_ins] = 0.8 * score + 0.6 * others[: self.stand_ins]
        candidates = {f"z{j}": values for j, values in enumerate([self.measured(score), *others])}
        markers = as_table(existing | candidates)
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
    "Adds to a steep effect that levels off at 0": Scenario(
        effect=lambda x, z: np.maximum(4 * x - 2.4, 0) + 0.6 * (z > 0.7)
    ),
    "The same with 1,500 patients": Scenario(
        effect=lambda x, z: np.maximum(4 * x - 2.4, 0) + 0.6 * (z > 0.7), patients=1_500
    ),
    "Arms tie unless the markers' sum is high": Scenario(effect=lambda x, z: np.maximum(2 * (x + z - 1), 0)),
    "Arms tie unless both are high; binary outcome": Scenario(
        effect=lambda x, z: 1.5 * (x > 0.5) * (z > 0.5), binary=True
    ),
    "Arms tie for nine tenths": Scenario(effect=lambda x, z: 1.0 * (z > 0.9), existing=False),
    "Scales the effect on one side of the border": Scenario(
        effect=lambda x, z: (2 * x - 1) * np.where(x > 0.5, 2 * z, 1)
    ),
    "Adds to an effect that levels off at 0; 3:1": Scenario(
        effect=lambda x, z: np.maximum(1.5 - 3 * x, 0) + np.maximum(2 * z - 1, 0), treated=lambda x, z: 0.75
    ),
    "Two-valued existing marker; adds to its effect": Scenario(
        effect=lambda x, z: 0.6 * (x - 0.5) + 0.6 * (z - 0.5), two_valued=True
    ),
    "Two-valued existing marker; ties in one group": Scenario(
        effect=lambda x, z: np.where(x, 0.4 * (z > 0.5), -0.5), two_valued=True
    ),
}
# Useless candidates whose trials look almost like those of a shift at a smooth border.
LOOKALIKES = {
    "Switches off one side of the border": Scenario(
        effect=lambda x, z: (2 * x - 1) * np.where(x > 0.5, 2 * (z > 0.5), 1)
    ),
    "Adds to a small jump, just up to 0": Scenario(
        effect=lambda x, z: np.where(x > 0.5, -0.3, 0.3) + 0.6 * (z - 0.5)
    ),
    "Adds from the very point where harm ends": Scenario(
        effect=lambda x, z: (
            np.maximum(3 * x - 2, 0) - np.maximum(1 - 3 * x, 0) + 0.4 * (z > 0.5) * (x > 1 / 3)
        )
    ),
    "Switches off one side of a jump": Scenario(effect=lambda x, z: np.where(x > 0.5, 0.8 * (z > 0.5), -0.4)),
}
ALL_USELESS = {
    "Ten are noise; the existing rule has close calls": Scenario(noise_candidates=9),
    "Ten are noise; treatment does nothing": Scenario(
        effect=lambda x, z: 0.0, existing=False, noise_candidates=9
    ),
    "Arms tie for four fifths of one; nine are noise": replace(
        NULLS["Arms tie for four fifths"], noise_candidates=9
    ),
    "One switches the existing rule off; nine are noise": replace(
        NULLS["Switches the existing rule off"], noise_candidates=9
    ),
    "One adds to an effect that levels off at 0; nine are noise": replace(
        NULLS["Adds to an effect that levels off at 0"], noise_candidates=9
    ),
    "One scales the effect, four stand in for it; 20 are noise": replace(
        NULLS["Scales the effect"], stand_ins=4, noise_candidates=20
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
    "Moderate; two-valued existing marker": Scenario(
        effect=lambda x, z: 0.6 * (x - 0.5) + 1.5 * (z - 0.5), two_valued=True
    ),
    "Weak; arms tie on average in one of its two groups": Scenario(
        effect=lambda x, z: 0.6 * x + 0.9 * (z - 0.5), two_valued=True
    ),
}


def default_rejects(trial: Trial, seed: int) -> list[bool]:
    """By either route, and by the scan alone, which is what a claim about the better arm rests on."""
    test = CandidateTest(trial, Settings(fdr=LEVEL, seed=seed, decide_only=True), Work())
    if not passes(test(trial.existing, *trial.candidates).p_value, LEVEL):
        return [False, False]
    test.settings = replace(test.settings, decide_only=False)
    return [True, passes(test(trial.existing, *trial.candidates).p_interaction, LEVEL)]


def published_rejects(trial: Trial, seed: int) -> list[bool]:
    """One fold's answer, since the paper counts each fold as a replicate."""
    method = forward_method("published")
    test = method.marker_tests(trial, method.settings(Search(fdr=LEVEL), 1, "linear", seed, 1), Work())[0]
    return [passes(test(trial.existing, *trial.candidates).p_value, LEVEL)]


def selects_any(trial: Trial, seed: int) -> list[bool]:
    """Where every candidate is useless, the chance of this is the false discovery rate."""
    method = forward_method("crossfit")
    settings = method.settings(Search(fdr=LEVEL), len(trial.candidates), "linear", seed, 1)
    return [bool(method.select(trial, trial.existing, trial.candidates, settings, Work()).selected)]


TABLES = {"level": NULLS, "power": ALTERNATIVES, "limits": LOOKALIKES, "fdr": ALL_USELESS}
COLUMNS = {
    default_rejects: ["Passes", "Said to change the better arm"],
    published_rejects: ["Published"],
    selects_any: ["Selected"],
}


def rejection_table(
    scenarios: dict[str, Scenario], rejects: Callable[[Trial, int], list[bool]], trials: int, rows: list[int]
) -> Iterator[str]:
    yield f"| Scenario | {' | '.join(COLUMNS[rejects])} |\n|---|{'--:|' * len(COLUMNS[rejects])}"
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
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--published", action="store_true", help="measure the published test instead")
    parser.add_argument("--rows", type=int, nargs="*", default=[], help="only these, counting from 1")
    given = parser.parse_args()
    for name in given.tables:
        print(f"\n{name}\n")
        rejects = selects_any if name == "fdr" else published_rejects if given.published else default_rejects
        for line in rejection_table(TABLES[name], rejects, given.trials, given.rows):
            print(line, flush=True)


if __name__ == "__main__":
    main()
