import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlhet import InputError
from mlhet.core.data.design import Variable, categories, encode, encode_as

NAN = np.nan


def test_a_category_is_a_block_of_indicators_against_its_commonest_level():
    design = encode(pd.DataFrame({"age": [30, None, 50, 60, 70], "site": ["b", "a", "a", None, "c"]}))
    assert design.column_names == ("age", "site=b", "site=c")
    assert_array_equal(design.values, [[30, 1, 0], [NAN, 0, 0], [50, 0, 0], [60, NAN, NAN], [70, 0, 1]])
    assert_array_equal(np.argwhere(design.missing()), [[1, 0], [3, 1]])
    assert design.select([1]).column_names == ("site=b", "site=c")


def test_spellings_of_a_category_merge_but_genotypes_do_not():
    assert categories(["Male", " male.", "F", "ｆ", ""])[0].tolist() == [0, 0, 1, 1, -1]
    assert categories(["AA", "Aa", "aa", "A/a", "A/A"])[0].tolist() == [0, 1, 2, 3, 4]


def test_numbers_can_be_codes_and_parts_keep_their_names():
    design = encode(
        [[0.5, 1], [0.1, 2], [0.2, 2], [0.3, 7]], categorical=["X2"], columns=[1], rows=np.arange(3)
    )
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
        (pd.DataFrame({"age": ["old"], "site": ["a"]}), "age must hold numbers"),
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
