import subprocess
import sys

import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.errors import in_python, worded
from mlhet.files.scores import guess_columns, load_scores
from mlhet.files.table import read_table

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
    "count": np.arange(N),
    "three": np.arange(N) % 3,
    "years": RANDOM.integers(20, 80, N),
    "names": np.array([f"s{i}" for i in range(N)]),
    "pairs": np.array([f"s{i // 2}" for i in range(N)]),
}


@pytest.fixture
def file(tmp_path):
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
        ("label,y", "truth score", "label", ["y"]),
        ("label,fold,model_a,model_b", "truth three score other", "label", ["model_a", "model_b"]),
    ],
)
def test_guesses(file, header, kinds, label, scores):
    path = file(header, kinds)
    sample = load_scores(path)
    assert (sample.label_name, list(sample.scores)) == guess_columns(read_table(path)) == (label, scores)
    assert (len(sample.labels), sample.subjects) == (N, None)


@pytest.mark.parametrize(
    "header, kinds, option",
    [
        ("", "count truth", "--score"),
        ("", "truth guess score", "--label"),
        ("X,label", "count truth", "--score"),
        ("y_true,y_pred", "truth guess", "--score"),
        ("y_true,y_pred,age", "truth guess years", "--score"),
        ("label,crp,il6", "truth score other", "--score"),
        ("label,prob_0,prob_1", "truth rest score", "--score"),
        ("target,prediction_label,prediction_score", "truth guess surer", "--score"),
        ("y_true,confidence", "truth surer", "--score"),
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
    assert guess_columns(read_table(path))[1] == []


def test_named_columns(file):
    path = file("a,b,c,site", "truth score other three")
    sample = load_scores(path, label=" A", scores=["C,b"], by="SITE")
    assert (sample.label_name, list(sample.scores), sample.by_name) == ("a", ["c", "b"], "site")
    assert np.array_equal(sample.scores["b"], SCORE) and np.array_equal(sample.groups, COLUMNS["three"])
    with pytest.raises(InputError, match="both the label and a score"):
        load_scores(path, label="a", scores=["a"])


def test_a_repeated_subject_is_used_and_said(file):
    path = file("id,Subject ID,label,score", "count pairs truth score")
    sample = load_scores(path)
    assert (sample.id_name, sample.subjects.tolist()) == ("Subject ID", COLUMNS["pairs"].tolist())
    assert "--id=none" in sample.notes[0]
    assert load_scores(path, id="none").subjects is None


def test_which_id_is_the_subject(file):
    assert load_scores(file("case_id,patient,label,score", "names pairs truth score")).id_name == "patient"
    assert load_scores(file("id,patient,label,score", "pairs names truth score")).id_name is None
    assert load_scores(file("record_id,label,score", "pairs truth score")).id_name == "record_id"


def test_a_confidence_is_not_the_score_of_a_named_label_either(file):
    path = file("target,Label,Score", "truth guess surer")
    with pytest.raises(InputError, match="confidence in the predicted class"):
        load_scores(path, label="target")
    assert list(load_scores(path, label="target", scores=["score"]).scores) == ["Score"]


@pytest.mark.parametrize(
    ("low", "code", "is_missing"), [(0.1, -999, True), (-200, -999, False), (-2, -9, False)]
)
def test_a_code_far_below_the_scores_is_missing(tmp_path, low, code, is_missing):
    (path := tmp_path / "s.csv").write_text(f"label,score\n0,{low}\n1,{code}\n0,0.3\n1,0.8\n")
    sample = load_scores(path)
    np.testing.assert_array_equal(sample.scores["score"], [low, np.nan if is_missing else code, 0.3, 0.8])
    assert len(sample.notes) == is_missing


def test_a_long_sorted_file(tmp_path):
    n = 150_000
    rows = [f"s{i},1,{'control' if i < n / 2 else 'patient'},{i / n}\n" for i in range(n)]
    (path := tmp_path / "s.csv").write_text("subject,batch,group,value\n" + "".join(rows))
    sample = load_scores(path)
    assert (sample.label_name, list(sample.scores), sample.id_name) == ("group", ["value"], None)
    assert (sample.labels == "patient").sum() == n / 2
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
    code = "import sys, mlhet.files.scores as s; s.load_scores(sys.argv[1]); print('pandas' in sys.modules)"
    command = [sys.executable, "-c", code, file("id,dx,score", "pairs words score")]
    assert subprocess.check_output(command, text=True) == "False\n"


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
        assert [label in (1, "patient") for label in sample.labels] == list(labels == 1)


def test_ids_that_differ_by_a_final_zero_are_different_subjects(mlhet, tmp_path):
    rows = "".join(f"1.{i},{i % 2},{('0.5', '0.50', '0.7', '0.1', '0.3')[i % 5]}\n" for i in range(1, 31))
    (tmp_path / "ids.csv").write_text("subject,label,score\n" + rows)
    guessed = mlhet("effect", "ids.csv", "--json").json
    assert guessed["results"] == mlhet("effect", "ids.csv", "--id", "none", "--json").json["results"]
    assert guessed["results"][0]["auc"]["value"] == 0.5 and "repeats" not in str(guessed["notes"])
