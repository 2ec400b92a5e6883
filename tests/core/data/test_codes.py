import numpy as np
import pytest

from mlhet import InputError, auc
from mlhet.core.data.frames import as_table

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
    assert not any(missing(DRAWS[kind](np.random.default_rng(seed), n)).any() for seed in range(40))


def test_a_99_in_a_long_tail_is_data():
    for seed in range(100):
        crp = DRAWS["crp"](np.random.default_rng(seed), 300)
        assert not missing([*crp[crp < 99], 99]).any()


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
