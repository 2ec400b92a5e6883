import numpy as np
import pytest
from scipy.special import ndtri
from sklearn.metrics import matthews_corrcoef, precision_score

from mlhet.core.errors import InputError
from mlhet.core.studies import find_study
from mlhet.core.studies.nbi.tables import TABLES, published_means
from mlhet.core.studies.nbi.trials import ten_candidates, two_candidates
from mlhet.core.studies.replicate import Replicate
from mlhet.core.studies.result import Setup, summarise
from mlhet.core.studies.select import Select, selection_measures
from mlhet.core.studies.single import Single
from mlhet.core.treatment.selection.methods import METHODS, method_named
from mlhet.runs.runner import run_study


def test_markers_have_the_papers_correlations():
    x = ten_candidates("linear", True).markers(100_000, np.random.default_rng(0))
    expected = np.zeros((12, 12))
    expected[6:, 6:] = 0.2
    expected[[2, 3, 4, 5], [4, 5, 2, 3]] = 0.5
    np.fill_diagonal(expected, 1)
    assert np.corrcoef(ndtri(x).T) == pytest.approx(expected, abs=0.015)


def test_the_benefit_follows_the_papers_model():
    trial = ten_candidates("linear", False).trial(50_000, np.random.default_rng(0))
    x1, x2, arm = *trial.x([0, 1]).T, trial.arm
    slopes, squares, *_ = np.linalg.lstsq(np.c_[arm**2, x1, x2, arm, arm * x1, arm * x2], trial.benefit)
    assert slopes == pytest.approx([0.5, 1, 0, 1, 2, -4], abs=0.06)
    assert squares[0] / 50_000 == pytest.approx(1, abs=0.03)
    assert arm.sum() == 0


@pytest.mark.parametrize(
    "population",
    [two_candidates(0.5)]
    + [ten_candidates(s, e) for s in ("linear", "binary", "nonlinear", "exponential") for e in (False, True)],
)
def test_exactly_the_true_candidates_change_the_best_arm(population):
    rng = np.random.default_rng(0)
    x = population.markers(2000, rng)
    for marker in population.candidates:
        redrawn = np.where(np.arange(x.shape[1]) == marker, rng.random(x.shape), x)
        assert np.any(population.best_arm(redrawn) != population.best_arm(x)) == (marker in population.true)


@pytest.mark.parametrize("selected", [[], [0], [5], [1, 0], [0, 1, 4, 7], list(range(10))])
def test_selection_measures_are_scikit_learns(selected):
    truth, chosen = np.arange(10) < 2, np.isin(np.arange(10), selected)
    assert selection_measures(selected, [0, 1], 10) == pytest.approx(
        {
            "size": len(selected),
            "tdr": precision_score(truth, chosen, zero_division=0),
            "mcc": matthews_corrcoef(truth, chosen),
        }
    )


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_a_useful_rule_on_any_number_of_cores(method, tmp_path):
    one, two = (
        run_study("select", method=method, existing=True, replicates=2, jobs=jobs, out=tmp_path / str(jobs))
        for jobs in (1, 2)
    )
    assert one.records() == two.records()
    assert len(one.records()) == (10 if method == "published" else 2)
    assert one.summary["ccr"].mean > 0.7 or method == "l1-unweighted"
    assert not {"X1", "X2"} & {name for row in one.records() for name in row["selected"].split()}


@pytest.mark.parametrize("method", ["crossfit", "published"])
def test_the_single_marker_study_tells_the_markers_apart(method, tmp_path):
    summary = run_study("single", method=method, replicates=6, out=tmp_path / "run").summary
    assert summary["x3_discovered"].mean > 0.8 > 0.4 > summary["x4_discovered"].mean


def test_the_unweighted_l1_selection_ignores_the_outcome(tmp_path):
    linear, nonlinear = (
        run_study("select", method="l1-unweighted", scenario=name, n=200, replicates=3, out=tmp_path / name)
        for name in ("linear", "nonlinear")
    )
    selected = [row["selected"] for row in linear.records()]
    assert any(selected) and selected == [row["selected"] for row in nonlinear.records()]
    assert "inferred" in linear.cautions[0]


@pytest.mark.parametrize(
    ("rises", "size"), [([0.1, 0.02, 0.001, 0.004, 0.003], 4), ([0.1, 0, 0, 0], 2), ([0.01] * 3, 3)]
)
def test_elimination_stops_at_the_first_large_rise(rises, size):
    assert method_named("riskrfe-rise").size(1 - np.cumsum([0, *rises])) == size


def test_every_row_is_a_setting_that_can_be_run():
    for table in TABLES:
        for row in table.rows():
            assert vars(find_study(table.study).parameters.from_values(row.values)) == row.values


@pytest.mark.parametrize(("method", "goes_on"), [("sas", True), ("sas-share", False)])
def test_a_run_of_version_1_is_read_and_goes_on_if_its_method_is_unchanged(method, goes_on):
    setup = Setup("select", 1, vars(Select(method=method)), 0)
    row = {"size": 3, "tdr": 0.5, "mcc": 0.5, "ccr": 0.9}
    result = summarise(setup, [Replicate(0, (row,)), Replicate(1, (row,))], 2)
    assert "selects 3.00" in result.findings.answer
    assert (setup.current_parameters() is not None) == goes_on == (not result.cautions)


def test_a_run_finds_its_published_figures():
    assert published_means(Select(method="published", scenario="binary", n=1200)) == {
        "Paper": {"size": 2.136, "tdr": 0.948, "mcc": 0.953, "ccr": 0.914}
    }
    assert published_means(Single(rho=0.8)) == {
        "Paper's NBI": {"x3_discovered": 0.872, "x4_discovered": 0.045, "x3_nbi": 0.819, "x4_nbi": -0.139}
    }
    assert published_means(Select(method="published", fdr=0.05)) == {}


def test_every_table_has_its_published_rows_and_the_default_methods():
    assert [sum(bool(row.published) for row in table.rows()) for table in TABLES] == [
        36, 12, 12, 18, 18, 12, 12, 12,
    ]  # fmt: skip
    for table in TABLES:
        settings = table.rows()
        assert all(len(row.published) in (0, len(table.measures)) for row in settings)
        assert {(row.case, row.n) for row in settings if row.method == "crossfit"} == {
            (row.case, row.n) for row in settings
        }


@pytest.mark.parametrize(
    ("study", "values", "option"),
    [
        (Select, {"method": "sas", "kernel": "gaussian"}, "--kernel"),
        (Select, {"permutations": 50}, "--permutations"),
        (Select, {"method": "owl", "scenario": "binary", "n": 6000}, "--n"),
        (Single, {"permutations": 19, "level": 0.01}, "--permutations"),
        (Single, {"method": "published", "kernel": "gaussian", "n": 6000}, "--n"),
    ],
)
def test_impossible_settings_are_refused_before_any_work(study, values, option):
    with pytest.raises(InputError) as refusal:
        study(**values)
    assert refusal.value.option == option


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["linear", "binary", "nonlinear"])
def test_the_published_method_reproduces_table_s1(scenario, tmp_path):
    result = run_study(
        "select",
        method="published",
        scenario=scenario,
        rule_kernel="linear",
        replicates=400,
        out=tmp_path / "run",
    )
    paper = published_means(Select(method="published", scenario=scenario))["Paper"]
    for measure, tolerance in {"size": 0.15, "tdr": 0.05, "mcc": 0.05}.items():
        assert result.summary[measure].mean == pytest.approx(paper[measure], abs=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("rho", [0, 0.2, 0.5, 0.8])
def test_the_published_method_reproduces_tables_s6_and_s7(rho, tmp_path):
    result = run_study("single", method="published", rho=rho, replicates=400, out=tmp_path / "run")
    for measure, mean in result.findings.beside["Paper"].items():
        assert result.summary[measure].mean == pytest.approx(mean, abs=0.1 if "nbi" in measure else 0.04)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "n", "mcc", "ccr"),
    [
        ("linear", 800, 0.96, 0.97),
        ("binary", 800, 0.96, 0.97),
        ("nonlinear", 800, 0.96, 0.94),
        ("linear", 200, 0.80, 0.86),
        ("binary", 200, 0.68, 0.79),
        ("nonlinear", 200, 0.80, 0.82),
    ],
)
def test_the_default_method_beats_the_published_one(scenario, n, mcc, ccr, tmp_path):
    small = n == 200
    summary = run_study(
        "select",
        scenario=scenario,
        n=n,
        existing=small,
        replicates=200 if small else 100,
        out=tmp_path / "run",
    ).summary
    assert summary["mcc"].mean + 2 * summary["mcc"].se >= mcc
    assert summary["ccr"].mean + 2 * summary["ccr"].se >= ccr
