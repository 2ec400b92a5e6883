"""The tuned Gaussian rule beside scikit-learn, and `itr` commands on trials of any size."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.harness import MLHET, Process, Row, best_process, best_times, within_limits
from mlhet import OutcomeWeightedLearner, explore_trial, fit_rule, select_markers
from mlhet.core.stats.folds import deal_folds
from mlhet.core.studies.nbi.trials import ten_candidates
from mlhet.core.treatment.rules.learners.owl import DEAL, FOLDS, GAMMAS, GAUSSIAN_COSTS
from mlhet.core.treatment.trial.baseline import contrasts, unit_costs
from mlhet.core.treatment.trial.patients import Trial, stream
from mlhet.core.work import allowed_cores

LIMITS = 20, 1_500
"""Seconds and megabytes, for a very long or very wide trial."""
_ANALYSES = {
    "explore": (explore_trial, "markers"),
    "fit": (fit_rule, "markers"),
    "select": (select_markers, "candidates"),
}


def rows() -> Iterator[Row]:
    for markers in (2, 10):
        yield _tuned_gaussian(markers)
    for patients, candidates in ((200, 10), (1_000, 10), (20_000, 10), (1_000, 200)):
        yield _select(patients, candidates)
    yield _select(1_000, 500, "--missing", "impute", repeats=1)
    for patients, markers in ((200_000, 20), (1_000, 1_000)):
        yield _explore(patients, markers)
        yield _fit(patients, markers)
    for command in _ANALYSES:
        for patients in (1_000, 20_000):
            yield from _designs(command, patients)


def scaling() -> Iterator[Row]:
    for patients, candidates in ((200_000, 10), (1_000, 1_000), (20_000, 200)):
        yield _select(patients, candidates, repeats=1)
    for patients in (1_000, 20_000):
        yield _select(patients, 10, "--kernel", "gaussian", repeats=1)
    yield _select(1_000, 10, "--method", "published", repeats=1)


def _tuned_gaussian(markers: int) -> Row:
    """The peer gets the same grid, folds and criterion, and its weights ready made."""
    rng, population = np.random.default_rng(0), ten_candidates("binary", existing=False)
    trial, new = population.trial(800, rng), population.markers(5_000, rng)[:, :markers]
    x, cores = trial.x(range(markers)), allowed_cores()
    contrast = unit_costs(contrasts(Trial.simulated(x, trial.arm, trial.benefit)))

    ours = OutcomeWeightedLearner(kernel="gaussian", n_jobs=cores)
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            SVC().set_fit_request(sample_weight=True),
            {"C": GAUSSIAN_COSTS, "gamma": np.divide(GAMMAS, markers)},
            scoring=make_scorer(accuracy_score, normalize=False).set_score_request(sample_weight=True),
            cv=PredefinedSplit(deal_folds(trial.arm, FOLDS, stream(0, DEAL))),
            n_jobs=cores,
        )
        seconds, theirs = best_times(
            [
                lambda: ours.fit(x, trial.benefit, arm=trial.arm),
                lambda: search.fit(scale(x), np.sign(contrast), sample_weight=np.abs(contrast)),
            ]
        )
    agreement = np.mean(ours.predict(new) == search.predict((new - x.mean(axis=0)) / x.std(axis=0)))
    assert search.best_params_ == {"C": ours.C_, "gamma": ours.gamma_}
    assert agreement > 0.995
    work = f"Tuned Gaussian OWL, 800 patients, {markers} markers"
    return Row(work, seconds, "`GridSearchCV(SVC)`", theirs, 5, f"{agreement:.1%} the same recommendations")


def _select(patients: int, candidates: int, *options: str, repeats: int = 2) -> Row:
    """With the held-out value."""
    process = _on_a_trial("select", "--candidates", patients, candidates, options, repeats)
    selected = json.loads(process.output)["selected"]
    assert {"X1", "X2"} <= set(selected)
    work = f"`{' '.join(['mlhet itr select', *options])}`, {patients:,} patients, {candidates:,} candidates"
    return Row(work, process.seconds, note=f"{process.peak_megabytes:.0f} MB; selected {len(selected)}")


def _explore(patients: int, markers: int) -> Row:
    process = _on_a_trial("explore", "--markers", patients, markers, (), 1)
    assert {each["name"] for each in json.loads(process.output)["markers"][:2]} == {"X1", "X2"}
    return within_limits(f"`mlhet itr explore`, {patients:,} patients, {markers:,} markers", process, *LIMITS)


def _fit(patients: int, markers: int) -> Row:
    """With the tree and both held-out values."""
    process = _on_a_trial("fit", "--markers", patients, markers, (), 1)
    importance = json.loads(process.output)["rule"]["importance"]
    assert {name for name, chance in importance.items() if chance > 0.9} == {"X1", "X2"}
    return within_limits(f"`mlhet itr fit`, {patients:,} patients, {markers:,} markers", process, *LIMITS)


def _designs(command: str, patients: int) -> Iterator[Row]:
    """Each may take twice as long as the same trial without its option. The times are of the Python call."""
    rng, (analysis, keyword) = np.random.default_rng(1), _ANALYSES[command]
    x = pd.DataFrame(rng.normal(size=(patients, 10))).add_prefix("X")
    site, cluster = rng.integers(20, size=patients), rng.integers(60, size=patients)
    confounded = rng.random(patients) < 1 / (1 + np.exp(-0.3 * (x.X3 + x.X4)))  # too weakly to be stopped
    for flag, value, arm in (
        ("site", site, rng.integers(2, size=patients)),
        ("cluster", cluster, cluster % 2),
        ("observational", True, confounded * 1),
    ):
        outcome = rng.normal(x.X3 + (2 * arm - 1) * (0.2 + 0.6 * x.X1 - 0.6 * x.X2))
        # With the arms' shares as given chances, the plain analysis estimates none.
        plain = {"propensity": arm.mean(), "treated": 1} if flag == "observational" else {}
        analyse = partial(analysis, x, arm, outcome, **{keyword: list(x)})
        without, with_it = best_times([partial(analyse, **plain), partial(analyse, **{flag: value})], 2)
        work = f"`itr {command} --{flag}`, {patients:,} patients, 10 markers"
        yield Row(work, with_it, "The same without it", without, 0.5)


def _on_a_trial(
    command: str, option: str, patients: int, markers: int, options: tuple[str, ...], repeats: int
) -> Process:
    """The whole process. X1 and X2 decide the rule. With --missing, a tenth of the markers' values are."""
    rng = np.random.default_rng(1)
    names = [f"X{j + 1}" for j in range(markers)]
    table = pd.DataFrame(rng.normal(size=(patients, markers)), columns=names)
    arm = rng.choice([-1, 1], patients)
    outcome = rng.normal(table.X3 + arm * (0.2 + 0.6 * table.X1 - 0.6 * table.X2))
    if "--missing" in options:
        table = table.mask(rng.random(table.shape) < 0.1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trial.csv"
        table.assign(arm=arm, outcome=outcome).round(4).to_csv(path, index=False)
        roles = ["--arm", "arm", "--outcome", "outcome", option, ",".join(names)]
        return best_process([MLHET, "itr", command, path, *roles, *options, "--json"], repeats)
