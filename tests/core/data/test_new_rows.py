from itertools import product

import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.data.design import Variable
from mlhet.core.data.encoding import encode, encode_as
from mlhet.core.data.frames import as_table
from mlhet.core.data.reading import Reading
from mlhet.files.tables import read_table

NUMBERS = [
    "0",
    "5",
    "99",
    "999",
    "-9",
    "-999",
    "55%",
    "0.5",
    "0,5",
    "1.234",
    "1,234",
    "1.234,5",
    "NA",
    "TRUE",
]
NAMES = ["A", "a", "b", "B", "+", "-", "1", "1.0", "99", "999", "-9", "NA", "north."]


@pytest.mark.parametrize(
    ("variable", "cells", "decimal"),
    [
        (Variable("x"), NUMBERS, None),
        (Variable("x", span=(0, 2000)), NUMBERS, None),
        (Variable("x", span=(0, 2000)), NUMBERS, ","),
        (Variable("x", span=(0, 1), percent=True), NUMBERS, None),
        (Variable("x", ("A", "a")), NAMES, None),
        (Variable("x", ("+", "1", "99")), NAMES, None),
    ],
)
def test_a_cell_never_has_two_meanings(tmp_path, variable, cells, decimal):
    path, meanings = tmp_path / "new.csv", {cell: set() for cell in cells}
    for cell, other in product(cells, cells):
        path.write_text(f"id;x\np;{cell}\n" + "".join(f"q{i};{other}\n" for i in range(6)))
        try:
            table = read_table(path, Reading(decimal=decimal, header=True), keep_blank=True)
            meanings[cell].add(str(encode_as([variable], table).values[0]))
        except InputError:
            continue
    assert {cell: found for cell, found in meanings.items() if len(found) > 1} == {}
    assert sum(map(len, meanings.values())) >= 3


def test_a_percentage_must_be_written_as_in_the_training_data():
    plain, with_sign = (encode(as_table({"x": cells})).variables for cells in ([0, 90], ["0%", "90%"]))
    assert encode_as(with_sign, as_table({"x": ["55%", "0"]})).values.ravel().tolist() == [0.55, 0]
    with pytest.raises(InputError, match=r"has a % sign.*0 to 90"):
        encode_as(plain, as_table({"x": ["55%"]}))
    with pytest.raises(InputError, match="lacks the % sign"):
        encode_as(with_sign, as_table({"x": [1]}))


def test_a_rule_that_has_seen_no_values_takes_99_for_one():
    values = [0, 1, 5, 0, 10, 99, -999]
    found = encode_as([Variable("x")], as_table({"x": values})).values.ravel()
    np.testing.assert_array_equal(found, [*values[:-1], np.nan])
    with pytest.raises(InputError, match='na="x=999"'):
        encode_as([Variable("x")], as_table({"x": [999]}))
