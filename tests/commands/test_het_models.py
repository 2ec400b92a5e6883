"""`het fit` and `het apply`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlhet import InputError, apply_model, fit_model, load_model, save_model

QUICK = {"repeats": 1, "folds": 2}


def centre(seed, n=120, shift=0.0, wards=("a", "b", "c")):
    rng = np.random.default_rng(seed)
    is_case, ward = np.arange(n) % 2, rng.choice(wards, n)
    return pd.DataFrame(
        {
            "subject": [f"s{seed}-{at}" for at in range(n)],
            "site": f"site {seed}",
            "label": np.array(["control", "patient"])[is_case],
            "volume": rng.normal(1500 - 100 * is_case + 100 * shift, 100),
            "crp": rng.lognormal(1 + is_case / 3, 0.4),
            "noise": rng.normal(size=n),
            "ward": np.where((rng.random(n) < 0.3) & (is_case == 1), wards[0], ward),
        }
    )


@pytest.fixture(scope="module")
def model():
    return fit_model(pd.concat([centre(seed) for seed in range(4)]), **QUICK).model


@pytest.mark.parametrize(
    "options", [[], ["--model=svm"], ["--model=logistic"], ["--harmonise"], ["--cost=0.01"]], ids=str
)
def test_a_site_gets_the_very_scores_that_het_sites_gives_it(mlhet, options):
    table = pd.concat([centre(seed, shift=seed / 4) for seed in range(4)], ignore_index=True)
    table.loc[(table.site == "site 2") & (table.index % 9 > 0), "ward"] = "c"  # the commonest, with this site
    table.loc[::17, "crp"], table.loc[::23, "ward"] = None, None
    table.to_csv("t.csv", index=False)
    options = [*options, "--repeats=1", "--folds=2"]
    assert mlhet("het", "sites", "t.csv", "--scores=held.csv", *options).status == 0
    assert mlhet("het", "fit", "t.csv", "--where=site!=site 2", "--save=m.json", *options).status == 0
    found = mlhet("het", "apply", "m.json", "t.csv", "--where=site=site 2", "--json").json
    held = pd.read_csv("held.csv").query("site == 'site 2'")
    assert found["ids"] == held.subject.tolist()
    np.testing.assert_allclose(found["scores"], held.score, atol=1e-8)
    if "probability" in held:
        np.testing.assert_allclose(found["probabilities"], held.probability, atol=1e-8)
    assert found["results"][0]["auc"]["value"] == pytest.approx(roc_auc_score(held.label, held.score))


def test_the_file_is_enough_to_score_by_hand_and_holds_nobody(model, tmp_path):
    save_model(model, path := tmp_path / "m.json")
    saved, new = json.loads(path.read_text()), centre(9)
    x = pd.get_dummies(new, columns=["ward"], prefix_sep="=")[saved["columns"]].astype(float)
    by_hand = ((x - saved["means"]) / saved["sds"]) @ saved["weights"] + saved["intercept"]
    np.testing.assert_allclose(apply_model(load_model(path), new).scores, by_hand, atol=1e-9)
    training = pd.concat([centre(seed) for seed in range(4)])
    text = path.read_text()
    assert not any(str(value)[:9] in text for value in (*training.volume, *training.crp, *training.subject))


def test_a_rows_score_depends_on_that_row_alone(model):
    new = centre(9)
    scores = apply_model(model, new).scores
    shuffled = new.sample(frac=1, random_state=0)[new.columns[::-1]].rename(columns=str.upper)
    np.testing.assert_allclose(apply_model(model, shuffled).scores, scores[shuffled.index], atol=1e-9)
    assert apply_model(model, new[5:6]).scores == pytest.approx(scores[5:6], abs=1e-9)


def test_an_average_weighs_standardised_scores_by_the_classes_sizes():
    tables = {"small": centre(0, 60), "large": centre(1, 240)}
    models, new = {name: fit_model(table, **QUICK) for name, table in tables.items()}, centre(9)
    sds = {name: apply_model(models[name], tables[name], own_subjects=True).scores.std() for name in models}
    singles = {name: apply_model(each, new) for name, each in models.items()}
    expected = 0.2 * singles["small"].scores / sds["small"] + 0.8 * singles["large"].scores / sds["large"]
    result = apply_model(models, new)
    np.testing.assert_allclose(result.scores, expected, atol=1e-8)
    average, *rows = result.effect.overall
    assert average.auc.value == pytest.approx(roc_auc_score(new.label, expected))
    assert [row.auc for row in rows] == [each.auc for each in singles.values()]
    assert "Average" in repr(result) and result.promised is None


def test_centres_may_differ_in_the_categories_and_features_that_they_had():
    few = fit_model(centre(0, wards=("c", "b")).assign(noise=1.0), **QUICK).model
    full, new = fit_model(centre(1), **QUICK).model, centre(9)
    unknown_as_gap = new.assign(ward=new.ward.where(new.ward != "a"))
    alone = [apply_model(few, unknown_as_gap, missing="impute").scores, apply_model(full, new).scores]
    expected = (alone[0] / few.score_sd + alone[1] / full.score_sd) / 2
    np.testing.assert_allclose(apply_model([few, full], new).scores, expected, atol=1e-8)


def test_the_verdict_says_whether_the_promise_was_kept(model):
    new = centre(9, 600)
    assert apply_model(model, new).within_range
    reversed_ = apply_model(model, new, positive="control", negative="patient")
    assert reversed_.within_range is False and "below the range" in json.loads(reversed_.to_json())["verdict"]


def test_local_controls_mend_a_threshold_that_a_shift_has_spoiled(model):
    new = centre(9, 600, shift=-1.5)
    frozen = apply_model(model, new)
    assert frozen.shifts[0].name == "volume" and frozen.shifts[0].shift == pytest.approx(-1.35, abs=0.15)
    assert "the threshold fails here, with a specificity" in repr(frozen).replace("\n", " ")
    assert apply_model(model, centre(9, 600)).threshold_fails is False
    some_controls = new.assign(label=new.label.where((new.label == "control") & (new.index < 80)))
    moved = apply_model(model, some_controls, local_threshold=True)
    assert moved.n_local_controls == 40 and moved.effect is None
    np.testing.assert_array_equal(moved.scores, frozen.scores)
    assert np.mean(frozen.predicted == new.label) + 0.05 < np.mean(moved.predicted == new.label)


def test_local_controls_are_compared_with_held_out_controls():
    """A model of noise scores its own controls far below the threshold, and new ones around it."""
    rng = np.random.default_rng(0)
    training, new = (pd.DataFrame(rng.normal(size=(100, 300))).assign(label=[0, 1] * 50) for _ in range(2))
    result = apply_model(fit_model(training), new, local_threshold=True)
    assert abs(result.threshold) < 0.6 * result.scores.std()


def test_gaps_stop_it_or_keep_their_rows(model):
    new = centre(9)
    new.loc[3, "crp"] = None
    with pytest.raises(InputError, match=r"missing in crp \(1\)"):
        apply_model(model, new)
    assert np.flatnonzero(np.isnan(apply_model(model, new, missing="drop").scores)).tolist() == [3]
    filled = new.fillna({"crp": model.means[model.columns.index("crp")]})
    assert apply_model(model, new, missing="impute").scores == pytest.approx(
        apply_model(model, filled).scores
    )


def test_a_model_that_was_trained_with_gaps_takes_scattered_ones_and_says_so():
    training, new = centre(0), centre(9)
    training.loc[0, "noise"], new.loc[3, "crp"] = None, None
    result = apply_model(model := fit_model(training, **QUICK), new)
    assert np.flatnonzero(result.n_missing).tolist() == [3] and "crp (1)" in result.cautions[0]
    with pytest.raises(InputError, match=r"missing in crp \(90\)"):
        apply_model(model, new.assign(crp=new.crp.mask(new.index < 90)))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda new: new.assign(volume=new.volume / 1000), "other units"),
        (lambda new: new.drop(columns="crp"), "absent: crp"),
        (lambda new: new.replace({"ward": {"a": "z"}}), "not in the training data, such as z"),
        (lambda new: new.replace({"label": {"patient": "scz"}}), "Say which is the model's patient"),
        (lambda new: centre(2), "was trained on"),
        (lambda new: pd.concat([centre(1), new, centre(3)]), "was trained on"),
    ],
)
def test_subjects_that_do_not_suit_the_model_are_refused(model, change, words):
    with pytest.raises(InputError, match=words):
        apply_model(model, change(centre(9)))


def test_a_small_training_site_is_known_by_its_name_and_size():
    small = centre(5, 12)
    model = fit_model(pd.concat([centre(0), centre(1), small]), **QUICK)
    with pytest.raises(InputError, match=r"site 5 .* trained on.*own_subjects="):
        apply_model(model, small)
    assert "seems better" in apply_model(model, small, own_subjects=True).cautions[0]
    assert apply_model(model, centre(6, 14).assign(site="site 5")).auc


def test_a_harmonised_model_takes_one_site_at_a_time():
    model = fit_model(centre(0), harmonise=True, **QUICK)
    with pytest.raises(InputError, match="holds several: site 8, site 9"):
        apply_model(model, pd.concat([centre(8), centre(9)]))
    with pytest.raises(InputError, match="20 subjects or more"):
        apply_model(model, centre(9, 19))


def scans(seed):
    """Sixty volumes that tell the classes apart, and a count of defects that does not."""
    rng, is_case = np.random.default_rng(seed), np.arange(200) % 2
    volumes = pd.DataFrame(rng.normal(1000 - 30 * is_case[:, None], 100, (200, 60))).add_prefix("volume")
    return volumes.assign(defects=rng.lognormal(4, 0.3, 200), label=is_case)


def test_among_many_features_other_units_stop_it_and_a_harmless_shift_does_not():
    models, new = [fit_model(scans(seed), **QUICK) for seed in range(3)], scans(9)
    for chosen in models, models[:1]:
        assert not any("units" in each for each in apply_model(chosen, new).cautions)
        assert "defects lie far" in apply_model(chosen, new.assign(defects=new.defects / 3)).cautions[0]
        in_litres = new.filter(like="volume") / 1000
        for wrong, words in (
            (new.assign(defects=new.defects / 1000), "Most values of defects"),
            (new.assign(**in_litres), "Most values of volume"),
            (in_litres[:1].assign(defects=50), "volume.* is "),
            (new.assign(volume7=new.volume7.mask(new.index == 5, 123_456)), "Position 5: volume7 is 123456"),
        ):
            with pytest.raises(InputError, match=words):
                apply_model(chosen, wrong)
    other_units = fit_model(scans(3) * [*[10] * 60, 1, 1], **QUICK)
    with pytest.raises(InputError, match="training data of model 4"):
        apply_model([*models, other_units], new)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"exclude": "crp"}, "different features: model 2 lacks crp"),
        ({"positive": "control"}, "different classes"),
        ({"harmonise": True}, "harmonised"),
    ],
)
def test_models_that_do_not_go_together_are_refused(model, options, words):
    with pytest.raises(InputError, match=words):
        apply_model([model, fit_model(centre(5), **QUICK, **options)], centre(9))
    with pytest.raises(InputError, match="the same model"):
        apply_model([model, model], centre(9))


def test_one_site_is_cross_validated_as_scikit_learn_would():
    table = centre(0, 400).assign(age=np.arange(400) % 37 + 20.5).drop(columns="ward")
    result = fit_model(table, model="logistic")
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(C=1 / 4))
    features, is_case = table[["volume", "crp", "noise", "age"]], table.label == "patient"
    theirs = cross_val_score(pipeline, features, is_case, scoring="roc_auc").mean()
    assert result.model.held_out.auc.value == pytest.approx(theirs, abs=0.01) and not result.cautions
    assert result.model.weights == pytest.approx(pipeline.fit(features, is_case)[-1].coef_[0], abs=1e-3)


def test_a_model_needs_ten_of_each_class_and_must_be_linear(mlhet):
    centre(0, 19).to_csv("t.csv", index=False)
    assert "at least 10 subjects of each class" in mlhet("het", "fit", "t.csv", "--save=m.json").err
    centre(0, 20).drop(columns="site").to_csv("t.csv", index=False)
    assert "cannot be saved" in mlhet("het", "fit", "t.csv", "--save=m.json", "--model=forest").err
    assert not Path("m.json").exists()
    for _ in range(2):
        assert mlhet("het", "fit", "t.csv", "--save=m.json").status == 0
    assert "holds a site model" in mlhet("het", "fit", "t.csv", "--output=m.json").err


def test_a_damaged_or_newer_file_gets_a_message(model, tmp_path):
    save_model(model, path := tmp_path / "m.json")
    whole = json.loads(path.read_text())
    for key in set(whole) - {"written_by"}:
        without = {other: value for other, value in whole.items() if other != key}
        for document in (without, whole | {key: [[1], "x"]}, whole | {key: 1e999}):
            path.write_text(json.dumps(document))
            with pytest.raises(InputError, match=r"damaged|not a saved site model"):
                load_model(path)
    path.write_text(json.dumps(whole | {"format_version": 2}))
    with pytest.raises(InputError, match="Upgrade mlhet"):
        load_model(path)


def test_three_centres_go_through_both_rounds_without_a_row(mlhet):
    names = ["a", "b", "c"]
    for seed, name in enumerate(names):
        centre(seed).to_csv(f"{name}.csv", index=False)
        assert mlhet("het", "fit", f"{name}.csv", f"--save={name}-model.json").status == 0
    aucs = []
    for name in names:
        others = [f"{other}-model.json" for other in names if other != name]
        assert "a-model was trained on" in mlhet("het", "apply", "a-model.json", "b-model.json", "a.csv").err
        assert mlhet("het", "apply", *others, f"{name}.csv", "--no-rows", f"--output={name}.json").status == 0
        sent = Path(f"{name}.json").read_text()
        assert not any(subject in sent for subject in pd.read_csv(f"{name}.csv").subject)
        aucs.append(json.loads(sent)["results"][0]["auc"])
    pooled = mlhet("het", "pool", "a.json", "b.json", "c.json", "--json").json
    assert [each["auc"] for each in pooled["centres"]] == aucs and not pooled["cautions"]


def test_the_csv_of_scores_is_read_by_effect(mlhet, model):
    save_model(model, "m.json")
    centre(9).to_csv("new.csv", index=False)
    mlhet("het", "apply", "m.json", "new.csv", "--output=scores.csv")
    again = mlhet("effect", "scores.csv", "--score=score", "--json").json["results"][0]
    direct = mlhet("het", "apply", "m.json", "new.csv", "--json").json["results"][0]
    assert (again["auc"], again["sensitivity"]) == (direct["auc"], direct["sensitivity"])
    assert "s9-" not in mlhet("het", "apply", "m.json", "new.csv", "--format=html").out
