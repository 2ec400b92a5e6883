"""The tables of trial_results.md on studies that are not one simple randomisation.

python -m validation.treatment.trial_conduct_rates TABLE... [--trials N] [--only WORDS...]

The rows on real markers need MLHET_REFERENCE_DATA. `grf` and `incidence` need R, with grf and survival.
"""

import argparse
import io
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.data.design import Design, Variable
from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.result import Estimate
from mlhet.core.treatment.rules.fitting import RuleFit, assess
from mlhet.core.treatment.rules.learning import learn_rule
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.rules.rule import Rule
from mlhet.core.treatment.trial.allocation import EVIDENT
from mlhet.core.treatment.trial.imbalance import imbalance
from mlhet.core.treatment.trial.intake import make_trial
from mlhet.core.treatment.trial.patients import Trial
from mlhet.core.treatment.trial.prognosis import outlook_terms
from mlhet.core.work import Work
from validation.treatment.designs import Formula, clinical_markers, standard_markers
from validation.treatment.exploration import CONDUCT
from validation.treatment.trial_conduct import (
    HORIZON,
    MARKERS,
    STUDIES,
    Competing,
    Randomised,
    Stratified,
    changes_with_x0,
    no_effect,
)
from validation.treatment.trial_designs import generator

Studies = dict[str, Randomised]
_DEALS = 200


class Truth:
    """The true means of a study's population, or of its part that lies within the overlap."""

    def __init__(self, name: str, study: Randomised, effect: Formula) -> None:
        people = study.population(generator(f"{name}, population", 0))
        self.markers = Design(people[MARKERS].to_numpy(), tuple(map(Variable, MARKERS)))
        self.means = study.means(people, effect)

    def _covered(self, trial: Trial) -> np.ndarray | slice:
        return trial.labels.overlap.covers(self.markers) if trial.labels.overlap else slice(None)

    def of_arms(self, trial: Trial) -> np.ndarray:
        return self.means[self._covered(trial)].mean(axis=0)

    def of_rule(self, rule: Rule, trial: Trial) -> float:
        advised = np.array(trial.labels.arms)[rule.choose(self.markers)]
        return self.means[np.arange(len(advised)), advised][self._covered(trial)].mean()


def drawn(name: str, study: Randomised, effect: Formula, trials: int) -> Iterator[Trial]:
    for seed in range(trials):
        table = study.draw(generator(name, seed), effect)
        with suppress(Stop):  # as about one randomised trial in 2,000 does: see `stops_table`
            yield make_trial(table, "arm", "outcome", markers=MARKERS, **study.options)


def covers(estimate: Estimate, truth: float) -> bool:
    return estimate.low <= truth <= estimate.high


def values_table(studies: Studies, trials: int) -> Iterator[str]:
    yield "| Study | Arm 0 covered | Arm 1 covered | Difference covered | Its bias, in SEs | Its SD |"
    yield "|---|--:|--:|--:|--:|--:|"
    for name, study in studies.items():
        truth, rows = Truth(name, study, changes_with_x0), []
        for trial in drawn(name, study, changes_with_x0, trials):
            scores, (first, second) = (
                trial.value_scores[:, np.argsort(trial.labels.arms)],
                truth.of_arms(trial),
            )
            found = [trial.mean(each) for each in (*scores.T, scores @ [-1, 1])]
            covered = map(covers, found, (first, second, second - first))
            rows.append([*covered, found[2].value - (second - first), found[2].se])
        *covered, bias, se = np.mean(rows, axis=0)
        shares = " | ".join(f"{each:.1%}" for each in covered)
        yield f"| {name} | {shares} | {bias / se:+.2f} | {np.std(rows, axis=0)[3]:.3f} |"


def learn(patients: Trial) -> Rule:
    return learn_rule(patients, patients.candidates, Learning(), work=Work())


def fitted(trial: Trial, rule: Rule, at_sites: bool) -> RuleFit:
    """The values of `itr fit`, without its tree, which takes as long again."""
    return assess(trial, [(rule, learn)], seed=0, jobs=1, work=Work(), at_sites=at_sites)[0]


def rules_table(studies: Studies, trials: int) -> Iterator[str]:
    yield "| Study | Rule's value covered | Gain claimed |\n|---|--:|--:|"
    for name, study in studies.items():
        truth, rows = Truth(name, study, changes_with_x0), []
        for trial in drawn(name, study, changes_with_x0, trials):
            fit = fitted(trial, learn(trial), at_sites=False)
            gain = fit.held_out.doubly_robust.gain
            rows.append([covers(fit.value, truth.of_rule(fit.rule, trial)), gain.low > 0])
        yield f"| {name} | " + " | ".join(f"{each:.1%}" for each in np.mean(rows, axis=0)) + " |"


def claims(trial: Trial) -> list[bool]:
    """Of a gain on held-out patients, and at held-out sites. A rule that gives all one arm claims neither."""
    rule = learn(trial)
    if not np.ptp(rule.choose(trial.measured)):
        return [False, False]
    fit = fitted(trial, rule, at_sites=True)
    return [fit.held_out.doubly_robust.gain.low > 0, bool(fit.at_sites and fit.at_sites.pooled.low > 0)]


def claims_table(studies: Studies, trials: int) -> Iterator[str]:
    """On studies with no effect."""
    yield "| Study | Gain claimed | At held-out sites |\n|---|--:|--:|"
    for name, study in studies.items():
        found = [claims(trial) for trial in drawn(f"{name}, no effect", study, no_effect, trials)]
        gain, at_sites = (f"{each:.1%}" for each in np.mean(found, axis=0))
        yield f"| {name} | {gain} | {at_sites if isinstance(study, Stratified) else ''} |"


def _real(file: str, columns: str):
    def markers(rng: np.random.Generator, n: int) -> pd.DataFrame:
        if file not in tables:
            tables[file] = pd.read_csv(Path(os.environ["MLHET_REFERENCE_DATA"], "trials", file))
        return tables[file][columns.split()].sample(n, random_state=rng).reset_index(drop=True)

    tables: dict[str, pd.DataFrame] = {}
    return markers


def _wide(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return pd.DataFrame(np.hstack([rng.lognormal(size=(n, 100)), rng.random((n, 100)) < 0.03]))


RANDOMISED = {
    "40 patients, 10 markers": (standard_markers, 40, [1, 1]),
    "300 patients, markers with gaps and categories, 3:1": (clinical_markers, 300, [3, 1]),
    "200 patients, 100 skewed and 100 rare markers, 2:1": (_wide, 200, [2, 1]),
    "100 of ACTG175, four arms": (
        _real("actg175.csv", "age wtkg karnof cd40 cd80 hemo homo drugs race gender str2 symptom"),
        100,
        [1, 1, 1, 1],
    ),
    "200 of the indomethacin trial, rare findings, 2:1": (
        _real("indo_rct.csv", "age risk gender sod pep recpanc precut pneudil amp acinar brush pbmal type"),
        200,
        [2, 1],
    ),
    "1,000 of GUSTO-I, 2:1:1": (
        _real("gusto.csv.gz", "age sex Killip sysbp pulse pmi miloc dia htn height weight ste"),
        1000,
        [2, 1, 1],
    ),
}


def stops_table(trials: int) -> Iterator[str]:
    """Arms are dealt at random, so the check should pass. It can only stop a trial where p is under 0.001."""
    yield "| Randomised trial | p < 0.001 |\n|---|--:|"
    for name in [*RANDOMISED, *(name for name in STUDIES if "sites" in name or "clusters" in name)]:
        p_values = [p for seed in range(trials // _DEALS) for p in _checks(name, generator(name, seed))]
        yield f"| {name} | {np.mean(np.less(p_values, EVIDENT)):.2%} |"


def _checks(name: str, rng: np.random.Generator) -> Iterator[float]:
    """The check's p-values for one set of patients, whose arms are dealt many times."""
    if name in RANDOMISED:
        draw, patients, ratio = RANDOMISED[name]
        x, arms = draw(rng, patients), np.resize(np.repeat(np.arange(len(ratio)), ratio), patients)
        dealt, sites, clusters = (rng.permutation(arms) for _ in range(_DEALS)), None, None
    else:
        people = STUDIES[name].people(rng, STUDIES[name].patients)
        x, dealt = people[MARKERS], (STUDIES[name].arms(people, rng) for _ in range(_DEALS))
        sites, clusters = (people[each].to_numpy() if each in people else None for each in ("site", "ward"))
    table = as_table(x)
    markers = encode(table, table.names, option="--markers")
    terms = outlook_terms(markers)
    return (imbalance(markers, terms, arm, sites, clusters).p_value for arm in dealt)


def in_r(task: str, tables: list[pd.DataFrame], *arguments: object) -> np.ndarray:
    """A row of numbers for each table, from trial_conduct.R."""
    with TemporaryDirectory() as folder:
        for k, table in enumerate(tables):
            table.to_csv(Path(folder, f"{k:05}.csv"), index=False)
        command = ["Rscript", Path(__file__).with_name("trial_conduct.R"), task, folder, *map(str, arguments)]
        return np.loadtxt(
            io.StringIO(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout),
            ndmin=2,
        )


def grf_table(studies: Studies, trials: int) -> Iterator[str]:
    """On studies with no effect. grf has no method for competing events, nor for lost outcomes."""
    yield "| Study | Difference covered: mlhet | grf | Its error: mlhet | grf | Any modifier: grf |"
    yield "|---|--:|--:|--:|--:|--:|"
    for name, study in studies.items():
        if "event" in study.options or "missing" in study.options:
            continue
        key = f"{name}, no effect"
        ours = [trial.mean(trial.value_scores @ [-1, 1]) for trial in drawn(key, study, no_effect, trials)]
        value, se, p_value = in_r(
            "forest", [study.draw(generator(key, k), no_effect) for k in range(trials)]
        ).T
        covered = np.mean([covers(each, 0) for each in ours]), np.mean(np.abs(value) <= 1.96 * se)
        errors = (np.sqrt(np.mean(np.square(each))) for each in ([each.value for each in ours], value))
        cells = [*(f"{each:.0%}" for each in covered), *(f"{each:.3f}" for each in errors)]
        yield f"| {name} | {' | '.join(cells)} | {np.mean(p_value <= 0.05):.0%} |"


def incidence_table(trials: int) -> Iterator[str]:
    """The largest differences from R's survival, in its standard errors, over both arms of every trial."""
    yield "| Times | Section Incidence | Its SE | Value with no markers | And with `--scale mean` |"
    yield "|---|--:|--:|--:|--:|"
    study = Competing(scale="survival", patients=300)
    for name, step in (("Distinct", 0.001), ("Tied, in steps of a sixth of the horizon", HORIZON / 6)):
        tables = [study.draw(generator(name, seed), changes_with_x0) for seed in range(trials)]
        tables = [
            each.assign(outcome=(np.ceil(each.outcome / step) * step).round(3), flat=0) for each in tables
        ]
        worst = []
        for table, arms in zip(tables, in_r("incidence", tables, HORIZON).reshape(-1, 2, 5), strict=True):
            chance, time = (
                make_trial(table, "arm", "outcome", markers="flat", **replace(study, scale=scale).options)
                for scale in ("survival", "mean")
            )
            for arm, (recovered, se, dead, dead_se, since) in enumerate(arms):
                shown = chance.conduct.incidences[str(arm)]
                value, mean = (
                    each.mean(each.value_scores[:, each.labels.arms.index(arm)]) for each in (chance, time)
                )
                table_gap = max(
                    abs(shown.event.value - recovered) / se, abs(shown.competing.value - dead) / dead_se
                )
                worst.append(
                    [
                        table_gap,
                        shown.event.se / se - 1,
                        (value.value - recovered) / se,
                        (mean.value - since) / mean.se,
                    ]
                )
        yield f"| {name} | " + " | ".join(f"{each:.4f}" for each in np.abs(worst).max(axis=0)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="+", choices=["values", "rules", "claims", "stops", "grf", "incidence"]
    )
    parser.add_argument("--trials", type=int, help="default: as in trial_results.md")
    parser.add_argument("--only", nargs="+", default=[""], help="the studies whose names hold one of these")
    given = parser.parse_args()
    named = {name: study for name, study in CONDUCT.items() if any(word in name for word in given.only)}
    studies = {name: study for name, study in named.items() if name in STUDIES}
    tables = {
        "values": values_table(studies, given.trials or 500),
        "rules": rules_table(studies, given.trials or 200),
        "claims": claims_table(named, given.trials or 200),
        "stops": stops_table(given.trials or 4_000),
        "grf": grf_table(studies, given.trials or 60),
        "incidence": incidence_table(given.trials or 50),
    }
    for name in given.tables:
        print(f"\n{name}\n")
        for line in tables[name]:
            print(line, flush=True)


if __name__ == "__main__":
    main()
