import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from mlhet import InputError, auc, effect_sizes
from mlhet.core.data.frames import as_column, as_table, column_for
from tests.files.cells import rows_of

DATA = {"x": [1.5, None, 3.0], "site": ["a", "b", None]}


def polars_frame(data):
    return pytest.importorskip("polars").DataFrame(data)


@pytest.mark.parametrize(
    "container",
    [
        dict,
        pd.DataFrame,
        lambda data: pd.DataFrame(data).convert_dtypes(),
        lambda data: pd.DataFrame(data).astype({"site": "category"}),
        lambda data: pd.DataFrame(data).to_records(index=False),
        lambda data: pd.DataFrame(data).to_dict("records"),
        pa.table,
        polars_frame,
    ],
)
def test_every_kind_of_frame_is_the_same_table(container):
    table = as_table(container(DATA))
    assert rows_of(table) == [["1.5", "a"], ["", "b"], ["3", ""]]
    assert [table[name].is_numeric for name in table.names] == [True, False]


@pytest.mark.parametrize("kind", [float, np.float32, int, bool, str, object])
def test_masks_are_honoured(kind):
    masked = np.ma.array(np.array([[1, 0], [0, 1]]).astype(kind), mask=[[0, 1], [0, 0]])
    table = as_table(masked)
    assert [table[name].is_missing().tolist() for name in ("X1", "X2")] == [[False, False], [True, False]]


def test_series_are_aligned_where_their_indexes_hold_the_same_labels():
    frame = pd.DataFrame({"y": [0, 0, 1, 1], "s": [0.1, 0.2, 0.3, 0.4]}, index=list("abcd"))
    result = effect_sizes(frame["y"], frame["s"][::-1])
    assert result.auc.value == 1 and "by its index" in result.understood[0]
    assert auc(frame["y"][::-1], frame[["s"]]).value == 1
    assert auc(frame["y"], frame["s"][::-1].reset_index(drop=True)).value == 0
    assert column_for(as_table(frame), frame["y"][::-1], "--arm").texts() == ["0", "0", "1", "1"]
    with pytest.raises(InputError, match="cannot be matched"):
        auc(frame["y"].set_axis(list("aabb")), frame["s"].set_axis(list("bbaa")))


@pytest.mark.parametrize(
    ("threshold", "stored"), [(0.7, "f4"), (0.205, "f4"), (0.73421955, "f4"), (0.7, ">f4"), (0.1, "f2")]
)
def test_a_short_float_that_prints_as_the_threshold_is_at_it(threshold, stored):
    labels, scores = [1, 1, 0, 0, 0], [0.9, threshold, threshold, 0.01, 0.02]
    single, double = (
        effect_sizes(labels, np.array(scores, kind), threshold=threshold) for kind in (stored, "f8")
    )
    assert (single.sensitivity, single.specificity) == (double.sensitivity, double.specificity)


@pytest.mark.parametrize("container", [pd.Series, pa.array, list, lambda days: days.as_unit("ns").to_numpy()])
def test_durations_are_days_and_say_so(container):
    column = as_column(container(pd.to_timedelta([0.5, 30, None], "D")), "wait")
    assert (column.texts(), column.account.understood) == (["0.5", "30", ""], ("wait in days",))


def test_a_column_that_cannot_be_used_is_an_error_only_when_it_is():
    table = as_table(pd.DataFrame({"x": [1, 2], "lists": [[1], [2]]}))
    assert table["x"].texts() == ["1", "2"]
    with pytest.raises(InputError, match="one real number or word"):
        table.find("lists")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: auc([0, 1, 1], [0.1, 0.2]), "3 rows in 'labels' but 2 in 'score'"),
        (lambda: auc([0, 1], [0.1, 0.2], id=["a"]), "but 1 in 'id'"),
        (lambda: auc([0, 1], ["high", "low"]), '"high" is not a number'),
        (lambda: auc([0, 1], [1j, 2j]), "real number"),
        (lambda: auc([0, 1], 0.5), "rows and columns"),
        (lambda: as_table([[1, 2], [3]]), "differ in length"),
    ],
)
def test_what_is_no_table_gets_a_message(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_list_beside_fractions_is_no_decimal_comma():
    lesions = ["2,4", "3", "1,2"]
    assert as_table({"x": lesions, "n": [1, 2, 3]})["x"].numbers().tolist() == [2.4, 3, 1.2]
    with pytest.raises(InputError, match='"2,4" is not a number'):
        as_table({"x": lesions, "psa": [0.5, 2, 3]})["x"].numbers()


def test_a_time_is_that_of_its_own_zone():
    times = pd.Series(pd.to_datetime(["2020-01-01 00:00", "2020-01-01 00:30", None]))
    for values in (times, times.dt.tz_localize("Asia/Tokyo")):
        assert as_column(values, "t").texts() == ["2020-01-01", "2020-01-01 00:30:00", ""]


def test_a_table_can_be_pickled_after_a_search_of_its_names():
    table = as_table({"SubjectID": [1.0, 2.0], "age": [30.0, 40.0]})
    assert table.named("subject_id") == pickle.loads(pickle.dumps(table)).named("subject_id") == ["SubjectID"]
