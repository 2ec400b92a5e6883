"""Files past each stated limit are refused by a process that has too little memory to hold them."""

import gzip
import io
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from mlhet.files.formats import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap and sparse files")

CAPPED = """
import resource, sys
from mlhet import InputError
from mlhet.files.tables import read_table
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
try:
    read_table(sys.argv[1])
except InputError as error:
    print(error)
"""
MEGABYTE = 10**6


def refusal(path, setup="", stdin=None):
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    command = [sys.executable, "-c", setup + CAPPED, path]
    return subprocess.check_output(command, stdin=stdin, text=True, env=env)


def repeated_gzip(text, megabytes, level=9):
    """Members of a gzip file follow one another, so a bomb is quick to make."""
    return gzip.compress(text * (MEGABYTE // len(text)), level) * megabytes


def rows(path):
    path.write_bytes(repeated_gzip(b"1,0\n", 4 * limits.MAX_ROWS // MEGABYTE + 1))


def columns(path):
    path.write_bytes((b"1," * limits.MAX_COLUMNS + b"1\n") * 3)


def cells(path):
    path.write_bytes(repeated_gzip(b"1," * 99 + b"1\n", 2 * limits.MAX_CELLS // MEGABYTE + 1, level=1))


def size(path):
    path.write_bytes(b"1,0\n")
    os.truncate(path, limits.MAX_BYTES + 1)


def line(path):
    path.write_bytes(repeated_gzip(b"\0", 40))


def bomb(path):
    path.write_bytes(repeated_gzip(b"1," + b"x" * 997 + b"\n", 10_000))


def unpacked(path):
    path.write_bytes(repeated_gzip(b"1," + b"x" * 997 + b"\n", 2001, level=1))


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def workbook(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/workbook.xml", "w") as part,
    ):
        part.writelines([bytes(MEGABYTE)] * (limits.MAX_WORKBOOK_BYTES // MEGABYTE + 1))


def mat(path):
    variable = zlib.compress(bytes(10 * MEGABYTE))
    element = struct.pack("<II", 15, len(variable)) + variable
    path.write_bytes(b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + element * 1000)


def npy(path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    path.write_bytes(file.getvalue())


def npz(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive,
        archive.open("x.npy", "w") as part,
    ):
        part.writelines([bytes(MEGABYTE)] * (limits.ANY_PACKING_BYTES // MEGABYTE + 1))


def stata(path):
    header = struct.pack("<4BHI", 114, 2, 1, 0, 1, limits.MAX_ROWS + 1) + bytes(99)
    path.write_bytes(header + b"\xfb" + b"x".ljust(33, b"\0") + bytes(4 + 49 + 33 + 81 + 5))
    os.truncate(path, path.stat().st_size + limits.MAX_ROWS + 1)


def parquet(path):
    pyarrow.parquet.write_table(pyarrow.table({"x": pyarrow.nulls(limits.MAX_ROWS + 1)}), path)


@pytest.mark.parametrize(
    "write, limit",
    [
        (rows, "50,000,000 rows"),
        (columns, "500,000 columns"),
        (cells, "250,000,000 cells"),
        (size, "8,000,000,000 bytes"),
        (line, "16,000,000 bytes in a line"),
        (bomb, "200 unpacked bytes for each packed one"),
        pytest.param(unpacked, "2,000,000,000 unpacked bytes", marks=pytest.mark.slow),
        (far_cell, "20,000,000 cells in a workbook"),
        (workbook, "500,000,000 unpacked bytes in a workbook"),
        (mat, "200 unpacked bytes for each packed one"),
        (npy, "250,000,000 cells"),
        pytest.param(npz, "200 unpacked bytes for each packed one", marks=pytest.mark.slow),
        (stata, "50,000,000 rows"),
        (parquet, "50,000,000 rows"),
    ],
)
def test_past_a_limit(tmp_path, write, limit):
    write(path := tmp_path / "file")
    assert f"past the limit of {limit}" in refusal(path)


@pytest.mark.parametrize(
    "limit", [50 * MEGABYTE, pytest.param(limits.MAX_UNPACKED_BYTES, marks=pytest.mark.slow)]
)
def test_a_pipe_that_never_ends(tmp_path, monkeypatch, limit):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    lowered = f"from mlhet.files.formats import limits; limits.MAX_UNPACKED_BYTES = {limit}"
    with subprocess.Popen(["yes", "1,0.5"], stdout=subprocess.PIPE) as endless:
        message = refusal("-", lowered, endless.stdout)
    assert f"standard input is past the limit of {limit:,} bytes from a pipe" in message
    assert not list(tmp_path.iterdir())
