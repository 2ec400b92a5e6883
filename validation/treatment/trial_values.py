"""The tables of trial_results.md on values: their coverage, and the size of a confirming trial.

python -m validation.treatment.trial_values [fixed] [fit] [select] [confirm] [kaplan-meier] [--trials N]

`kaplan-meier` needs MLHET_REFERENCE_DATA.
"""

import argparse
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from mlhet import evaluate_rule, fit_rule, load_rule
from mlhet.core.treatment.rules.fitting import RuleFit, assess
from mlhet.core.treatment.rules.learning import learn_rule
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.rules.value import Values
from mlhet.core.treatment.selection.method import Settings
from mlhet.core.treatment.selection.methods import method_named
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.work import Work
from validation.treatment.trial_designs import (
    CENSORED,
    HORIZON,
    SEVERAL_ARMS,
    ArmsDesign,
    CensoredDesign,
    generator,
    markers_of,
    sick_leave_one_arm,
)

POPULATION = 200_000
_LINES = [lambda x: 0.5 * x.x0 - 0.5 * x.x2 + 0.1]

WITH_CENSORING = {
    "Censored at random": CensoredDesign(_LINES, leaving=lambda x, arm: 0.11),
    "The sick leave one arm": CensoredDesign(_LINES, leaving=sick_leave_one_arm),
    "The sick leave one arm, the well the other": CensoredDesign(
        _LINES, leaving=lambda x, arm: 0.5 * np.exp(-0.6 * x.x3 * (2 * arm - 1))
    ),
    "A step in who leaves; survival at the horizon": CensoredDesign(
        _LINES, leaving=lambda x, arm: 0.15 + 0.6 * (x.x3 < -0.3) * arm, scale="survival"
    ),
    "Log-normal times; a U in who leaves": CensoredDesign(
        _LINES, leaving=lambda x, arm: 0.1 + 0.25 * np.abs(x.x4) * arm, log_normal=True
    ),
}
UNCENSORED = {
    "Two markers matter": ArmsDesign(_LINES, 400),
    "One weak step": ArmsDesign([lambda x: np.where(x.x0 > 0, 0.35, -0.3)], 400),
    "One arm is always best": ArmsDesign([lambda x: 0.4], 400),
    "Treatment does nothing": ArmsDesign([lambda x: 0.0], 400),
    "3 arms: a line each": SEVERAL_ARMS["3 arms: a line each"],
}
FOUR_ARMS = {
    "4 arms: a line and a step": ArmsDesign(
        [lambda x: 0.5 * x.x0, lambda x: np.where(x.x2 > 0.3, 0.7, -0.4), lambda x: 0.1]
    ),
    "4 arms that do not differ": ArmsDesign([lambda x: 0.0] * 3),
}
FIXED = WITH_CENSORING | UNCENSORED
_LEARNED = [*list(WITH_CENSORING)[:3], "Two markers matter", "One weak step", "Treatment does nothing"]
LEARNED = {name: FIXED[name] for name in [*_LEARNED, "3 arms: a line each"]} | FOUR_ARMS
"""Learning a rule takes longer, and gets only some of the designs."""


def written(document: dict) -> Rule:
    with TemporaryDirectory() as folder:
        path = Path(folder, "rule.json")
        path.write_text(json.dumps(document))
        return load_rule(path)


def cut(marker: str, at: float, then: object, otherwise: object) -> dict:
    return {"marker": marker, "above": at, "then": then, "else": otherwise}


def evaluated(rule: Rule, design: ArmsDesign, trial: pd.DataFrame) -> Values:
    result = evaluate_rule(rule, trial, "arm", "outcome", markers=markers_of(trial), **design.options)
    return result.held_out.doubly_robust


def coverage_table(command: str, trials: int) -> Iterator[str]:
    """Against the true value of the very rule that was fitted or given, which new patients show."""
    fixed = written(cut("x0", 0, "1", "0"))
    yield "| Trial | Censored | Bias, in SEs | Covered | Gain claimed |\n|---|--:|--:|--:|--:|"
    for name, design in (FIXED if command == "fixed" else LEARNED).items():
        new = design.markers(generator(name, trials), POPULATION if command == "fixed" else POPULATION // 20)
        means, rows = design.means(new), []
        # The best rule's value is known well, and the new patients need only show how far a rule falls short.
        best = design.means(design.markers(generator(name, trials + 1), POPULATION)).max(axis=1).mean()

        def true_value(rule: Rule, new=new, means=means, best=best) -> float:
            return best - np.mean(
                means.max(axis=1) - means[np.arange(len(new)), rule.recommend(new).astype(int)]
            )

        truth = true_value(fixed)
        for seed in range(trials):
            trial = design.draw(generator(name, seed))
            if command == "fixed":
                values = evaluated(fixed, design, trial)
            else:
                fit = _fitted(command, design, trial)
                values, truth = fit.held_out.doubly_robust, true_value(fit.rule)
            censored = np.mean((trial.get("event", 1) == 0) & (trial.outcome < HORIZON))
            covered = values.rule.low <= truth <= values.rule.high
            rows.append([censored, values.rule.value - truth, values.rule.se, covered, values.gain.low > 0])
        censored, bias, se, covered, claimed = np.mean(rows, axis=0)
        yield f"| {name} | {censored:.0%} | {bias / se:+.2f} | {covered:.1%} | {claimed:.1%} |"


def _fitted(command: str, design: ArmsDesign, table: pd.DataFrame) -> RuleFit:
    """The command's rule and value, without the other parts of its report, which take as long again."""
    trial = make_trial(table, "arm", "outcome", markers=markers_of(table)[:5], **design.options)

    def learn(patients: Trial) -> Rule:
        markers = trial.candidates
        if command == "select":
            markers = (
                method_named("crossfit").select(patients, (), markers, Settings(jobs=1), Work()).selected
            )
        return learn_rule(patients, markers, Learning(), work=Work())

    return assess(trial, [(learn(trial), learn)], seed=0, jobs=1, work=Work())[0]


CONFIRMING = {
    "2 arms, one better": (ArmsDesign([lambda x: 0.7 * x.x0 + 0.25]), cut("x0", -0.35, "1", "0")),
    "2 arms that tie": (ArmsDesign([lambda x: 0.4 * x.x0]), cut("x0", 0, "1", "0")),
    "2 arms; binary outcome; 2:1": (
        ArmsDesign([lambda x: 1.2 * x.x0 + 0.1], shares=(1 / 3, 2 / 3), binary=True),
        cut("x0", 0, "1", "0"),
    ),
    "3 arms that tie": (SEVERAL_ARMS["3 arms: a line each"], cut("x0", 0.3, "1", cut("x2", 0, "2", "0"))),
    "Censored; the sick leave one arm": (
        CENSORED["Censored: step; the sick leave one arm"],
        cut("x0", 0.5, "1", "0"),
    ),
}


def confirmation_table(trials: int) -> Iterator[str]:
    """The size comes from one very large trial, at the true gain and the true differences between arms."""
    yield "| Trial | True gain | Patients to confirm | Confirmed |\n|---|--:|--:|--:|"
    for name, (design, document) in CONFIRMING.items():
        rule, large = written(document), design.draw(generator(name, trials), POPULATION)
        means = design.means(large)
        gain = (
            means[np.arange(len(large)), rule.recommend(large).astype(int)].mean() - means.mean(axis=0).max()
        )
        rivals = evaluated(rule, design, large).rivals
        behind = np.sort(means.mean(axis=0).max() - means.mean(axis=0))
        size = int(replace(rivals, behind=behind).patients_to_confirm(gain))
        new_trials = (design.draw(generator(name, seed), size) for seed in range(trials))
        confirmed = np.mean([evaluated(rule, design, trial).gain.low > 0 for trial in new_trials])
        yield f"| {name} | {gain:.3f} | {size:,} | {confirmed:.1%} |"


def kaplan_meier_table() -> Iterator[str]:
    """With a marker that is the same for everyone, so that the models have none, against R's survival."""
    folder = Path(os.environ["MLHET_REFERENCE_DATA"], "trials")
    expected = json.loads((folder / "survival_expected.json").read_text())
    yield "| Trial | Scale | Largest difference in value, in SEs | And in SE |\n|---|---|--:|--:|"
    for name in ("gbsg2", "actg175"):
        spec, trial = expected[name], pd.read_csv(folder / f"{name}.csv").assign(flat=0)
        for scale, key in (("mean", "rmst"), ("survival", "survival")):
            options = {"event": spec["event"], "horizon": spec["horizon"], "scale": scale}
            fit = fit_rule(trial, spec["arm"], spec["time"], markers="flat", **options)
            found = zip(fit.trial.labels.names, fit.held_out.doubly_robust.everyone, strict=True)
            pairs = [(ours, spec["arms"][arm][key], spec["arms"][arm][f"{key}_se"]) for arm, ours in found]
            value, error = np.abs(
                [np.divide([ours.value - mean, ours.se - se], se) for ours, mean, se in pairs]
            ).max(0)
            yield f"| {name} | {scale} | {value:.4f} | {error:.4f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["fixed", "fit", "select", "confirm"])
    parser.add_argument("--trials", type=int, help="default: 200 for fit and select, and 600 for the others")
    given = parser.parse_args()
    tables = {
        "fixed": coverage_table("fixed", given.trials or 600),
        "fit": coverage_table("fit", given.trials or 200),
        "select": coverage_table("select", given.trials or 200),
        "confirm": confirmation_table(given.trials or 600),
        "kaplan-meier": kaplan_meier_table(),
    }
    for name in given.tables:
        print(f"\n{name}\n")
        for line in tables[name]:
            print(line, flush=True)


if __name__ == "__main__":
    main()
