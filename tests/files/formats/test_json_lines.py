import pytest

from mlhet import InputError
from mlhet.files.tables import read_table
from tests.files.cells import rows_of


def test_keys_may_come_late_nest_and_change_type(tmp_path):
    (path := tmp_path / "t").write_text(
        '\ufeff{"y": 1, "p": {"a": 0.5}, "v": [1]}\r\n\n{"p": {"a": "NA"}, "site": "é", "y": NaN}\n{"y": 0}',
        "utf-8",
    )
    table = read_table(path)
    assert (table.names, rows_of(table)) == (
        ["y", "p.a", "site"],
        [["1", "0.5", ""], ["", "NA", "é"], ["0", "", ""]],
    )
    assert table.origin.place(1).endswith("row 3") and list(table.unusable) == ["v"]


def test_only_a_last_line_may_be_cut(tmp_path):
    (path := tmp_path / "t").write_text('{"y": 1}\n{"y": 0}\n{"y": ')
    table = read_table(path)
    assert table.n_rows == 2 and "row 3" in table.history.notes[0]
    path.write_text('{"y": 1}\n{"y": \n{"y": 0}\n')
    with pytest.raises(InputError, match="row 2"):
        read_table(path)


@pytest.mark.parametrize(
    "content",
    [
        b'{"y": 1}\r{"y": 0}\r',
        b'# from run 7\n{"y": 1},\n{"y": 0},\n',
        b'```json\n{"y": 1}\n{"y": 0}\n```\n',
        '{"y": 1}\r\n{"y": 0}\r\n'.encode("utf-16"),
    ],
)
def test_as_people_save_it(tmp_path, content):
    (path := tmp_path / "t").write_bytes(content)
    assert read_table(path)["y"].texts() == ["1", "0"]


def test_a_line_past_the_limit_does_not_pass_for_the_end_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr("mlhet.files.formats.text._LONGEST_PIECE", 20)
    monkeypatch.setattr("mlhet.files.formats.limits.MAX_LINE_BYTES", 50)
    (path := tmp_path / "t.jsonl").write_text('{"a": 1}\n{"a": "' + "x" * 200 + '"}\n{"a": 3}\n')
    with pytest.raises(InputError, match="bytes in a line"):
        read_table(path)
