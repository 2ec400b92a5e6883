import numpy as np
import pytest

from mlhet import InputError
from mlhet.files.table import read_table

AGES = [str(age) for age in range(20, 60)]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_table(path)

    return read


@pytest.fixture
def column(read):
    return lambda cells: read("n,x\n" + "".join(f"{i}.5,{cell}\n" for i, cell in enumerate(cells)))


def test_names_match_regardless_of_case_and_spaces(read):
    table = read(" Age ,dose [mg],a,A\n1,2,3,4\n")
    assert [table.find(name) for name in ("AGE", " Dose [MG]", "a", "A")] == ["Age", "dose [mg]", "a", "A"]
    with pytest.raises(InputError, match=r'no column "agee" .by=.. Did you mean "Age"') as caught:
        table.find("agee", "--by")
    assert caught.value.option == "--by"


def test_a_repeated_name_is_never_chosen_in_silence(read):
    table = read("x,x,x (1),y\n1,2,3,4\n")
    assert len(set(table.names)) == 4
    with pytest.raises(InputError, match="2 columns named"):
        table.find("x")
    assert [table.numbers(name)[0] for name in table.names] == [1, 2, 3, 4]


def test_row_names_are_kept_and_row_numbers_are_not(read):
    assert read(",w\nleft,0.5\nright,0.2\n").names == ["row name", "w"]
    assert read(",w\n3,0.5\n4,0.2\n").names == read(",w\n0,0.5\n1,0.2\n0,0.1\n").names == ["w"]
    assert read(",w\n7,0.5\n3,0.2\n").column("row name").tolist() == ["7", "3"]


@pytest.mark.parametrize(
    "word", ["", "NA", "n/a", "NaN", ".", "?", "-", "None", "missing", "#DIV/0!", "#NV", "NULL"]
)
def test_missing_numbers(column, word):
    values = column([*AGES, word, "3"]).column("x")
    assert (values.isna().sum(), values.iloc[-1]) == (1, 3)


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "drug"],
        ["None", "10", "20"],
        ["placebo", "10", "20"],
        ["+", "-"],
        ["AA", "Aa", "aa"],
        ["1_2", "3_4"],
    ],
)
def test_names_that_are_neither_missing_nor_numbers(column, cells):
    assert column(cells * 5).column("x").tolist() == cells * 5


@pytest.mark.parametrize(
    "cells, row",
    [
        ([*AGES, "4O", "3"], 42),
        (["0", "1"] * 20 + ["yes", "1"], 42),
        (AGES + ["<LOD"] * 50, 42),
        ([f"{age} kg" for age in AGES], 2),
        ([f"(0.{age})" for age in AGES], 2),
        ([f"${age}" for age in AGES], 2),
        ([*AGES, "5%", "3"], 42),
    ],
)
def test_a_stray_word_among_numbers_is_an_error(column, cells, row):
    table = column(cells)
    with pytest.raises(InputError, match=rf't.csv, row {row}, column "x": ".*" is not a number'):
        table.frame(table.names)
    assert [row[1] for row in table.preview(99)] == table.text("x").tolist() == cells


def test_an_error_quotes_little(column):
    with pytest.raises(InputError) as caught:
        column(["1", "2", "secret " * 99, "private"]).numbers("x")
    assert str(caught.value).count("secret") < 7 and "private" not in str(caught.value)


def test_spellings_of_one_name_are_merged_and_said(column):
    table = column(["drug.", "Drug", " Drug ", "Zu\u0308rich", "Zürich", "NA"])
    assert table.text("x").tolist() == ["Drug"] * 3 + ["Zürich"] * 2 + [None]
    assert "other spellings" in table.notes[0]
    assert len(table.categories("x", fold_case=False).categories) == 3


def test_ids_keep_their_spelling(column):
    for cells in (["007", "07", "7"], ["12345678901234567890", "12345678901234567891"]):
        table = column(cells)
        assert (table.text("x").tolist(), table.has_repeats("x")) == (cells, False)
    assert not column(["a", "NA", "NA", "", ""]).has_repeats("x")


def test_a_wide_table(read):
    values = np.random.default_rng(0).integers(0, 999, (150, 5000)) / 8
    names = [f"f{i}" for i in range(5000)]
    rows = (",".join([f'"site {i % 2}"', *map(str, row)]) for i, row in enumerate(values.tolist()))
    table = read("\n".join([",".join(["site", *names]), *rows]) + "\n")
    frame = table.frame([table.find(name.upper()) for name in [*names, "site"]])
    assert np.array_equal(frame[names], values)
    assert frame.iloc[:, -1].tolist() == ["site 0", "site 1"] * 75


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("A, b,", ["a", "b"]),
        (["b", "a,b"], ["b", "a"]),
        ([" Dose, MG "], ["dose, mg"]),
        ("a*b", ["a*b"]),
        ("ROI[*,a", ["roi[1]", "roi[2]", "a"]),
        (None, []),
    ],
)
def test_lists_of_names(read, words, found):
    table = read('a,b,"dose, mg",a*b,axb,roi[1],roi[2]\n1,2,3,4,5,6,7\n')
    assert table.find_all(words, "--score") == found


def test_a_pattern_must_match(read):
    with pytest.raises(InputError, match=r"No column of .* matches x\* .score=."):
        read("a,b\n1,2\n").find_all("x*", "--score")


def test_row_numbers_with_gaps_name_the_rows(tmp_path):
    (tmp_path / "largest.csv").write_text(",weight\n2,0.5\n7,-0.25\n8,1.5\n")
    assert list(read_table(tmp_path / "largest.csv").text("row name")) == ["2", "7", "8"]
