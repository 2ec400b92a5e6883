"""The loss of each learner's rule on the trials of `designs.py`, beside grf's on the same draws.

python -m validation.treatment.rule_losses [--trials N] [--grf FILE...] [--learners L...] [--groups G...]

The files come from `validation.treatment.grf`. Rules are learned without their held-out value, which does
not change them.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from mlhet import select_markers
from mlhet.core.treatment.rules.learning import arranged, learn_rule
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work, one_blas_thread
from validation.treatment.designs import DESIGNS, GROUPS, draw

LEARNERS = ("terms", "tree", "owl", "select")


def rule_by(learner: str, trial: Trial) -> Rule:
    if learner == "select":
        return select_markers(trial, value=False, jobs=1).rule
    learning = Learning.among({"learner": learner})
    trial = arranged(trial, learning)
    return learn_rule(trial, trial.candidates, learning, jobs=1, work=Work()).rounded(trial.measured)


def losses(name: str, seed: int, learners: list[str]) -> list[float]:
    design, (x, arm, outcome, new) = DESIGNS[name], draw(name, seed)
    trial = make_trial(
        x, arm, outcome, missing="impute", good=1 if design.binary else None, cost=design.costs
    )
    rules = (rule_by(learner, trial) for learner in learners)
    return [design.loss(new, np.array(rule.labels.arms)[rule.choose(rule.encode(new))]) for rule in rules]


def row(name: str, own: np.ndarray, grf: np.ndarray | None) -> str:
    """`own` is trials by learners. The difference is that of the first."""
    cells = [f"{mean:.3f}" for mean in own.mean(axis=0)]
    if grf is not None:
        difference = own[:, 0] - grf
        error = difference.std(ddof=1) / np.sqrt(len(difference))
        cells += [f"{grf.mean():.3f}", f"{difference.mean():+.3f} ({error:.3f})"]
    return f"| {name} | {' | '.join(cells)} |"


@one_blas_thread()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--grf", type=Path, nargs="*", default=[])
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=LEARNERS)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    given = parser.parse_args()
    lines = [json.loads(line) for path in given.grf for line in path.read_text().splitlines()]
    grf = {line["design"]: line["losses"][: given.trials] for line in lines}
    columns = ["Effect", *given.learners, *(["grf", "Difference (SE)"] if grf else [])]
    print(f"| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")
    for group in map(GROUPS.get, given.groups):
        own = []
        for name in group:
            own.append(np.array([losses(name, seed, given.learners) for seed in range(given.trials)]))
            print(row(name, own[-1], np.array(grf[name]) if grf else None), flush=True)
        theirs = np.mean([grf[name] for name in group], axis=0) if grf else None
        print(row("**Mean**", np.mean(own, axis=0), theirs), flush=True)


if __name__ == "__main__":
    main()
