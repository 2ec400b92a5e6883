"""How often the tests reject a true null at 5%, with censoring and with three and four arms.

python -m validation.treatment.trial_levels [test] [explore] [--trials N]
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlhet.core.treatment.selection.default.candidate import CandidateTest
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.work import Work
from validation.treatment.exploration import explore_rejects
from validation.treatment.trial_designs import ArmsDesign, CensoredDesign, generator, sick_leave_one_arm

LEVEL = 0.05
MARKERS = ["x0", "x2", "x3", "x8"]


def _most_leave(x, arm):
    return 0.5 * np.exp(-0.6 * x.x3 * (2 * arm - 1))


def _noisy(x):
    return np.exp(0.5 * x.x3)


# The candidate is x3. It foretells the outcome, and who leaves or how much noise there is.
NO_CHANGE_OF_ARM = {
    "Censored 40%; x0 is in the rule": (
        CensoredDesign([lambda x: 0.6 * x.x0], 400, leaving=sick_leave_one_arm),
        ["x0"],
    ),
    "Censored 60%; no effect; survival at the horizon": (
        CensoredDesign([lambda x: 0.0], 400, leaving=_most_leave, scale="survival"),
        [],
    ),
    "3 arms; x0 is in the rule": (ArmsDesign([lambda x: 0.5 * x.x0, lambda x: -0.5 * x.x0], 450), ["x0"]),
    "3 arms; x3 reorders only the two worst": (
        ArmsDesign([lambda x: -0.6 + 0.5 * np.sign(x.x3), lambda x: -0.6 - 0.5 * np.sign(x.x3)], 450),
        [],
    ),
    "4 unequal arms; no effect; x3 scales the noise": (
        ArmsDesign([lambda x: 0.0] * 3, 500, shares=(0.4, 0.3, 0.15, 0.15), noise=_noisy),
        [],
    ),
}

NO_MODIFIER = {
    "Censored 40%; no effect": CensoredDesign([lambda x: 0.0], 400, leaving=sick_leave_one_arm),
    "Censored 60%; no effect; survival at the horizon": CensoredDesign(
        [lambda x: 0.0], 400, leaving=_most_leave, scale="survival"
    ),
    "3 arms that differ": ArmsDesign([lambda x: 0.3, lambda x: 0.6], 450),
    "4 unequal arms that differ; x3 scales the noise": ArmsDesign(
        [lambda x: 0.3, lambda x: -0.3, lambda x: 0.6], 500, shares=(0.4, 0.3, 0.15, 0.15), noise=_noisy
    ),
}


def p_of_candidate(table: pd.DataFrame, existing: list[str], design: ArmsDesign, seed: int) -> float:
    """The test of `itr test`, stopped as soon as it is plain on which side of 5% its p lies."""
    trial = make_trial(table, "arm", "outcome", existing=existing, markers="x3", **design.options)
    test = CandidateTest(trial, Settings(seed=seed, decide_only=True), Work())
    return test(trial.existing, *trial.candidates).p_value


def test_table(trials: int) -> Iterator[str]:
    yield "| Null of `itr test` | Rejected |\n|---|--:|"
    for name, (design, existing) in NO_CHANGE_OF_ARM.items():
        p_values = []
        for seed in range(trials):
            trial = design.draw(generator(name, seed))
            p_values.append(p_of_candidate(trial, existing, design, seed))
        yield f"| {name} | {np.mean(np.array(p_values) <= LEVEL):.1%} |"


def explore_table(trials: int) -> Iterator[str]:
    yield "| Null of `itr explore` | Anything modifies the effect | Some marker, adjusted |\n|---|--:|--:|"
    for name, design in NO_MODIFIER.items():
        found = []
        for seed in range(trials):
            table = design.draw(generator(name, seed))
            trial = make_trial(table, "arm", "outcome", markers=MARKERS, **design.options)
            found.append(explore_rejects(trial, seed))
        overall, by_marker = np.mean(found, axis=0)
        yield f"| {name} | {overall:.1%} | {by_marker:.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["test", "explore"])
    parser.add_argument("--trials", type=int, default=1000)
    given = parser.parse_args()
    for name in given.tables:
        print(f"\n{name}\n")
        for line in {"test": test_table, "explore": explore_table}[name](given.trials):
            print(line, flush=True)


if __name__ == "__main__":
    main()
