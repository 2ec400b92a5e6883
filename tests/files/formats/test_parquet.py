import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from mlhet import InputError
from mlhet.files.tables import read_table
from tests.files.cells import rows_of


def test_parquet(tmp_path):
    columns = {
        "id": [2**62, 2**62 + 1, 5],
        "arm": pd.Categorical(["None", None, "drug"]),
        "ill": pd.array([True, None, False]),
        "x": [0.205, np.nan, 1],
    }
    pd.DataFrame(columns, index=[7, 3, 9]).to_parquet(path := tmp_path / "t.parquet")
    table = read_table(path)
    assert table.names == list(columns)
    assert rows_of(table)[:2] == [[str(2**62), "None", "True", "0.205"], [str(2**62 + 1), "", "", ""]]


@pytest.mark.parametrize("index", [pd.RangeIndex(10, 16, 2), pd.Index([10, 12, 14])])
def test_a_named_index_is_a_column(tmp_path, index):
    pd.DataFrame({"x": [1, 2, 3]}, index=index.rename("patient")).to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path)["patient"].texts() == ["10", "12", "14"]


def test_a_duration_is_the_same_in_any_stored_unit(tmp_path):
    seconds = pa.array([86_400, 172_800], pa.duration("s"))
    write_table(
        pa.table({"s": seconds, "ns": seconds.cast(pa.duration("ns"))}), path := tmp_path / "t.parquet"
    )
    table = read_table(path)
    for name in table.names:
        assert [text.split()[0] for text in table[name].texts()] == ["1", "2"]
        assert "day" in str((table[name].texts(), table.account([name])))


def test_an_unusable_column_is_an_error_only_when_asked_for(tmp_path):
    odd = {"list": [[1], [2]], "struct": [{"a": 1}] * 2, "far": pa.array([2**60] * 2, pa.timestamp("ms"))}
    write_table(pa.table({"x": [1, 2], "bytes": [b"\xc8", b"\xc9"], **odd}), path := tmp_path / "t.parquet")
    table = read_table(path)
    assert table.names == ["x", "bytes"]
    for name in odd:
        with pytest.raises(InputError, match=f'"{name}" does not hold'):
            table[name]


def test_a_partitioned_folder(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2, 3], "site": ["007", "a/b c", None]})
    frame.to_parquet(folder := tmp_path / "table", partition_cols=["site"], index=False)
    (folder / "_SUCCESS").touch()
    assert sorted(rows_of(read_table(folder))) == [["1", "007"], ["2", "a/b c"], ["3", ""]]


def test_folders_that_are_not_one_table(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    write_table(pa.table({"x": [1], "y": [2]}), tmp_path / "a.parquet")
    for other, cause in [({"x": [1]}, "only one has y"), ({"x": ["a"], "y": [2]}, "another type")]:
        write_table(pa.table(other), tmp_path / "b.parquet")
        with pytest.raises(InputError, match=cause):
            read_table(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta"):
        read_table(tmp_path)


def test_a_folder_holds_the_rows_that_arrow_finds(tmp_path):
    names = [
        "a.parquet",
        "batch/b.parquet",
        "batch/deeper/000000_0",
        "_temporary/c.parquet",
        ".old/d.parquet",
    ]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_table(pa.table({"x": [number]}), tmp_path / name)
    assert read_table(tmp_path)["x"].numbers().tolist() == sorted(pd.read_parquet(tmp_path)["x"]) == [0, 1, 2]
    (tmp_path / "latest").symlink_to(tmp_path / "batch")
    assert read_table(tmp_path).n_rows == 3
