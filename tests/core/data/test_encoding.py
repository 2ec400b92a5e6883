import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlhet import InputError
from mlhet.core.data import encoding
from mlhet.core.data.design import Variable
from mlhet.core.data.frames import as_table

NAN = np.nan


def encode(data, *names, **options):
    return encoding.encode(as_table(data), *names, **options)


def encode_as(variables, data):
    return encoding.encode_as(variables, as_table(data))


def test_a_category_is_a_block_of_indicators_against_its_commonest_level():
    design = encode(pd.DataFrame({"age": [30, None, 50, 60, 70], "site": ["b", "a", "a", None, "c"]}))
    assert design.column_names == ("age", "site=b", "site=c")
    assert_array_equal(design.values, [[30, 1, 0], [NAN, 0, 0], [50, 0, 0], [60, NAN, NAN], [70, 0, 1]])
    assert_array_equal(np.argwhere(design.missing()), [[1, 0], [3, 1]])
    assert design.select([1]).column_names == ("site=b", "site=c")


def test_a_new_row_does_not_depend_on_the_others():
    variables = encode({"er": ["+", "+", "-"], "z": [-3.0, 0.5, 3.0], "loss": [-20, 0, 20]}).variables
    for others in ([], [["+", -8.0, 1]]):
        assert_array_equal(encode_as(variables, [["-", -999, -9], *others]).values[0], [1, NAN, -9])


def test_numbers_can_be_codes_and_parts_keep_their_names():
    design = encode([[0.5, 1], [0.1, 2], [0.2, 2], [0.3, 7]], ["X2"], categorical=["X2"], rows=np.arange(3))
    assert design.variables == (Variable("X2", ("2", "1")),)
    assert_array_equal(design.values, [[1], [0], [0]])


def test_new_rows_are_encoded_by_name_and_with_the_old_levels():
    variables = encode(pd.DataFrame({"age": [1, 2, 3], "site": ["a", "b", "c"]})).variables
    new = pd.DataFrame({"other": ["x"], "site": ["C"], "age": [9]})
    assert_array_equal(encode_as(variables, new).values, [[9, 0, 1]])
    assert_array_equal(encode_as(variables, [[9, "b"]]).values, [[9, 1, 0]])


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (pd.DataFrame({"age": [1], "site": ["z"]}), "site has categories that were not"),
        (pd.DataFrame({"age": ["old"], "site": ["a"]}), '"old" is not a number'),
        (pd.DataFrame({"age": [np.inf], "site": ["a"]}), "infinite values: age"),
        (pd.DataFrame({"age": [1]}), "absent: site"),
        ([[1, "a", 2]], "Expected 2 columns"),
    ],
)
def test_new_rows_that_do_not_fit_are_refused(new, message):
    with pytest.raises(InputError, match=message):
        encode_as((Variable("age"), Variable("site", ("a", "b"))), new)


def test_identifiers_and_repeated_names_are_refused():
    with pytest.raises(InputError, match="id has 101 categories"):
        encode(pd.DataFrame({"id": [f"p{i}" for i in range(101)]}))
    with pytest.raises(InputError, match="share a name: a"):
        encode(pd.DataFrame([[1, 2]], columns=["a", "a"]))
