import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.data.encoding import encode
from mlhet.core.data.frames import as_table
from mlhet.core.data.ranges import Ranges

KINDS = {
    "age": lambda rng, n: rng.normal(58, 12, n).clip(18, 95).round(),
    "height": lambda rng, n: rng.normal(170, 9, n),
    "weight": lambda rng, n: rng.lognormal(4.35, 0.18, n),
    "crp": lambda rng, n: rng.lognormal(2.5, 0.6, n).round(1),
    "creatinine": lambda rng, n: rng.lognormal(4.4, 0.3, n),
    "pdl1": lambda rng, n: (100 * rng.beta(0.7, 1, n)).round(),
    "count": lambda rng, n: rng.negative_binomial(0.5, 0.3, n),
    "change": lambda rng, n: rng.standard_t(4, n),
    "male": lambda rng, n: rng.integers(2, size=n),
}


def draw(seed, n):
    rng = np.random.default_rng(seed)
    return {name: 1.0 * make(rng, n) for name, make in KINDS.items()}


def ranges_of(columns):
    return Ranges.of(encode(as_table(columns, "none"))).rounded()


def check(ranges, columns):
    table = as_table(columns, "none")
    ranges.refuse_other_units(encode(table), table.origin, "the trial")


@pytest.mark.parametrize("n", [1, 3, 12, 300])
def test_more_patients_of_the_same_kind_are_not_stopped(n):
    for seed in range(40):
        check(ranges_of(draw(seed, 200)), draw(1000 + seed, n))


def test_an_older_and_sicker_population_is_not_stopped():
    new = draw(1, 500)
    check(ranges_of(draw(0, 400)), new | {"age": new["age"] / 4 + 72, "crp": new["crp"] * 2.5})


@pytest.mark.parametrize(
    ("name", "factor", "n"),
    [
        ("crp", 0.1, 12),
        ("crp", 10, 12),
        ("pdl1", 0.01, 5),
        ("weight", 2.2, 100),
        ("height", 1 / 2.54, 5),
        ("change", 100, 12),
        ("height", 0.01, 1),
        ("age", 12, 1),
        ("creatinine", 1 / 88.4, 1),
    ],
)
def test_other_units_stop(name, factor, n):
    new = draw(1, n)
    with pytest.raises(InputError, match=f"{name} (is|are near).*other units.*extrapolate"):
        check(ranges_of(draw(0, 400)), new | {name: new[name] * factor})


@pytest.mark.parametrize(("name", "value"), [("height", 1.72), ("male", 2)])
def test_one_such_value_among_many_stops_and_is_pointed_at(name, value):
    new = draw(1, 50)
    new[name][7] = value
    with pytest.raises(InputError, match=f"Position 7: {name} is {value}"):
        check(ranges_of(draw(0, 400)), new)


def test_a_few_unusual_rows_are_expected_among_thousands_of_columns():
    rng = np.random.default_rng(0)
    old, new = rng.lognormal(size=(100, 2000)), rng.lognormal(size=(3, 2000))
    new[:, 0] = 30
    assert not ranges_of(old).shifted(new).any()
    assert ranges_of(old[:, :1]).shifted(new[:, :1]).all()


@pytest.mark.parametrize("unit", [1, 1e-7, -1e9])
def test_rounded_ranges_hold_every_value_and_repeat_none(unit):
    x = unit * np.random.default_rng(0).normal([0, 5, 1000], size=(101, 3))
    ranges = ranges_of(x)
    assert np.all((ranges.lowest < x) & (x < ranges.highest))
    assert np.all(ranges.highest - ranges.lowest < 1.5 * np.ptp(x, axis=0))
    assert ranges.typical == pytest.approx(np.median(x, axis=0), abs=0.01 * abs(unit))
    assert not np.isin(x, list(ranges.fields().values())).any()
