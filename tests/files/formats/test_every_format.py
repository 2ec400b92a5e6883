"""What holds for all formats alike."""

import bz2
import gzip
import io
import pickle
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from mlhet import InputError
from mlhet.files.formats import limits
from mlhet.files.tables import read_table
from tests.files.cells import rows_of
from tests.files.writers import WRITERS

FRAME = pd.DataFrame(
    {
        "site": ["Zürich", "007", None, "b"] * 6,
        "label": [1, 0, 0] * 8,
        "score": [0.205, np.nan, -1234.5, 0] * 6,
        "row_id": range(24),
    }
)
CELLS = [
    [site or "", str(label), "" if np.isnan(score) else f"{score:g}", str(row)]
    for site, label, score, row in FRAME.fillna({"site": ""}).itertuples(index=False)
]
BINARY = [ending for ending in WRITERS if ending not in ("csv", "tsv", "jsonl", "parts")]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    for ending, write in WRITERS.items():
        write(FRAME, folder / f"t.{ending}")
    return folder


@pytest.mark.parametrize("ending", WRITERS)
def test_the_same_table(written, ending):
    table = read_table(written / f"t.{ending}")
    cells = [[cell.removesuffix(".0") for cell in row] for row in rows_of(table)]
    assert (table.names, cells) == (list(FRAME), CELLS)


@pytest.mark.parametrize("ending", ["dta", "xlsx", "npz", "jsonl", "rds"])
def test_compressed_and_under_another_name(written, tmp_path, ending):
    content = (written / f"t.{ending}").read_bytes()
    (path := tmp_path / "t.csv").write_bytes(
        bz2.compress(gzip.decompress(content) if ending == "rds" else content)
    )
    assert rows_of(read_table(path))[:2] == CELLS[:2]


@pytest.mark.parametrize("ending", BINARY)
def test_a_file_cut_short_is_never_a_shorter_table(written, tmp_path, ending):
    content = (written / f"t.{ending}").read_bytes()
    (path := tmp_path / "cut").write_bytes(content[: len(content) * 9 // 10])
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize("ending", ["jsonl", "ods", "parts", "xpt", "rda", "npz"])
def test_the_limit_of_cells(written, monkeypatch, ending):
    monkeypatch.setattr(limits, "MAX_CELLS", 80)
    with pytest.raises(InputError, match="limit of 80 cells"):
        read_table(written / f"t.{ending}")


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "parts", "sav"])
def test_only_the_needed_columns_of_a_long_file(tmp_path, monkeypatch, ending):
    monkeypatch.setattr("mlhet.files.formats.opening._LARGE_FILE", 0)
    WRITERS[ending](pd.concat([FRAME] * 50, ignore_index=True), path := tmp_path / f"t.{ending}")
    table = read_table(path, needed=lambda head: ["label"])
    assert (table.names, table.n_rows) == (["label"], 1200)


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, "1,2")
    return file.getvalue()


def feather():
    FRAME.to_feather(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (pickle.dumps(FRAME), "a pickle"),
        (feather(), "Feather"),
        (b"SQLite format 3\0", "a database"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"%PDF-1.7\n", "PDF"),
        (b'[{"label": 1}]', "not JSON Lines"),
        (b'{\n  "label": [1, 0]\n}', "not JSON Lines"),
        (b"<HTML><table>", "HTML"),
        (bytes(344) + b"n+1\0", "NIfTI"),
        (tarfile.TarInfo("t.csv").tobuf(), "tar archive"),
        (gzip.compress(gzip.compress(b"1,2")), "compressed twice"),
        (zipped("t.csv"), "a zip archive"),
        (zipped("model/data.pkl"), "PyTorch"),
        (zipped("xl/workbook.bin"), "xlsb"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(tmp_path, content, named):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=named):
        read_table(path)


@pytest.mark.parametrize("name", ["PAR1", "X", "A", "ORC1", "BZh9", "CDF", "RDX2_level", "[id]", "FEA1"])
def test_a_header_is_not_taken_for_a_signature(tmp_path, name):
    (path := tmp_path / "t.csv").write_text(f"{name}\n2\n3\n4\n")
    assert read_table(path).n_rows == 3
