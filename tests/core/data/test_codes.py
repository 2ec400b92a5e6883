import numpy as np
import pytest

from mlhet import InputError, auc
from mlhet.core.data.design import Variable
from mlhet.core.data.encoding import encode_as
from mlhet.core.data.frames import as_column, as_table

DRAWS = {
    "z": lambda random, n: random.normal(size=n).round(3),
    "age": lambda random, n: random.integers(20, 46, n),
    "old age": lambda random, n: np.minimum(random.normal(80, 9, n).round(), 99),
    "likert": lambda random, n: random.integers(1, 6, n),
    "crp": lambda random, n: random.lognormal(1.5, 1.1, n).round(1),
    "count": lambda random, n: random.poisson(2, n),
    "change": lambda random, n: random.normal(0, 3, n).round(),
    "percentile": lambda random, n: random.integers(1, 100, n),
}


def missing(values, na=()):
    return np.isnan(as_table({"x": values}, na)["x"].numbers())


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        ("z", [-9]),
        ("z", [-999, 999]),
        ("age", [99]),
        ("age", [-9, -999, -9999]),
        ("age", [999.9]),
        ("likert", [99]),
        ("likert", [-88, -99]),
        ("crp", [9999, 8888]),
        ("crp", [-9]),
    ],
)
@pytest.mark.parametrize("as_written", [float, str])
def test_every_code_that_stands_far_apart_is_missing(kind, codes, as_written):
    for seed in range(20):
        values = [*DRAWS[kind](np.random.default_rng(seed), 200), *codes * 3]
        assert missing(list(map(as_written, values))).tolist() == [False] * 200 + [True] * 3 * len(codes)


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("n", [30, 300, 3000])
def test_real_values_are_left_alone(kind, n):
    for seed in range(40):
        values = DRAWS[kind](np.random.default_rng(seed), n)
        if np.count_nonzero(values == 99) >= 3 and values[values != 99].max() < 90:
            with pytest.raises(InputError, match="na="):  # real by chance, but just like a code
                missing(values)
        else:
            assert not missing(values).any()


def test_a_99_in_a_long_tail_is_data():
    for seed in range(100):
        crp = DRAWS["crp"](np.random.default_rng(seed), 300)
        assert not missing([*crp[crp < 99], 99]).any()


@pytest.mark.parametrize("code", [-1, -1000, -999.25, -32768, 65535])
def test_one_unusual_code_among_probabilities_is_asked_about(code):
    with pytest.raises(InputError, match=f'na="x={code}"'):
        missing([*np.random.default_rng(0).random(100), code])


def test_a_lone_minus_one_among_small_changes_is_data():
    assert not missing([-1, *np.random.default_rng(0).poisson(3, 100)]).any()


@pytest.mark.parametrize(
    ("values", "code"), [([*range(18, 81)] * 3, 99), ([0, 1] * 50, 9), ([*range(18, 81)] * 3, -1)]
)
def test_a_doubtful_code_is_asked_about(values, code):
    values = [*values, *[code] * 8]
    with pytest.raises(InputError, match=f'na="x={code}"') as caught:
        missing(values)
    assert caught.value.option == "--na"
    for na, count in [(code, 8), (f"x={code}", 8), ({"x": [code]}, 8), ("none", 0), ("X=none", 0)]:
        assert missing(values, na).sum() == count


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([*range(10, 31)] * 10, 999),  # a scale with a ceiling, and many rows at it
        (np.random.default_rng(0).normal(170, 9, 24).round(1), 999),
        ([1, 2, 3, 4, 5] * 9, 99),
        (np.random.default_rng(0).normal(size=200), 99),
        (np.linspace(0.02, 0.97, 60), 99),
        (np.linspace(1.2e6, 1.7e6, 40), 9999),
        ([0.5, 0.7, -np.inf, np.inf], -999),
        (np.linspace(20, 40, 50, dtype=np.float32), np.float32(999.9)),
    ],
)
def test_a_single_code_is_found_on_either_side_of_any_column(values, code):
    assert np.flatnonzero(missing(np.append(values, code))).tolist() == [len(values)]


@pytest.mark.parametrize("values", [[1, 3, 9] * 30, [4, 5, 9, 9, 9] * 20, [0, 33, 66, 99] * 20])
def test_the_highest_dose_is_no_code(values):
    assert not missing(values).any()


def test_a_new_patients_99_is_never_dropped_unasked():
    table = as_table({"crp": [99]})
    with pytest.raises(InputError, match='na="crp=99"'):
        encode_as([Variable("crp", span=(0.2, 9.5))], table)
    assert np.isnan(encode_as([Variable("crp", span=(0.2, 9.5), codes=(99,))], table).values).all()


def test_certainty_in_per_cent_is_not_dropped_unasked():
    with pytest.raises(InputError, match="na="):
        missing([*range(1, 9)] * 4 + [99] * 20)
    assert as_table({"label": [1, 2, 99] * 9})["label"].levels().names == ("1", "2")
    assert as_table({"site": [10, 20, 99] * 9})["site"].levels().names == ("10", "20", "99")


@pytest.mark.parametrize(
    "values",
    [
        [0, 1] * 50 + [9],
        [*range(-1, 41), -9],
        [*range(150, 195), 99, 99],
        [*range(1, 11)] * 20 + [99],  # one long stay in hospital
        [*np.random.default_rng(0).normal(27, 4, 200).round(1), 99, 99],
        [1.2, 3.4, 2.2, 5.0, 99],
        [-1, *[0, 1] * 20, *range(2, 6), -9],
    ],
)
def test_a_rare_value_that_may_be_a_code_is_asked_about(values):
    with pytest.raises(InputError, match=f'na="x={values[-1]}"'):
        missing(values)


@pytest.mark.parametrize("names", [("++", "+++", "-"), ("-", "1+", "2+"), ("Cde", "cDE", "cde")])
def test_grades_and_haplotypes_stay_as_they_are(names):
    assert set(as_table({"x": names * 3})["x"].levels().names) == set(names)


def test_words_can_be_declared_missing_or_real():
    assert missing(["1", "<LOD", "3"], "<LOD").tolist() == [False, True, False]
    regions = {"region": ["EU", "NA", "", "unknown"]}
    assert as_table(regions, "unknown")["region"].levels().names == ("EU",)
    assert as_table(regions, "none")["region"].levels().names == ("EU", "NA", "unknown")


def test_a_subject_may_be_number_999():
    assert (as_table({"id": [1, 2, 3, 999, -999]})["id"].ids() >= 0).tolist() == [True] * 4 + [False]


def test_python_and_the_command_agree_and_say_so(mlhet, tmp_path):
    labels, scores = [0, 1, 0, 1, -9, 1, 0], [50, 60, 55, 52, 70, -999, -9999]
    rows = "".join(f"{y},{x}\n" for y, x in zip(labels, scores, strict=True))
    (tmp_path / "s.csv").write_text("label,score\n" + rows)
    found = mlhet("effect", "s.csv", "--json").json
    assert found["results"][0]["auc"]["value"] == auc(labels, scores).value == 0.75
    assert "-9 in label taken as missing; -999, -9999 in score taken as missing" in found["understood"]
    assert mlhet("effect", "s.csv", "--na", "score=none", "--json").json["results"][0]["n_dropped"] == 1
    assert auc(labels, scores, na="score=none").n_dropped == 1


@pytest.mark.parametrize(
    ("code", "count", "slips"),
    [
        (999, 15, [1230]),
        (999, 15, [930]),
        (999, 15, [640, 4100]),
        (999, 1, [1230]),
        (-9, 6, [-45]),
        (99, 9, [340]),
    ],
)
def test_a_slip_does_not_hide_a_code(code, count, slips):
    values = [*DRAWS["age"](np.random.default_rng(0), 200), *slips, *[code] * count]
    with pytest.raises(InputError, match=f'na="x={code}"'):
        missing(values)
    assert missing(values, code).sum() == count


def test_a_site_may_be_number_999():
    site = as_table({"site": [1, 2, 999, -999] * 9})["site"]
    assert site.groups().names == ("1", "2", "999")
    assert site.account.understood == ("-999 in site taken as missing",)


@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        ({-2: "Refused", -1: "Keine Angabe"}, "-2,-1"),
        ({21: "Don't know"}, "21"),
        ({88: "Weiß nicht"}, "88"),
        ({0: "no pain", 20: "worst pain"}, None),
        ({21: "21 or more"}, None),
    ],
)
def test_a_label_may_say_that_a_number_is_no_answer(labels, codes):
    column = as_column(np.array([*range(21), *labels], dtype=float), "x", labels)
    if codes is None:
        assert not np.isnan(column.numbers()).any()
    else:
        with pytest.raises(InputError, match=f'na="x={codes}"'):
            column.numbers()
