import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from mlhet import plan_study, site_heterogeneity

FIRST, SECOND = np.array([3.0, 4, 0, 0.5]), np.array([4.0, 3, 0.5, 0])
COSINE = 24 / 25.25


def test_predict(mlhet):
    found = mlhet("het", "predict", "--d", 2, "--f", 0.5, "--subtypes", 4, "--overlap", 2, "--json").json
    keys = ("d_train", "d_test", "accuracy_train", "accuracy_test")
    assert [found[key] for key in keys] == pytest.approx([1.5811, 1.4230, 0.7854, 0.7616], abs=5e-5)


def test_estimate_from_accuracies(mlhet):
    found = mlhet("het", "estimate", "--train-accuracy", 0.841345, "--test-accuracy", 0.691462, "--json").json
    assert (found["f"], found["angle"]) == pytest.approx((0.5, 60), abs=1e-3)


@pytest.mark.parametrize(("target", "sites"), [(0.7, 4), (0.75, 31), (0.8, None)])
def test_plan(mlhet, target, sites):
    line = f"het plan --d 2 --f 0.5 --n-features 100 --per-class 50 --target {target} --json"
    found = mlhet(*line.split()).json
    assert found["sites"] == sites and found["ceiling"] == pytest.approx(0.7602, abs=5e-5)


def test_a_pilot_file_plans_as_a_pilot_frame_does(mlhet, samples):
    pilot = site_heterogeneity(pd.read_csv(samples / "sites.csv"), "diagnosis", "site").pilot
    plan = plan_study(pilot, target=0.72, sites=12)
    found = mlhet("het", "plan", samples / "sites.csv", "--target", 0.72, "--sites", 12, "--json").json
    assert found["sites"] == plan.sites and found["planned"]["auc"]["low"] == pytest.approx(
        plan.planned.auc.low
    )
    assert found["learning_curve"] == [pytest.approx(vars(point)) for point in pilot.learning_curve]


def test_curve_with_studies(mlhet):
    Path("s.csv").write_text("First author,Sample size,Accuracy (%)\nA,200,69.15\nB,40,95\n")
    first, second = mlhet("het", "curve", "s.csv", "--json").json["studies"]
    assert (first["name"], second["accuracy"]) == ("A", 0.95) and first["z"] == pytest.approx(0, abs=0.01)


def test_a_perfect_test_accuracy_gives_no_f(mlhet):
    Path("s.csv").write_text("n,accuracy,test accuracy\n20,80,100\n")
    assert "n/a" in (shown := mlhet("het", "curve", "s.csv").out) and "inf" not in shown


def test_sites_recovers_the_samples_f_and_writes_scores_for_effect(mlhet, samples):
    found = mlhet("het", "sites", samples / "sites.csv", "--scores", "held.csv", "--json").json
    assert found["f"]["low"] < 0.6 < found["f"]["high"] and found["homogeneity_p"] < 0.001
    held = pd.read_csv("held.csv")
    assert list(held.subject) == list(pd.read_csv(samples / "sites.csv").subject)
    assert mlhet("effect", "held.csv", "--json").json["results"][0]["n_positive"] == 306
    by_site = mlhet("effect", "held.csv", "--by", "site", "--json").json["results"]
    aucs = [row["auc"]["value"] for row in by_site]
    assert all(pytest.approx(site["auc"]["value"]) in aucs for site in found["sites"])


def test_saved_tables_are_read_by_the_other_commands(mlhet, samples):
    files = ("--scores", "held.csv", "--site-weights", "weights.csv", "--feature-table", "features.csv")
    found = mlhet("het", "sites", samples / "sites.csv", "--model", "logistic", *files, "--json").json
    held, table = pd.read_csv("held.csv"), pd.read_csv(samples / "sites.csv")
    assert list(held.columns) == [
        "subject",
        "site",
        "label",
        "score",
        "probability",
        "age",
        "sex",
        "scored_by",
    ]
    assert held[["age", "sex"]].astype(table.dtypes[["age", "sex"]]).equals(table[["age", "sex"]])
    assert held.probability.mean() == pytest.approx(held.label.mean(), abs=0.05)
    by_site = mlhet("effect", "held.csv", "--by", "site", "--json").json["results"]
    assert pytest.approx(found["sites"][0]["auc"]["value"]) in [row["auc"]["value"] for row in by_site]
    assert mlhet("calibration", "held.csv").status == 0
    features = pd.read_csv("features.csv").set_index("feature")
    for feature in found["features"]:
        assert features.loc[feature["name"], f"d {feature['lowest_site']}"] == pytest.approx(
            feature["lowest"]
        )
    compared = mlhet("het", "estimate", "--weights", "weights.csv", "--json").json
    assert (len(compared["names"]), compared["n_features"]) == (6, 22) and 0.2 < compared["cosine"] < 0.6
    assert mlhet("het", "sites", samples / "sites.csv", "--exclude", "age", *files).status == 0


def test_one_file_for_each_site(mlhet, samples):
    table = pd.read_csv(samples / "sites.csv", dtype=str)
    for name, site in table.groupby("site"):
        site.drop(columns="site").dropna(axis=1, how="all").to_csv(f"{name}.csv", index=False)
    files = [f"{name}.csv" for name in table.site.unique()]
    whole = mlhet("het", "sites", samples / "sites.csv", "--json").json
    for options in (), ("--site", "file"):
        found = mlhet("het", "sites", *files, *options, "--json").json
        assert found["sites"] == whole["sites"] and found["f"] == whole["f"]


def test_weight_maps(mlhet):
    nibabel = pytest.importorskip("nibabel")
    first, second = np.random.default_rng(0).normal(size=(2, 4, 5, 3))
    first[0], second[:, 0] = 0, np.nan
    maps = {
        "a.nii.gz": (first, 1),
        "b.nii": (second, 1),
        "finer.nii": (second, 0.5),
        "cut.nii": (second[1:], 1),
    }
    for name, (values, size) in maps.items():
        nibabel.save(nibabel.Nifti1Image(values, np.diag([size, size, size, 1])), name)
    found = mlhet("het", "estimate", "--weights", "a.nii.gz", "b.nii", "--json").json
    a, b = first[1:, 1:].ravel(), second[1:, 1:].ravel()
    assert (found["n_features"], found["names"]) == (36, ["a", "b"])
    assert found["cosine"] == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    Path("text.nii").write_text("weight\n1\n")
    Path("short.nii").write_bytes(Path("b.nii").read_bytes()[:500])
    refusals = {
        "finer.nii": "grids",
        "cut.nii": "grids",
        "text.nii": "damaged",
        "short.nii": "damaged",
        "w.csv": "only",
    }
    for other, words in refusals.items():
        outcome = mlhet("het", "estimate", "--weights", "a.nii.gz", other)
        assert outcome.status == 2 and words in outcome.err, other


def test_a_feature_whose_name_looks_like_a_comment_counts(mlhet):
    for name, first in ("a", 3), ("b", -3):
        Path(f"{name}.csv").write_text(f"feature,weight\n% monocytes,{first}\nage,0.5\nbmi,1\n")
    found = mlhet("het", "estimate", "--weights", "a.csv", "b.csv", "--json").json
    assert found["cosine"] == pytest.approx(-7.75 / 10.25)


def test_scores_never_replace_the_input(mlhet, samples):
    original = (samples / "sites.csv").read_text()
    Path("sites.csv").write_text(original)
    assert mlhet("het", "sites", "sites.csv", "--scores", "sites.csv").status == 2
    assert Path("sites.csv").read_text() == original


def test_features_by_name_and_pattern(mlhet, samples):
    options = ("--features", "AGE, *_volume", "--exclude", "ventricle*,thalamus_volume", "--json")
    features = mlhet("het", "sites", samples / "sites.csv", *options).json["audit"]["features"]
    assert features[:2] == ["age", "hippocampus_volume"] and len(features) == 7


def test_an_excluded_column_is_no_feature_though_named_categorical(mlhet, samples):
    options = ("--categorical", "sex,age", "--exclude", "age", "--repeats", 1, "--json")
    features = mlhet("het", "sites", samples / "sites.csv", *options).json["audit"]["features"]
    table, keywords = pd.read_csv(samples / "sites.csv"), {"categorical": ["sex", "age"], "exclude": ["age"]}
    assert features == list(site_heterogeneity(table, "diagnosis", "site", **keywords).audit.features)
    assert not any(name.startswith("age") for name in features)


def test_mixed_ids_and_numbered_sites_are_names(mlhet, samples):
    table = pd.read_csv(samples / "sites.csv")
    ids = [*map(str, range(len(table) - 1)), "12b"]
    table.assign(subject=ids, site=pd.factorize(table.site, sort=True)[0]).to_csv("t.csv")
    clean = mlhet("het", "sites", samples / "sites.csv", "--json").json
    assert mlhet("het", "sites", "t.csv", "--json").json["f"] == pytest.approx(clean["f"])


@pytest.mark.parametrize(
    ("name", "label", "auc", "lead"),
    [
        ("heart_4sites", "disease", 0.84, "The threshold fails at va"),
        ("abide1_freesurfer6", "asd", 0.615, "No difference between the sites' patterns is evident"),
    ],
)
def test_real_tables_run_as_they_are(mlhet, reference_data, name, label, auc, lead):
    words = ("het", "sites", reference_data / "sites" / f"{name}.csv", "--label", label, "--site", "site")
    assert mlhet(*words, "--json").json["new_site_auc"]["value"] == pytest.approx(auc, abs=0.015)
    assert lead in " ".join(mlhet(*words).out.split())


def test_weights_in_every_form(mlhet):
    names = ["a", "b", "c", "d"]
    np.save("flat.npy", FIRST)
    np.save("row.npy", SECOND[None])
    np.save("both.npy", [FIRST, SECOND])
    np.savetxt("plain.txt", SECOND)
    savemat("model.mat", {"w": SECOND})
    pd.DataFrame({"feature": names, "weight": FIRST}).to_csv("long.csv", index=False)
    pd.DataFrame({"term": names, "se": FIRST, "estimate": SECOND})[::-1].to_csv("fit.csv")
    pd.Series(SECOND, names)[::-1].to_csv("series.csv")
    pd.DataFrame([SECOND], columns=names).iloc[:, ::-1].to_csv("wide.csv", index=False)
    both = pd.DataFrame({"north": FIRST, "south": SECOND}, names)
    both.to_csv("columns.csv")
    both.T.to_csv("rows.csv")
    for files in [
        *(f"flat.npy {second}" for second in ("row.npy", "model.mat", "plain.txt")),
        *(f"long.csv {second}" for second in ("fit.csv", "series.csv", "wide.csv")),
        *("both.npy", "columns.csv", "rows.csv"),
    ]:
        found = mlhet("het", "estimate", "--weights", *files.split(), "--json").json
        assert (found["cosine"], found["f"]) == (pytest.approx(COSINE), None), files
    assert "--column" in mlhet("het", "estimate", "--weights", "both.npy", "flat.npy").err


def test_weights_in_another_order_are_matched_or_refused(mlhet):
    second = pd.Series(SECOND, name="weight")
    np.save("plain.npy", FIRST)
    pd.DataFrame({"weight": FIRST}).to_csv("plain.csv", index=False)
    pd.Series(FIRST, name="weight").to_csv("series.csv")
    pd.Series(FIRST, name="weight").reset_index().to_csv("indexed.csv", index=False)
    second.sort_values().to_csv("sorted.csv")
    second.sort_values().reset_index().to_csv("sorted_indexed.csv", index=False)
    second.sort_values().to_frame().T.to_csv("sorted_row.csv")
    second.set_axis(list("abcd")).to_csv("named.csv")
    from_one = second.set_axis(pd.RangeIndex(1, 5, name="voxel_number"))
    from_one.to_csv("from_one.csv")
    from_one.sort_values().to_csv("sorted_from_one.csv")
    for stem, weights, order in ("first", FIRST, [0, 1, 2, 3]), ("second", SECOND, [2, 0, 3, 1]):
        table = pd.DataFrame({"name": list("abcd"), "probe": [70, 12, 95, 33], "weight": weights})
        table = table.iloc[order].reset_index(drop=True).sort_values("weight")
        table[["name", "weight"]].to_csv(f"{stem}_names.csv")
        table[["probe", "weight"]].to_csv(f"{stem}_probes.csv", index=False)
    for files in [
        *(f"indexed.csv {other}.csv" for other in ("sorted", "sorted_indexed", "from_one")),
        *(f"first_{kind}.csv second_{kind}.csv" for kind in ("names", "probes")),
    ]:
        found = mlhet("het", "estimate", "--weights", *files.split(), "--json").json
        assert found["cosine"] == pytest.approx(COSINE), files
    for files, words in {
        "series.csv sorted.csv": "different orders",
        "plain.npy sorted_indexed.csv": "different orders",
        "plain.csv sorted_row.csv --header": "different orders",
        "plain.npy named.csv": "different orders",
        "indexed.csv sorted_from_one.csv": "from 0",
    }.items():
        outcome = mlhet("het", "estimate", "--weights", *files.split())
        assert outcome.status == 2 and words in outcome.err, files


@pytest.mark.parametrize(
    "line",
    [
        "predict --d 2 --f 0.5 --n-features 50 --per-class 20 --n-test 80",
        "curve {}/studies.csv",
        "estimate --train-accuracy 0.6 --test-accuracy 0.9 --subtypes 3 --n-train 20 --n-test 20",
        "estimate --weights {0}/weights_north.csv {0}/weights_south.csv --halves",
        "sites {}/sites.csv --repeats 1",
        "plan {}/sites.csv --target 0.74 --sites 10",
    ],
)
def test_every_format(mlhet, samples, line):
    words = ["het", *(word.format(samples) for word in line.split())]
    shown = mlhet(*words, "--ascii")
    assert shown.status == 0 and shown.out.isascii() and max(map(len, shown.out.splitlines())) <= 80
    assert not re.search(r"\bnan\b", shown.out) and "|" in mlhet(*words, "--format", "markdown").out
    assert list(csv.DictReader(io.StringIO(mlhet(*words, "--format", "csv").out)))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("predict --d 2 --f 1.5", "--f must be a number from -1 to 1"),
        ("predict --d 2 --f 0.5 --overlap 3", "--overlap must be"),
        ("estimate --train-accuracy 85 --test-accuracy 70", "give 0.85"),
        ("estimate --train-accuracy 0.8", "--test-accuracy"),
        ("estimate --train-accuracy 0.8 --test-accuracy 0.7 --halves", "needs --weights"),
        ("estimate --train-accuracy 0.8 --test-accuracy 0.7 --cutoff 2", "needs --weights"),
        ("estimate --weights {}/weights_north.csv", "From 2"),
        ("plan --d 2 --f 0.5 --per-class 20", "Give --n-features"),
        ("curve {}/sites.csv", "--size"),
        ("curve {}/sites.csv --size age --accuracy age", "named twice"),
        ("sites {}/studies.csv", "--label"),
        ("sites {}/sites.csv --features q*", "matches q*"),
        ("sites {}/sites.csv --site diagnosis", "named twice"),
    ],
)
def test_bad_input_gets_one_message(mlhet, samples, line, words):
    outcome = mlhet("het", *(word.format(samples) for word in line.split()))
    assert outcome.status == 2 and words in outcome.err and not outcome.out


def test_a_plan_whose_lower_limit_misses_the_target_says_so(mlhet):
    line = "het plan --d 2 --f 0.8 --f-low 0.05 --f-high 1 --n-features 10 --per-class 100 --target 0.75"
    assert "(1 at best, out of reach at worst)" in mlhet(*line.split(), "--json").json["verdict"]
