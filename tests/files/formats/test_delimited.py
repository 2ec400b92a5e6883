"""Text tables as people save and type them."""

import gzip
import io
import os
import random
import sys
import threading
from itertools import product

import numpy as np
import pytest

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.files.formats import delimited
from mlhet.files.tables import read_table
from tests.files.cells import rows_of

ROWS = ["1,0.9", "0,0.205", "1,-0.5", "0,0.125"]
CLEAN = {"label": [1, 0, 1, 0], "score": [0.9, 0.205, -0.5, 0.125]}


def lines(header, separator=",", decimal=".", each="{}"):
    rows = [row.replace(",", "\0").replace(".", decimal).replace("\0", separator) for row in ROWS]
    return header + "".join(each.format(row, i=i) + "\n" for i, row in enumerate(rows, 1))


CSV = lines("label,score\n")


@pytest.fixture
def read(tmp_path):
    def read(content, **reading):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, Reading(**reading))

    return read


def content(table):
    return {
        name: [None if x != x else x for x in table[name].numbers().tolist()]
        if table[name].is_numeric
        else table[name].texts()
        for name in table.names
    }


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.rstrip(),
        CSV.replace("\n", "\r"),
        CSV.replace("\n", "\r\r\n"),
        CSV.replace("-", "−"),
        CSV.replace(",", " , "),
        CSV.replace("\n", ",\n"),
        CSV.replace("\n", ",,,\n") + ",,,,\n,,,,\n",
        CSV + "\x1a",
        "```csv\n" + CSV + "```",
        "``` text\n" + lines("label score\n", " ") + "```\n",
        "~~~\n" + CSV.replace("1,-", "~~~\n\n~~~\n1,-") + "~~~\n",
        lines("+-------+-------+\n| label | score |\n+=======+=======+\n", " | ", each="| {} |")
        + "+---+---+\n",
        CSV.encode("utf-8-sig"),
        CSV.replace(",", "\t").encode("utf-16"),
        gzip.compress(CSV.encode()),
        lines("label,score\n", each="{},"),
        lines(",,\n,label,score\n", each=",{}"),
        lines("label;score\n", ";", ","),
        lines("sep=;\nlabel;score\n", ";", ","),
        lines("label\tscore\n", "\t", ","),
        lines("label score\n", " ", ","),
        lines("label|score\n", "|"),
        lines("  label   score\n", " \t ", each="   {}  "),
        lines("label\tscore\n", "\t\t"),
        lines('"label","score"\n', '","', ",", '"{}"'),
        lines('"label" "score"\n', " ", each='"{i}" {}'),
        lines("label\tscore\n", "\t", each="{i}\t{}"),
        lines('"label","score"\n', each='"{i}",{}'),
        lines('"","label","score"\n', each='"{i}",{}'),
        lines(",Unnamed: 0,label,score\n", each="{i},{i},{}"),
        lines("# label score\n", " "),
        lines("# label,score\n"),
        lines("% label, score\n", "\t"),
        '# run 3, a 5" coil\n# made; by hand\n' + CSV,
    ],
)
def test_forms_that_need_no_remark(read, text):
    table = read(text)
    assert (content(table), table.history.notes) == (CLEAN, ())


@pytest.mark.parametrize(
    "text, note",
    [
        ("Results\n\n" + CSV, "1 title row"),
        ("Results, final\n" + CSV, "1 title row"),
        ("Made,2024-01-05\nThreshold,0.5\nn,4\n\n" + CSV, "3 title rows"),
        (lines("The scores of model 2\nlabel score\n", " "), "1 title row"),
        (lines("label,score\n(0/1),[a.u.]\n"), "1 title row"),
        (lines("label score\n----- -----\n", " "), "1 title row"),
        (CSV + "Total,0.73\n", "row 6: skipped as a summary"),
        (CSV + "\n(4 rows)\nExported by the clinic, in May\n", "row 7 and 1 more: skipped as a footer"),
        (CSV.replace("1,-", "#1,0.3\n1,-"), "row 4: skipped as a comment"),
        (CSV.replace("1,-", "\ufefflabel,score\n1,-"), "row 4: skipped as a repeat of the header"),
    ],
)
def test_rows_that_are_not_data_are_skipped_and_said(read, text, note):
    table = read(text)
    assert content(table) == CLEAN
    assert note in " ".join(table.history.notes)


@pytest.mark.parametrize(
    "text", [lines(""), lines("", " "), lines("", ";", ","), lines("", " ", ","), lines("Run\n")]
)
def test_without_a_header_no_row_is_lost(read, text):
    assert content(read(text)) == {"column 1": CLEAN["label"], "column 2": CLEAN["score"]}


def test_text_in_the_first_row_is_not_a_header_by_itself(read):
    assert read("case,0.9\ncontrol,0.1\ncase,0.8\ncontrol,0.3\n").n_rows == 4
    assert read("s1,1,NA\ns2,0,0.1\ns3,1,0.8\ns4,0,0.3\n").n_rows == 4
    with pytest.raises(InputError, match=r'row 1, column "2": "oops" is not a number'):
        read("1,oops\n" + lines(""))["2"].numbers()
    with pytest.raises(InputError, match='row 2, column "score"'):
        read("dx,score\ncase,oops\n" + "case,0.3\ncontrol,0.1\n" * 2)["score"].numbers()


def test_a_first_row_that_lacks_values_is_no_title(read):
    assert read("1,\n" + lines("")).n_rows == 5
    with pytest.raises(InputError, match="row 1: 3 cells"):
        read(lines("1 0.5 7\n", " "))


def test_a_row_of_labels_below_the_names(read):
    table = read("id,dx,p\nSubject,Diagnosis,Model output\n" + lines("", each="{i},{}"))
    assert (table.names, table.n_rows) == (["id", "dx", "p"], 4)


def test_a_feature_may_be_called_mean(read):
    weights = "feature,weight\nage,0.3\nvolume,0.1\n"
    assert read(weights + "mean,0.5\nmax,0.1\n").n_rows == 4
    assert read(weights + "mean,0.2\nmax,0.3\n").n_rows == 2


def test_numbers_as_column_names(read):
    body = "".join(f"0.{i}1,1.{i}3,2.{i}7\n" for i in range(9))
    assert read("0,1,2\n" + body).names == ["0", "1", "2"]
    assert read("name,code,1990,1991,1992\n" + "".join(f"a,b,{row}\n" for row in body.split())).n_rows == 9
    with pytest.raises(InputError, match="header="):
        read("site,2019,2020\n" + "a,0.5,0.7\nb,0.3,0.1\n" * 3)
    doubtful = "0,1\n" + lines("") * 4
    with pytest.raises(InputError, match="header=False"):
        read(doubtful)
    assert (read(doubtful, header=True).n_rows, read(doubtful, header=False).n_rows) == (16, 17)


@pytest.mark.parametrize(
    "text, values",
    [
        ('a,x\n1,"1,234.5"\n2,12\n3,"1,000"\n', [1234.5, 12, 1000]),
        ('a,x\n0.5,"1,234"\n0.25,12\n', [1234, 12]),
        ("a;x\n1;1.234,5\n2;12\n3;1.000\n", [1234.5, 12, 1000]),
        ("a;x\n0,5;1.234\n0,25;12\n", [1234, 12]),
        ("a;x\n0,5;1.234\n0,25;0.5\n0,1;2\n", [1.234, 0.5, 2]),
        ("a;x\n1;1\xa0234,5\n2;1'000\n", [1234.5, 1000]),
        ("a;x\n1;0,5\n2;0.25\n", [0.5, 0.25]),
        ("a,x\n1,1.234\n2,12\n", [1.234, 12]),
        ("a,x\n1,20.5%\n2,7 %\n", [0.205, 0.07]),
        ("a,x\n1,Inf\n2,-inf\n3,+1E-2\n", [np.inf, -np.inf, 0.01]),
        ("a;x\n1;-1,226E-01\n2;3,500E+02\n", [-0.1226, 350]),
        ("x\n0,53\n-0,25\n1,5\n", [0.53, -0.25, 1.5]),
    ],
)
def test_spellings_of_numbers(read, text, values):
    assert read(text)["x"].numbers().tolist() == values


def test_a_column_with_the_other_mark_throughout_is_not_taken_for_thousands(read):
    with pytest.raises(InputError, match="decimal mark"):
        read("a;x\n0,5;2.589\n0,25;2.701\n")["x"].numbers()


@pytest.mark.parametrize("cell, point, comma", [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)])
def test_a_mark_that_could_be_either_is_asked_about(read, cell, point, comma):
    text = f"a;x\n1;12\n2;{cell}\n"
    with pytest.raises(InputError, match=r"row 3.*1.234") as caught:
        read(text)["x"].numbers()
    assert caught.value.option == "--decimal"
    assert [read(text, decimal=mark)["x"].numbers()[1] for mark in ".,"] == [point, comma]


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "is empty"),
        ("\n \n", "no rows"),
        ("label,score\n", "no rows"),
        ("# a remark\n", "no rows"),
        (CSV + "1,0,53\n0,0.1\n", "row 6: 3 cells in a table of 2 columns"),
        (lines("label,score\n", ",", ","), "decimal comma"),
        (lines("id,label,score\n", ",", ",", "s{i},{}"), "decimal comma"),
        (lines("label,score,note\n", each="{},") + "1,0,53,\n", "row 6: 4 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n", "row 3: 2 cells in a table of 3 columns"),
        ('a,b\nx,1\n"y,2\nz,3\n', "row 3: a quote is never closed"),
        ('a,b\nx,1\n"y,2\nz,3\n"w,4\nv,5\n', "row 3: a quote is never closed"),
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (bytes(range(256)) * 4, "not text"),
        (b"\x80\x04\x95", "pickle"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_quoted_cells_and_their_rows(read):
    table = read('note,x\n"a, b",1\n"two\nlines",2\n\n"5"" tall",3\n6" wide,4\n')
    assert table["note"].texts() == ["a, b", "two\nlines", '5" tall', '6" wide']
    assert [table.origin.place(i).split("row ")[1] for i in range(4)] == ["2", "3", "6", "7"]


def test_a_remark_beside_the_table(read):
    assert content(read(lines("label,score,\n", each="{},") + "1,0.5,check\n"))["score"] == [
        *CLEAN["score"],
        0.5,
    ]


def test_short_rows_end_in_missing_values(read):
    table = read("a,b,c\n1,2,3\n4,5\n6,7\n8,9\n")
    assert content(table)["c"] == [3, None, None, None]
    assert "row 3 and 2 more: shorter" in table.history.notes[0]


def test_names_that_start_with_a_hash(read):
    assert content(read("id,x\n#1,5\n#2,6\n#3,7\n")) == {"id": ["#1", "#2", "#3"], "x": [5, 6, 7]}
    assert content(read("x,y\n1,2\n#N/A,3\n4,#DIV/0!\n")) == {"x": [1, None, 4], "y": [2, 3, None]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("repeats", [1, 50_000])
def test_encodings(read, encoding, repeats):
    table = read(("Größe;Ort\n" + "1,5;Zürich\n2,5;Besançon\n" * repeats).encode(encoding))
    assert (table.names, list(table["ort"].levels().names), table.n_rows) == (
        ["Größe", "Ort"],
        ["Besançon", "Zürich"],
        2 * repeats,
    )


@pytest.mark.parametrize(
    "names",
    [
        "男 女",
        "是 否",
        "東京 大阪",
        "서울 부산",
        "да нет",
        "α β",
        "نعم لا",
        "Łódź Hà",
        "≥65 ✓",
        "É à",
        "µg °C",
        "½ €",
    ],
)
def test_short_names_in_any_script(read, names):
    names = names.split()
    encodings = ["utf-8", "utf-8-sig", "utf-16"]
    if all(name.encode("cp1252", "ignore").decode("cp1252") == name for name in names):
        encodings.append("cp1252")
    for encoding, separator, n in product(encodings, ",;\t", (2, 6, 300)):
        rows = [[names[0], "x"], *([names[i % 2], f"{i / 7:.3f}"] for i in range(n))]
        table = read("".join(separator.join(row) + "\n" for row in rows).encode(encoding), header=True)
        assert (table.names, table[names[0]].texts(slice(2))) == (rows[0], names), (encoding, separator, n)


def test_a_last_line_is_cut_only_if_it_lacks_cells(read):
    text = "id,label,score\n" + "".join(f"s{i},{i % 2},0.{i:05}7\n" for i in range(300))
    for end in ("s", "s300", "s300,1"):
        table = read(text + end)
        assert table.n_rows == 300 and "lacks cells" in table.history.notes[0]
    assert read(text + "s300,1,").n_rows == read(text + "s300,1,0.5").n_rows == 301
    assert read(text + "s300,1\n").n_rows == 301
    assert (
        rows_of(read((text[:4000].rpartition("\n")[0] + "\n").ljust(4089, "\n") + "s9,1,.5"))[-1][2] == "0.5"
    )


@pytest.mark.parametrize(
    ("last", "is_data"),
    [
        ("Total,60,7.5", False),
        ("mean,20,2.50", False),
        ("total,20,7.5", False),
        ("Total,61,7.5", True),
        ("mean,20,2.6", True),
    ],
)
def test_a_last_row_is_a_summary_only_if_its_numbers_say_so(read, last, is_data):
    assert read(f"arm,age,x\na,10,1.5\nb,20,2.5\na,30,3.5\n{last}\n").n_rows == 3 + is_data


@pytest.mark.parametrize("arm", ["max", "min", "total"])
def test_the_last_arm_of_a_sorted_file_is_no_summary(read, arm):
    table = read("dose,response\n" + "low,0\nlow,1\n" * 100 + f"{arm},0\n{arm},1\n{arm},100\n" * 9)
    assert (table.n_rows, table.history.notes) == (227, ())


def test_a_marked_line_is_a_comment_only_if_it_does_not_fit(read):
    table = read("# seed,42\nfeature,w\n% lymph,3\n# a remark\nage,1\n# of visits,2\n# so, there\nbmi,4\n")
    assert content(table) == {"feature": ["% lymph", "age", "# of visits", "bmi"], "w": [3, 1, 2, 4]}


@pytest.mark.parametrize(
    "text",
    [
        "er,age\n-,\n+,50\n+,60\n",
        "name,age\nAnn Lee,40\nBo Chan,50\nMary Ann Smith,\n",
        "name,age\nAnn,40\nBo,50\nMary Ann Smith,\n",
        "name,age\nAnn,40\nBo,50\nDi van Dam,unknown\n",
        "id,a,b\nP0,<LOD,<LOD\nP1,1,2\nP2,3,4\n",
        "id,a,b\nP1,1,2\nP2,3,4\nP3\n",
        "# of visits,a\n1,2\n3,4\n2,2\n",
    ],
)
def test_a_first_or_last_row_with_little_in_it_is_still_a_row(read, text):
    table = read(text)
    assert (table.names, table.n_rows) == (text.split("\n")[0].split(","), 3)


def test_the_three_header_rows_of_a_survey(read):
    header = 'Id,Q1,SC0\nResponse ID,Are you ill?,Score\n"{""a"":1}","{""a"":2}","{""a"":3}"\n'
    table = read(header + "".join(f"R_{i},{'Yes' if i % 2 else 'No'},{i}\n" for i in range(9)))
    assert (table.names, table.n_rows) == (["Id", "Q1", "SC0"], 9)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a,b\n1,2\n,\n\n3,4\n,\n\n", [2, 3, 5, 6]),
        ('a\n1\n\n""\n2\n\n', [2, 3, 4, 5]),
        ("a,b\n,\n1,2\n3,4\n", [2, 3, 4]),
        ("a\tb\n\t\n1\t2\n\t\n3\t4\n", [2, 3, 4, 5]),
    ],
)
def test_blank_rows_can_be_kept(tmp_path, text, rows):
    (path := tmp_path / "t.csv").write_text(text)
    assert list(read_table(path, keep_blank=True).origin.rows) == rows
    assert read_table(path).n_rows == 2


def test_a_typed_last_line_without_a_line_end_is_kept(read):
    assert read("label,score\n" + "0,0.25\n1,0.75\n" * 20 + "1,1").n_rows == 41


def test_standard_input_and_pipes(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CSV.encode()))))
    assert content(read_table("-")) == CLEAN
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[CSV], daemon=True).start()
    assert content(read_table(pipe)) == CLEAN


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent")


def test_a_long_file_gives_the_nearest_floats_and_true_row_numbers(read):
    scores = np.append(np.random.default_rng(0).normal(size=120_000), 0.205)[::-1].copy()
    scores[60_000] = 0.205
    rows = [f"{i % 2},{x:.18e}\n" for i, x in enumerate(scores.tolist())]
    assert np.array_equal(read("".join(rows))["2"].numbers(), scores)
    rows[90_000] = "\n1,oops\n"
    with pytest.raises(InputError, match="row 90002"):
        read("".join(rows))["2"].numbers()


def messy_table(seed):
    """A table that is regular at first and then, here and there, is not."""
    draw = random.Random(seed)
    separator = draw.choice(",;\t ")
    decimal = draw.choice(".,") if separator != "," else "."
    quote = draw.choice(["", '"'])
    digits = draw.choice([3, 7])
    kinds = {
        "number": lambda i: f"{draw.gauss(0, 1):.{digits}f}".replace(".", decimal),
        "count": lambda i: str(draw.randrange(3)),
        "word": lambda i: quote + draw.choice(["north", "south", "None", "Zürich"]) + quote,
        "code": lambda i: draw.choice(["007", "07", "TRUE"] if i < 600 else ["007", "07"]),
        "id": lambda i: f"{quote}s{i}{quote}",
    }
    names = ["number", *draw.sample(["count", "word", "code", "id"], draw.randrange(1, 4))]
    draw.shuffle(names)
    end = draw.choice(["", "", separator, "\n"])
    rows = [[kinds[name](i) for name in names] for i in range(900)]
    for row in draw.sample(rows, draw.choice([0, 0, 90])):
        row[names.index("number")] = "None"
    odd_cells = [
        "NA",
        "",
        "#N/A",
        "-",
        "oops",
        "None",
        "−1",
        "inf",
        '"a, b;c"',
        '"two\nlines"',
        "s" * 40,
        " 7 ",
        '""',
        '"3"',
    ]
    for _ in range(draw.randrange(4)):
        rows[draw.randrange(300, 850)][draw.randrange(len(names))] = draw.choice(odd_cells)
    odd_rows = [
        [],
        [""] * len(names),
        names,
        ["# note"],
        ["```"],
        rows[0][:-1],
        rows[0] + ["9"],
        ["NA"] * len(names),
    ]
    for _ in range(draw.randrange(3)):
        rows.insert(draw.randrange(300, 850), draw.choice(odd_rows))
    return "".join(separator.join(row) + end + "\n" for row in [names, *rows])


def test_no_result_depends_on_the_size_of_the_pieces_or_on_which_library_splits_them(tmp_path, monkeypatch):
    path, by_column, split = tmp_path / "t.txt", [], delimited.split_columns

    def outcome(piece, splitter):
        monkeypatch.setattr("mlhet.files.formats.text._LONGEST_PIECE", piece)
        monkeypatch.setattr(delimited, "split_columns", splitter)
        try:
            table = read_table(path)
            return content(table), table.history, list(table.origin.rows)
        except InputError as error:
            return str(error)

    for seed in range(int(os.environ.get("MLHET_FUZZ_CASES", 40))):
        path.write_text(messy_table(seed), encoding="utf-8")
        in_pieces = outcome(2500, lambda *args: by_column.append(found := split(*args)) or found)
        assert in_pieces == outcome(10**6, lambda *_: None), seed
    assert sum(found is None for found in by_column) < len(by_column) / 2


def test_past_the_limit_of_a_cell(read):
    assert read(CSV + "1," + "x" * 131_072 + "\n" + lines("")).n_rows == 9
    with pytest.raises(InputError, match=r"row 6: .* longer than 131,072 characters"):
        read(CSV + "1," + "x" * 131_073 + "\n" + lines(""))


@pytest.mark.parametrize("separator", ",;\t")
def test_a_list_beside_decimal_points_is_asked_about(read, separator):
    rows = [["psa", "x", "y"], ["10.1", '"2,4"', '"1,1"'], ["1.234", "3", '"1,2"'], ["4", '"1,3"', "2"]]
    text = "".join(
        separator.join(row[: 2 if separator == ";" else 3]) + "\n" for row in [*rows, ["0.5", "1", "1"]]
    )
    with pytest.raises(InputError, match=r'row 2.*"2,4".*list several') as caught:
        read(text)["x"].numbers()
    assert caught.value.option == "--decimal"
    commas = read(text, decimal=",")
    assert (commas["x"].numbers()[0], commas["psa"].numbers()[1]) == (2.4, 1.234)
    with pytest.raises(InputError, match='"2,4" is not a number'):
        read(text, decimal=".")["x"].numbers()


@pytest.mark.parametrize("others", [("2", "3"), ("P2", "P3"), ("#2", "3"), ()])
@pytest.mark.parametrize(("first", "value"), [("#1", "5"), ("#1", ""), ("#P1", "<5"), ("#1", "m")])
def test_a_first_id_may_start_with_a_hash(read, first, value, others):
    table = read(f"id,x\n{first},{value}\n" + "".join(f"{id},{i}.5\n" for i, id in enumerate(others)))
    assert table["id"].texts() == [first, *others]


@pytest.mark.parametrize(
    "head",
    ["c\td\n\tclass\n", "continuous\tno yes\n\tclass\n", "c\tdiscrete\n\t\n", "c\td\nunit=mm\tc\n"],
)
def test_the_rows_of_types_and_roles_that_orange_writes(read, head):
    table = read(f"size\till\n{head}" + "0.5\tno\n1.5\tyes\n" * 4)
    assert (table.names, table.n_rows) == (["size", "ill"], 8)


def test_a_new_patient_with_a_stray_word_is_no_row_of_units(tmp_path):
    rows = "P2,f,6\nP3,m,7\nP4,f,9\n"
    (path := tmp_path / "t.csv").write_text("id,sex,crp\nAnn,x,pending\n" + rows)
    assert read_table(path, keep_blank=True).n_rows == 4
    path.write_text("id,age,crp\nAnn,refused,pending\nBob,refused,refused\nP3,50,7\nP4,61,9\nP5,44,8\n")
    assert read_table(path, keep_blank=True).n_rows == 5
    path.write_text("id,sex,crp\n,,mg/L\n" + rows)
    assert read_table(path, keep_blank=True).n_rows == 3


def test_commas_within_cells_between_spaces_separate_nothing(read):
    table = read("label group score\n" + "0 (19,39] 0.25\n1 (39,59] 0.75\n" * 5)
    assert table.names == ["label", "group", "score"]
    assert table["group"].levels().names == ("(19,39]", "(39,59]")


@pytest.mark.parametrize(("naming", "answers"), [([], 5), (["--id", "id"], 3)])
def test_empty_rows_below_named_patients_are_no_patients(mlhet, tmp_path, naming, answers):
    (tmp_path / "rule.json").write_text('{"marker": "age", "above": 65, "then": "A", "else": "B"}')
    (tmp_path / "new.csv").write_text("id,age\nP1,70\n,\nP2,50\n,\n,\n")
    found = mlhet("itr", "predict", "rule.json", "new.csv", *naming, "--missing", "drop", "--json").json
    assert found["recommended"] == ["A", None, "B", None, None][:answers]
