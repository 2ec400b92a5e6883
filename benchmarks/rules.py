"""Learning a rule beside a causal forest, the search for a tree, and `itr fit` and `predict` as processes."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import MLHET, Row, best_process, best_time
from mlhet import TermsLearner
from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.treatment.rules.learners.tree import learn_tree
from mlhet.core.work import Work, allowed_cores, one_blas_thread
from validation.treatment.designs import draw

SAMPLES = Path(__file__).parents[1] / "sample_data"
FOREST_TREES = 2_000
"""As in grf by default."""


def rows() -> Iterator[Row]:
    yield _one_rule()
    yield _tree()
    yield from _on_the_sample()


def scaling() -> Iterator[Row]:
    for patients, markers in ((200_000, 20), (1_000, 1_000)):
        yield _large_fit(patients, markers)


def _one_rule() -> Row:
    from econml.dml import CausalForestDML

    (x, arm, outcome, new), cores = draw("Corner", 0), allowed_cores()
    ours = TermsLearner(n_jobs=cores)
    forest = CausalForestDML(discrete_treatment=True, n_estimators=FOREST_TREES, n_jobs=cores, random_state=0)
    seconds = best_time(lambda: ours.fit(x, outcome, arm=arm))
    theirs = best_time(lambda: forest.fit(outcome, arm, X=x), 1)
    agreement = np.mean(ours.predict(new) == (forest.effect(new) > 0))
    work, peer = (
        "One default rule, 500 patients by 10 markers",
        f"econml's `CausalForestDML`, {FOREST_TREES:,} trees",
    )
    return Row(work, seconds, peer, theirs, 20, f"{agreement:.0%} the same recommendations")


@one_blas_thread()
def _tree() -> Row:
    """The peer, policytree, needs R. Three such sorts take about a hundredth of the time of its search."""
    rng = np.random.default_rng(0)
    x = rng.integers(32, size=(10_000, 10)) * 1.0
    better = (x[:, 0] > 11) & (x[:, 1] < 20)
    scores, markers = rng.normal(np.column_stack([better, ~better])), encode(as_table(x))
    seconds = best_time(lambda: learn_tree(markers, scores, work=Work()), 20)
    theirs = best_time(lambda: [np.argsort(column, kind="stable") for column in markers.values.T], 20)
    assert np.array_equal(learn_tree(markers, scores, work=Work()).by_arm(markers)[:, 0], better)
    work = "The best tree of depth 2, 10,000 patients by 10 markers of 32 values"
    return Row(work, seconds, "A stable `argsort` of each column", theirs, 1 / 3)


def _on_the_sample() -> Iterator[Row]:
    peer = "Importing pandas and `sklearn.svm`"
    imports = best_process([sys.executable, "-c", "import pandas, sklearn.svm"]).seconds
    with tempfile.TemporaryDirectory() as folder:
        rule = Path(folder) / "rule.json"
        roles = ["--arm", "arm", "--outcome", "improvement", "--markers", "age,crp"]
        fit = best_process([MLHET, "itr", "fit", SAMPLES / "trial.csv", *roles, "--save", rule])
        markers = "age,sex,bmi,smoker,duration,severity,crp,albumin,genotype"
        finding = {
            command: best_process([MLHET, "itr", command, SAMPLES / "trial.csv", *roles[:4], option, markers])
            for command, option in (("explore", "--markers"), ("select", "--candidates"))
        }
        predict = best_process([MLHET, "itr", "predict", rule, SAMPLES / "new_patients.csv"])
    yield Row("`mlhet itr fit` on the sample", fit.seconds, peer, imports, 1.3)
    for command, process in finding.items():
        yield Row(f"`mlhet itr {command}` on the sample, 9 markers", process.seconds, peer, imports, 1.3)
    yield Row("`mlhet itr predict` on the sample", predict.seconds, peer, imports, 3)


def _large_fit(patients: int, markers: int) -> Row:
    """The whole process, with the tree and both held-out values. X1 and X2 decide the rule."""
    rng, names = np.random.default_rng(1), [f"X{j + 1}" for j in range(markers)]
    table = pd.DataFrame(rng.normal(size=(patients, markers)), columns=names)
    arm = rng.choice([-1, 1], patients)
    outcome = rng.normal(table.X3 + arm * (0.2 + 0.6 * table.X1 - 0.6 * table.X2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trial.csv"
        pd.concat([table, pd.DataFrame({"arm": arm, "outcome": outcome})], axis=1).round(4).to_csv(
            path, index=False
        )
        roles = ["--arm", "arm", "--outcome", "outcome", "--markers", "X*"]
        process = best_process([MLHET, "itr", "fit", path, *roles, "--json"], 1)
    importance = json.loads(process.output)["rule"]["importance"]
    assert [name for name in names if importance[name] > 0.9] == ["X1", "X2"]
    assert process.peak_megabytes < 1_500
    work = f"`mlhet itr fit`, {patients:,} patients by {markers:,} markers"
    return Row(
        work, process.seconds, "The time allowed", 20, 1, f"{process.peak_megabytes:,.0f} MB, of 1,500"
    )
