import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.data.encoding import encode
from mlhet.core.data.summary import summarise
from mlhet.files.tables import read_table
from tests.files.cells import rows_of

AGES = [str(age) for age in range(20, 60)]


def names(column):
    levels = column.levels()
    return [levels.names[code] if code >= 0 else None for code in levels.codes]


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
    with pytest.raises(InputError, match="3 columns named"):
        table.find("x")
    assert [table[name].numbers()[0] for name in table.names] == [1, 2, 3, 4]


def test_row_names_are_kept_and_row_numbers_are_not(read):
    assert read(",w\nleft,0.5\nright,0.2\n").names == ["row name", "w"]
    assert read(",w\n3,0.5\n4,0.2\n").names == read(",w\n0,0.5\n1,0.2\n0,0.1\n").names == ["w"]
    assert read(",w\n7,0.5\n3,0.2\n")["row name"].texts() == ["7", "3"]


@pytest.mark.parametrize(
    "word",
    ["", "NA", "n/a", "NaN", ".", "?", "-", "None", "missing", "#DIV/0!", "#NV", "NULL", "[Not Available]"],
)
def test_missing_numbers(column, word):
    values = column([*AGES, word, "3"])["x"].numbers()
    assert (np.isnan(values).sum(), values[-1]) == (1, 3)


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "drug"],
        ["None", "10", "20"],
        ["placebo", "10", "20"],
        ["+", "-"],
        ["AA", "Aa", "aa"],
        ["1_2", "3_4"],
        ["A/A", "A/a", "a/a"],
        ["ccDEE", "ccDEe", "ccdee", "Ccdee", "CCDEE"],
        ["AaBb", "aabb", "AABB"],
        ["A", "a"],
        ["drug", "drug."],
        ["CD4hi", "cD4HI"],
    ],
)
def test_names_that_are_neither_missing_nor_numbers(column, cells):
    found = column(cells * 5)["x"]
    assert not found.is_numeric and names(found) == cells * 5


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
        encode(table)
    assert [row[1] for row in rows_of(table)] == names(table["x"]) == cells


def test_an_error_quotes_little(column):
    with pytest.raises(InputError) as caught:
        column(["1", "2", "secret " * 99, "private"])["x"].numbers()
    assert str(caught.value).count("secret") < 7 and "private" not in str(caught.value)


def test_spellings_of_one_name_are_merged_and_said(column):
    table = column(["DRUG", "Drug", " Drug ", "Zu\u0308rich", "Zürich", "NA", "m", "M", "M"])
    assert table.account(["x"]).notes == ()
    assert names(table["x"]) == ["Drug"] * 3 + ["Zürich"] * 2 + [None] + ["M"] * 3
    assert "DRUG as Drug" in table.account(["x"]).notes[0]
    assert table.account(["n"]).notes == ()


@pytest.mark.parametrize("rows_before", [0, 150_000])
def test_final_zeros_tell_names_apart_wherever_they_occur(column, rows_before):
    found = column(["1.2"] * rows_before + ["1.1", "1.10", "2", "2.0", "+2"])["x"]
    assert names(found)[rows_before:] == ["1.1", "1.10", "2", "2", "2"]


def test_a_stray_full_stop_is_asked_about_and_wide_letters_are_letters(column):
    with pytest.raises(InputError, match=r'row 11.*"north\." may be a misspelling of "north"'):
        column(["north"] * 9 + ["north.", "south"])["x"].levels()
    assert column(["north", "ｎｏｒｔｈ"])["x"].levels().names == ("north",)


def test_levels_are_in_their_natural_order(column):
    cells = ["10", "site10", "0.5", "-1", "Site2", "0.25", "-2"]
    assert column(cells)["x"].levels().names == ("-2", "-1", "0.25", "0.5", "10", "Site2", "site10")


def test_a_summary(column):
    ages = summarise(column([*AGES, "NA", "-999"])["x"], bins=4)
    assert (ages.n_missing, ages.low, ages.median, ages.high, ages.histogram) == (2, 20, 39.5, 59, (10,) * 4)
    sites = summarise(column(["b", "a", "b", ""])["x"])
    assert (sites.is_numeric, sites.n_missing, sites.levels) == (False, 1, (("b", 2), ("a", 1)))
    assert '"4O" is not a number' in summarise(column([*AGES, "4O", "1"])["x"]).problem


def test_ids_keep_their_spelling(column):
    for cells in (["007", "07", "7"], ["12345678901234567890", "12345678901234567891"]):
        table = column(cells)
        assert (names(table["x"]), table["x"].has_repeats) == (cells, False)
    assert not column(["a", "NA", "NA", "", ""])["x"].has_repeats


@pytest.mark.parametrize("site", ["site {}", "site, {}"])
def test_a_wide_table(read, site):
    values = np.random.default_rng(0).integers(0, 5000, (120, 600)) / 64
    features = [f"f{i}" for i in range(600)]
    rows = (",".join([f'"{site.format(i % 2)}"', *map(str, row)]) for i, row in enumerate(values.tolist()))
    table = read("\n".join([",".join(["site", *features]), *rows]) + "\n")
    assert np.array_equal(encode(table, table.find_all("F*")).values, values)
    assert names(table["site"]) == [site.format(0), site.format(1)] * 60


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
    assert read_table(tmp_path / "largest.csv")["row name"].texts() == ["2", "7", "8"]
