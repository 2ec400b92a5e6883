import subprocess
import sys

import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.core.effects.loading import guess_columns
from mlhet.core.effects.options import ScoreColumns
from mlhet.core.errors import in_python, worded
from mlhet.files.formats import opening
from mlhet.files.scores import read_samples
from mlhet.files.tables import read_table

N = 24
RANDOM = np.random.default_rng(0)
SCORE = RANDOM.random(N).round(4)
COLUMNS = {
    "truth": np.arange(N) % 2,
    "words": np.array(["control", "patient"] * (N // 2)),
    "guess": (SCORE > 0.5).astype(int),
    "score": SCORE,
    "other": RANDOM.normal(size=N).round(4),
    "rest": (1 - SCORE).round(4),
    "surer": np.maximum(SCORE, 1 - SCORE).round(4),
    "percent": 100 * np.maximum(SCORE, 1 - SCORE).round(4),
    "eager": (SCORE > 0.35).astype(int),
    "tuned": np.where(SCORE > 0.35, SCORE, 1 - SCORE).round(4),
    "tagged": np.where(SCORE > 0.5, "LABEL_1", "LABEL_0"),
    "coded": np.where(np.arange(N) == SCORE.argmax(), -999, SCORE),
    "count": np.arange(N),
    "three": np.arange(N) % 3,
    "years": RANDOM.integers(20, 80, N),
    "names": np.array([f"s{i}" for i in range(N)]),
    "pairs": np.array([f"s{i // 2}" for i in range(N)]),
}


def load_scores(path, **columns):
    return read_samples([path], Reading(), ScoreColumns(**columns))[0]


@pytest.fixture(params=["small", "large"])
def file(tmp_path, request, monkeypatch):
    """Of a large file only some columns are read, which must change no guess."""
    if request.param == "large":
        monkeypatch.setattr(opening, "_LARGE_FILE", 0)

    def file(header, kinds):
        rows = zip(*(COLUMNS[kind].astype(str) for kind in kinds.split()), strict=True)
        (path := tmp_path / "s.csv").write_text("\n".join([header, *map(",".join, rows)]) + "\n")
        return path

    return file


@pytest.mark.parametrize(
    "header, kinds, label, scores",
    [
        ("", "truth score", "column 1", ["column 2"]),
        ("", "score words", "column 2", ["column 1"]),
        ("", "count truth score", "column 2", ["column 3"]),
        ("ill,crp", "truth years", "ill", ["crp"]),
        ("y_pred,y_true,y_prob", "guess truth score", "y_true", ["y_prob"]),
        ("y_true,y_pred", "truth score", "y_true", ["y_pred"]),
        ("PredictedLabel,Diagnosis,Score", "guess words score", "Diagnosis", ["Score"]),
        ("X,id,sex,age,dx,risk score", "count names guess years words score", "dx", ["risk score"]),
        ("diagnosis,label,score", "words truth score", "label", ["score"]),
        ("label,prob", "truth surer", "label", ["prob"]),
        ("label,prob_0,prob_1", "truth rest score", "label", ["prob_1"]),
        ("predict,p1,p0,relapse", "guess score rest truth", "relapse", ["p1"]),
        ("pred,obs,control,patient", "guess words rest score", "obs", ["patient"]),
        ("label,smoker,score", "truth guess score", "label", ["score"]),
        ("label,y", "truth score", "label", ["y"]),
        ("label,fold,model_a,model_b", "truth three score other", "label", ["model_a", "model_b"]),
    ],
)
def test_guesses(file, header, kinds, label, scores):
    path = file(header, kinds)
    sample = load_scores(path)
    assert (sample.label_name, list(sample.scores)) == guess_columns(read_table(path)) == (label, scores)
    assert (len(sample.classes.is_positive), sample.id) == (N, None)


@pytest.mark.parametrize(
    "header, kinds, option",
    [
        ("", "count truth", "--score"),
        ("", "truth guess score", "--label"),
        ("X,label", "count truth", "--score"),
        ("y_true,y_pred", "truth guess", "--score"),
        ("y_true,y_pred,age", "truth guess years", "--score"),
        ("label,crp,il6", "truth score other", "--score"),
        ("label,prob_a,prob_b", "truth rest score", "--score"),
        ("relapse,Label,Score", "truth guess score", "--label"),
        ("relapse,Label,Score", "truth guess surer", "--label"),
        ("relapse,Label,Score", "three guess score", "--label"),
        ("sex,Label,Score", "truth guess score", "--label"),
        ("site,Label,Score", "three guess surer", "--label"),
        ("label,score,probability", "truth other score", "--score"),
        ("relapse,Label,Score", "truth guess coded", "--label"),
        ("relapse,Label,Score", "truth eager tuned", "--label"),
        ("diagnosis,class,prob", "three guess score", "--label"),
        ("label,pred,val_loss", "truth guess score", "--score"),
        ("target,Label,Score", "truth guess score", "--label"),
        ("predicted,score", "guess score", "--label"),
        ("sex,score", "truth score", "--label"),
        ("smoker,diagnosis,score", "truth three score", "--label"),
        ("smoker,diabetic,score", "truth guess score", "--label"),
    ],
)
def test_doubt_is_asked_about(file, header, kinds, option):
    path = file(header, kinds)
    with pytest.raises(InputError, match=worded(option, in_python)) as caught:
        load_scores(path)
    assert caught.value.option == option
    assert not all(guess_columns(read_table(path)))


def test_named_columns(file):
    path = file("a,b,c,site", "truth score other three")
    sample = load_scores(path, label=" A", score=["C,b"], by="SITE")
    assert (sample.label_name, list(sample.scores), sample.by_name) == ("a", ["c", "b"], "site")
    assert np.array_equal(sample.scores["b"], SCORE) and np.array_equal(sample.by.values, COLUMNS["three"])
    with pytest.raises(InputError, match="both the label and a score"):
        load_scores(path, label="a", score=["a"])


def test_a_repeated_subject_is_used_and_said(file):
    path = file("id,Subject ID,label,score", "count pairs truth score")
    sample = load_scores(path)
    assert (sample.id_name, sample.id.texts()) == ("Subject ID", COLUMNS["pairs"].tolist())
    assert "--id=none" in sample.account.notes[0]
    assert load_scores(path, id="none").subjects is None


def test_which_id_is_the_subject(file):
    assert load_scores(file("case_id,patient,label,score", "names pairs truth score")).id_name == "patient"
    assert load_scores(file("id,patient,label,score", "pairs names truth score")).id_name is None
    assert load_scores(file("record_id,label,score", "pairs truth score")).id_name == "record_id"


@pytest.mark.parametrize("named", [{}, {"score": ["prediction_score"]}])
@pytest.mark.parametrize(("truth", "positive"), [("truth", "1"), ("truth", "0"), ("words", "patient")])
def test_a_confidence_becomes_the_probability_of_the_positive_class(file, named, truth, positive):
    path = file("relapse,prediction_label,prediction_score", f"{truth} guess surer")
    sample = load_scores(path, positive=positive, **named)
    np.testing.assert_allclose(sample.scores["prediction_score"], 1 - SCORE if positive == "0" else SCORE)
    assert "confidence in prediction_label" in sample.account.understood[0]


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("pred,confidence", "guess percent"),
        ("svm_pred,svm_prob", "guess surer"),
        ("pred,max_softmax", "guess surer"),
        ("prediction_label,prediction_score", "eager tuned"),
        ("predicted,prediction", "tagged surer"),
    ],
)
def test_other_ways_to_write_a_confidence(file, header, kinds):
    (values,) = load_scores(file(f"y_true,{header}", f"truth {kinds}")).scores.values()
    np.testing.assert_allclose(values, SCORE * (100 if "percent" in kinds else 1))


@pytest.mark.parametrize(
    ("header", "kinds"),
    [
        ("y_true,confidence", "truth surer"),
        ("y_true,output,prob", "truth guess surer"),
        ("y_true,cls,conf", "truth guess surer"),
        ("y_true,argmax,max_prob", "truth guess surer"),
    ],
)
def test_a_confidence_in_no_known_prediction_is_refused_or_if_named_cautioned(file, header, kinds):
    with pytest.raises(InputError, match="confidence in the predicted class"):
        load_scores(file(header, kinds))
    sample = load_scores(file(header, kinds), score=[name := header.split(",")[-1]])
    assert np.array_equal(sample.scores[name], COLUMNS["surer"]) and "never low" in sample.account.cautions[0]


@pytest.mark.parametrize(
    "header", ["y_pred,prob", "svm_pred,rf_prob", "svm_pred,rf_confidence", "pred,pred_prob"]
)
def test_a_high_score_beside_what_may_be_another_models_prediction_is_asked_about(file, header):
    path, (predicted, score) = file(f"y_true,{header}", "truth guess surer"), header.split(",")
    with pytest.raises(InputError, match=r"predicted=.*score="):
        load_scores(path)
    assert np.array_equal(load_scores(path, score=[score]).scores[score], COLUMNS["surer"])
    np.testing.assert_allclose(load_scores(path, predicted=predicted).scores[score], SCORE)


def test_a_named_prediction_must_hold_the_classes(file):
    with pytest.raises(InputError, match="same two classes"):
        load_scores(file("y_true,call,prob", "truth three surer"), predicted="call")


@pytest.mark.parametrize("folds", [3, 12, 40])
def test_any_number_of_folds_in_a_column_called_id_is_asked_about(tmp_path, folds):
    random = np.random.default_rng(0)
    labels = random.random(200) < 0.1
    rows = "".join(f"{random.integers(folds)},{int(label)},{i / 200}\n" for i, label in enumerate(labels))
    (path := tmp_path / "s.csv").write_text("id,label,score\n" + rows)
    with pytest.raises(InputError, match="folds or repeats"):
        load_scores(path)


def test_visits_are_a_subjects_though_a_few_change_class(tmp_path):
    rows = "".join(f"{i // 4},{int(i > 98 or i in (3, 7))},{i / 200}\n" for i in range(200))
    (path := tmp_path / "s.csv").write_text("id,label,score\n" + rows)
    assert load_scores(path).id_name == "id"


def test_a_last_row_is_a_summary_only_if_it_is_so_in_the_unused_columns_too(file):
    path = file("name,label,score,age", "names truth score years")
    text, last = path.read_text(), f"max,1,{SCORE.max()},"
    for age, n_rows in [(COLUMNS["years"].max(), N), (33, N + 1)]:
        path.write_text(f"{text}{last}{age}\n")
        assert len(load_scores(path, label="label", score=["score"]).scores["score"]) == n_rows


@pytest.mark.parametrize("name", ["prednisone", "prediabetes"])
def test_a_covariate_is_no_prediction(file, name):
    sample = load_scores(file(f"y_true,{name},score", "truth guess surer"))
    assert np.array_equal(sample.scores["score"], COLUMNS["surer"])


def test_a_confidence_among_three_classes_says_nothing_of_one_of_them(file):
    path = file("actual,prediction_label,prediction_score", "three three surer")
    with pytest.raises(InputError, match="confidence in the predicted class"):
        load_scores(path, positive=1, negative="rest")


def test_a_high_probability_beside_its_own_cut_stays_as_it_is(tmp_path):
    high = 0.5 + SCORE / 2
    rows = "".join(f"{y},{int(p > 0.8)},{p}\n" for y, p in zip(COLUMNS["truth"], high, strict=True))
    (path := tmp_path / "s.csv").write_text("y_true,y_pred,prob\n" + rows)
    assert np.array_equal(load_scores(path).scores["prob"], high)


def test_a_high_probability_that_nearly_follows_the_prediction_is_asked_about(tmp_path):
    calls = (SCORE > 0.5) ^ (SCORE.max() == SCORE)
    rows = zip(COLUMNS["truth"], calls.astype(int), 0.5 + SCORE / 2, strict=True)
    (path := tmp_path / "s.csv").write_text(
        "y_true,y_pred,prob\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)
    )
    with pytest.raises(InputError, match="confidence in the predicted class"):
        load_scores(path)


def test_a_confidence_that_is_lowest_for_the_few_predicted_cases(tmp_path):
    (path := tmp_path / "s.csv").write_text("y_true,y_pred,conf\n1,1,0.55\n1,0,0.7\n0,0,0.9\n0,0,0.8\n")
    assert load_scores(path).scores["conf"].tolist() == [0.55, 0.3, 0.1, 0.2]


def test_folds_and_repeats_are_not_subjects(tmp_path):
    def subject(header, first, second):
        rows = (f"{first(k, i)},{second(k, i)},{i % 2},{SCORE[i] + k}\n" for k in range(3) for i in range(N))
        (path := tmp_path / "s.csv").write_text(f"{header},label,score\n" + "".join(rows))
        return load_scores(path).id_name

    assert subject("id,.row", lambda k, i: f"Repeat{k}", lambda k, i: i) == ".row"
    assert subject("id,rowIndex", lambda k, i: k, lambda k, i: i) == "rowIndex"
    assert subject("id,row", lambda k, i: f"Fold{k:02}", lambda k, i: i + k) is None
    assert subject("subject,note", lambda k, i: f"CV{i:03}", lambda k, i: "a") == "subject"
    with pytest.raises(InputError, match="folds or repeats"):
        subject("id,note", lambda k, i: k, lambda k, i: "a")


def test_a_subject_can_be_found_in_the_file(file):
    path = file("subject,site,label,score", "names three truth score")
    (sample,) = read_samples([path], Reading(where=["site=1"]), ScoreColumns())
    assert sample.identify(np.array([1])) == {"Row": [6], "subject": ["s4"], "site": ["1"]}


def test_each_file_can_be_a_site(mlhet, tmp_path):
    rows = [f"{i % 8},{i % 2},{score}" for i, score in enumerate(SCORE)]
    names = ["site_1.1", "site_1.10", "site_2"]
    for k, name in enumerate(names):
        (tmp_path / f"{name}.csv").write_text("\n".join(["id,label,score", *rows[8 * k : 8 * k + 8]]))
    together = (f"{row},{names[i // 8]}" for i, row in enumerate(rows))
    (tmp_path / "all.csv").write_text("\n".join(["number,label,score,file", *together]))
    apart = mlhet("effect", *(f"{name}.csv" for name in names), "--by", "file", "--json").json["results"]
    expected = mlhet("effect", "all.csv", "--by", "file", "--json").json["results"]
    assert [(row["name"], row["auc"]) for row in apart] == [(row["name"], row["auc"]) for row in expected]
    assert [row["name"] for row in apart] == names


@pytest.mark.parametrize(
    ("low", "code", "is_missing"), [(0.1, -999, True), (-800, -999, False), (-7, -9, False)]
)
def test_a_code_far_below_the_scores_is_missing(tmp_path, low, code, is_missing):
    (path := tmp_path / "s.csv").write_text(f"label,score\n0,{low}\n1,{code}\n0,0.3\n1,0.8\n")
    sample = load_scores(path)
    np.testing.assert_array_equal(sample.scores["score"], [low, np.nan if is_missing else code, 0.3, 0.8])
    assert len(sample.account.understood) == is_missing


def test_a_long_sorted_file(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "_LARGE_FILE", 0)
    n = 150_000
    rows = [f"s{i},1,{'control' if i < n / 2 else 'patient'},{i / n}\n" for i in range(n)]
    (path := tmp_path / "s.csv").write_text("subject,batch,group,value\n" + "".join(rows))
    sample = load_scores(path)
    assert (sample.label_name, list(sample.scores), sample.id_name) == ("group", ["value"], None)
    assert sample.classes.is_positive.sum() == n / 2
    rows[100_000] = rows[3]
    path.write_text("subject,batch,group,value\n" + "".join(rows))
    assert load_scores(path).id_name == "subject"


@pytest.mark.parametrize(
    "text, message",
    [
        ("labels 1 -1\n1 0.8 0.2\n-1 0.3 0.7\n1 0.6 0.4\n", "LIBSVM.*true labels"),
        ("1\n-1\n1\n", "one column"),
        ("label,score\n1,0.5\n0,high\n1,0.2\n", 'row 3, column "score"'),
        ("1 0.5\n0 high\n1 0.2\n0 0.3\n", 'row 2, column "2"'),
    ],
)
def test_refusals(tmp_path, text, message):
    (path := tmp_path / "s.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        load_scores(path)


def test_a_small_file_does_not_pay_for_importing_pandas(file):
    code = "import sys, mlhet.cli as c; c.run(['effect', sys.argv[1]]); print('pandas' in sys.modules)"
    command = [sys.executable, "-c", code, file("id,dx,score", "pairs words score")]
    assert subprocess.check_output(command, text=True).endswith("\nFalse\n")


def test_other_tools_files(reference_data):
    labels, scores = np.loadtxt(reference_data / "scores/balanced.dat").T
    paths = sorted((reference_data / "formats").iterdir())
    assert len(paths) >= 10
    for path in paths:
        if "libsvm" in path.name:
            with pytest.raises(InputError, match="LIBSVM"):
                load_scores(path)
            continue
        sample, expected = load_scores(path), scores.copy()
        if "NA" in path.name:
            expected[6] = np.nan
        np.testing.assert_array_equal(*sample.scores.values(), expected)
        assert list(sample.classes.is_positive) == list(labels == 1)


def test_ids_that_differ_by_a_final_zero_are_different_subjects(mlhet, tmp_path):
    rows = "".join(f"1.{i},{i % 2},{('0.5', '0.50', '0.7', '0.1', '0.3')[i % 5]}\n" for i in range(1, 31))
    (tmp_path / "ids.csv").write_text("subject,label,score\n" + rows)
    guessed = mlhet("effect", "ids.csv", "--json").json
    assert guessed["results"] == mlhet("effect", "ids.csv", "--id", "none", "--json").json["results"]
    assert guessed["results"][0]["auc"]["value"] == 0.5 and "repeats" not in str(guessed["notes"])


@pytest.mark.parametrize(
    ("name", "values", "ids", "is_mixed"),
    [
        ("Split", ["train", "val"], "names", True),
        ("model", ["Prisma", "Skyra"], "names", False),
        ("split", ["1", "2"], "pairs", False),
        ("split", ["train", "train"], "names", False),
    ],
)
def test_training_rows_among_the_others_get_a_caution(file, monkeypatch, name, values, ids, is_mixed):
    monkeypatch.setitem(COLUMNS, "part", np.tile(values, N // 2))
    path = file(f"subject,{name},y_true,score", f"{ids} part truth score")
    cautions = load_scores(path, label="y_true", score=["score"]).account.cautions
    assert any(f'mixes the rows of every "{name}"' in caution for caution in cautions) == is_mixed
    assert "=train" not in "".join(cautions)
    assert not load_scores(path, by=name).account.cautions


@pytest.mark.parametrize("name", ["count", "Freq", "n"])
def test_a_frequency_table_is_not_taken_for_subjects(file, monkeypatch, name):
    monkeypatch.setitem(COLUMNS, "rating", np.arange(N) // 2)
    with pytest.raises(InputError, match=f'stand for "{name}" subjects'):
        load_scores(file(f"label,score,{name}", "truth rating years"), label="label", score=["score"])
    for subjects in "truth score years", "truth three years":
        assert len(load_scores(file(f"label,score,{name}", subjects)).row_numbers) == N


def test_a_stray_label_is_pointed_at(file):
    path = file("name,label,score", "names truth score")
    path.write_text(path.read_text() + "All,12,0.5\n")
    with pytest.raises(InputError, match=f"row {N + 2} is the only one with 12"):
        load_scores(path)
