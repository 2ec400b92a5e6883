from pathlib import Path

import pytest

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.tables import read_table
from tests.files.cells import rows_of

SAVED = Path(__file__).with_name("saved")


def test_each_kind_of_column():
    table = read_table(SAVED / "kinds.rds")
    assert {name: table[name].texts() for name in table.names if name != "wait"} == {
        "row name": ["x", "y", "z"],
        "id": ["5", "", "100000"],
        "down": ["3", "2", "1"],
        "site": ["é", "", "b"],
        "dose": ["10", "20", "10"],
        "ill": ["True", "", "False"],
        "day": ["2020-01-02", "", "1950-03-04"],
        "os_time": ["4", "5", "6"],
        "os_status": ["1", "0", "1"],
        "dx": ["case", "control", ""],
    }
    assert table["wait"].texts()[1].startswith("14") and list(table.unusable) == ["visits"]


def test_a_workspace_with_functions_and_models():
    assert read_table(SAVED / "one_frame.RData").names == ["label", "score"]
    table = read_table(SAVED / "vectors.RData")
    assert (table.names, rows_of(table)[2:3]) == (["label", "X_p", "X_q"], [["1", "3", "6"]])


def test_several_frames_are_never_guessed_between():
    with pytest.raises(InputError, match="train, test"):
        read_table(SAVED / "two_frames.rds")
    assert read_table(SAVED / "two_frames.rds", Reading(sheet="test")).n_rows == 2


def test_a_sequence_is_not_expanded_past_the_limit():
    with pytest.raises(InputError, match="50,000,000 rows"):
        read_table(SAVED / "sequence.rds")


def test_real_studies(reference_data):
    """The figures are R's: dim(), nlevels(name), sum(mort) and mean(BL.PD.avg)."""
    impact, opt = (read_table(reference_data / name) for name in ("sites/impact.rda", "trials/opt.rda"))
    assert (impact.n_rows, len(impact["name"].levels().names), impact["mort"].numbers().sum()) == (
        11_022,
        15,
        2874,
    )
    assert (opt.n_rows, len(opt.names)) == (823, 171)
    assert opt["BL.PD.avg"].numbers().mean() == pytest.approx(2.86518104)


@pytest.mark.parametrize("name", ["models.RData", "models_ascii.RData"])
def test_what_models_are_made_of_is_passed_over(name):
    assert rows_of(read_table(SAVED / name)) == [["0", "0.1"], ["1", "0.5"], ["1", "0.7"]]


def test_time_zones_numbered_rows_and_labelled_text():
    """As R prints them, and as the same labels are read from SPSS."""
    assert rows_of(read_table(SAVED / "zoned.rds")) == [
        ["101", "2020-01-01 00:30:00", "male"],
        ["102", "2020-07-01", "f"],
        ["103", "", ""],
    ]
