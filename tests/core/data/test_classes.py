import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError
from mlhet.core.data.classes import split_classes
from mlhet.core.data.frames import as_column

CONTAINERS = [list, lambda values: np.array(values, dtype=object), pd.Series, pd.Categorical]


def split_labels(labels, *named):
    return split_classes(as_column(labels, "labels"), *named)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        (1, 0),
        (1.0, -1.0),
        ("+1", "-1"),
        (True, False),
        ("TRUE", "FALSE"),
        ("Yes", "No"),
        ("patient", "healthy"),
        ("Cases", "Controls"),
        ("schizophrenia", "HC"),
        ("disease", "no disease"),
        ("1:YES", "0:NO"),
        ("1:DECEASED", "0:LIVING"),
        ("0_case", "1_control"),
    ],
)
def test_plain_labels_need_no_option(container, positive, negative):
    classes = split_labels(container([negative, positive, None, positive]))
    assert classes.is_positive.tolist() == [False, True, False, True]
    assert classes.is_negative.tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    "labels", [[1, 2], ["Good", "Poor"], ["M", "F"], ["control", "healthy"], [0, 2], [0, -1]]
)
def test_other_labels_ask_for_the_option(labels):
    with pytest.raises(InputError, match="positive=") as caught:
        split_labels(labels)
    assert caught.value.option == "--positive"


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([2.0, 1.0], "2"),
        (["Poor", "Good"], " poor"),
        ([0, 1], 0),
        ([True, False], "1"),
        ([-1, 1], "-1.0"),
        (["2:LEFT", "1:RIGHT"], "left"),
        (["2:LEFT", "1:RIGHT"], 2),
    ],
)
def test_positive_is_matched_as_typed(labels, positive):
    assert split_labels(np.array(labels), positive).is_positive.tolist() == [True, False]


def test_spellings_are_one_class_and_blanks_are_missing():
    classes = split_labels(["Case", "case ", "CONTROL", " ", float("nan"), pd.NA])
    assert classes.is_positive.tolist() == [True, True, False, False, False, False]
    assert classes.is_labelled.sum() == 3


def test_masked_and_nullable_labels_are_missing():
    masked = np.ma.array([0, 1, 7], mask=[False, False, True])
    for labels in (masked, pd.Series([0, 1, None], dtype="Int64"), pd.array([False, True, None])):
        assert split_labels(labels).is_labelled.tolist() == [True, True, False]


def test_rare_values_in_a_long_column_are_seen():
    labels = np.zeros(100_000)
    labels[7] = 1
    assert split_labels(labels).is_positive.sum() == 1
    labels[::3], labels[8] = 1, 9
    with pytest.raises(InputError, match=r"3 different labels .*0, 1, 9"):
        split_labels(labels)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, 1], "only one class"),
        ([], "no values"),
        ([None, np.nan], "no values"),
        (np.arange(5000.0), "over 1,000 different values"),
        (np.zeros((3, 2)), "one column"),
    ],
)
def test_unusable_labels(labels, message):
    with pytest.raises(InputError, match=message):
        split_labels(labels)


def test_unknown_positive_lists_the_labels():
    with pytest.raises(InputError, match="are a, b"):
        split_labels(["a", "b"], "c")


def test_unused_categories_are_no_class():
    assert split_labels(pd.Categorical(["yes", "no"], categories=["maybe", "no", "yes"])).positive == "yes"


def test_genotypes_stay_apart():
    assert split_labels(["AA", "aa"], "aa").is_positive.tolist() == [False, True]


@pytest.mark.parametrize(
    ("negative", "is_negative"), [("b", [0, 1, 0, 0]), ("B,c", [0, 1, 1, 0]), ("rest", [0, 1, 1, 1])]
)
def test_the_other_class_of_a_label_with_many_values(negative, is_negative):
    classes = split_classes(column := as_column(["a", "b", "c", "d"], "labels"), "a", negative)
    assert (classes.is_positive.tolist(), classes.is_negative.tolist()) == ([1, 0, 0, 0], is_negative)
    assert ("left out" in str(column.account.understood)) == (negative != "rest")


def test_a_third_value_is_never_taken_for_a_control():
    with pytest.raises(InputError, match="3 different labels") as caught:
        split_labels(["a", "b", "c"], "a")
    assert caught.value.option == "--negative"
    with pytest.raises(InputError, match="both name a"):
        split_labels(["a", "b", "c"], "a", "a,b")


def test_a_missing_code_is_no_class_unless_it_is_named():
    assert split_labels([1, 2, -9, 2], 2).is_negative.tolist() == [True, False, False, False]
    with pytest.raises(InputError, match=r"only one class.*-9"):
        split_labels([2, -9, 2], 2)
    assert split_labels([2, -9, 2], 2, -9).is_negative.tolist() == [False, True, False]


@pytest.mark.parametrize("positive", [None, "relapsed", 1])
def test_a_labelled_number_goes_by_its_label_or_its_number(positive):
    classes = split_classes(as_column([0, 1], "y", labels={0: "free", 1: "relapsed"}), positive)
    assert (classes.positive, classes.is_positive.tolist()) == ("relapsed", [False, True])


def test_effect_sizes_import_nothing_heavy():
    code = (
        "import sys, mlhet; mlhet.effect_sizes(['case', 'control'] * 20, [i % 7 for i in range(40)]);"
        "print([name for name in ('pandas', 'scipy.stats', 'numba') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
