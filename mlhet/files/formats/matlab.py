"""MATLAB's .mat files from v5 to v7, and Octave's text form of them."""

import io
import pickle
import re
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from math import prod
from typing import IO, Any

import numpy as np

from mlhet.core.data import cells
from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError, listing
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import as_matrix, table_of_array, table_of_columns
from mlhet.files.formats.part import Part, choose, damage_reported
from mlhet.files.formats.text import TextFile

Variables = Iterator[tuple[str, np.ndarray]]

_COMPRESSED = 15  # miCOMPRESSED, in MathWorks' "MAT-File Format"
_PIECE = 1 << 14


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    """One matrix, or as columns side by side the vectors of one length, with at most one matrix."""
    variables = _octave_variables if stream.read(1) == b"#" else _matlab_variables
    stream.seek(0)
    with damage_reported(source, "a .mat file; it is damaged or cut short"):
        found = {name: array for name, array in variables(stream, source) if array.size > 1}
    if not found:
        raise InputError(
            f"{source} holds no vector or matrix. A MATLAB table, string or categorical array cannot be "
            "read from a .mat file: save it with writetable."
        )
    if reading.sheet is not None:
        names = [choose(source, "variable", name, list(found)) for name in reading.sheet.split(",")]
        found = {name: found[name] for name in names}
    if len(found) == 1:
        ((name, array),) = found.items()
        return table_of_array(source, array, reading, name)

    matrices = {name: as_matrix(source, array) for name, array in found.items() if array.squeeze().ndim < 3}
    wide = [matrix for matrix in matrices.values() if matrix.shape[1] > 1]
    if len(matrices) < len(found) or len(set(map(len, matrices.values()))) > 1 or len(wide) > 1:
        shapes = (f"{name} ({'x'.join(map(str, array.shape))})" for name, array in found.items())
        raise InputError(
            f"The variables of {source} do not make one table. Name one with --sheet, or several of "
            f"one length as --sheet=A,B: {listing(shapes)}.",
            "--sheet",
        )
    names = [
        name.rpartition(".")[2] + (f"_{i + 1}" if matrix.shape[1] > 1 else "")
        for name, matrix in matrices.items()
        for i in range(matrix.shape[1])
    ]
    return table_of_columns(source, names, [column for matrix in matrices.values() for column in matrix.T])


def _matlab_variables(stream: IO[bytes], source: str) -> Variables:
    """SciPy's reader can crash on a damaged file, so it runs in a process of its own."""
    _check_unpacked_size(stream, source)
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()", source]
    child = subprocess.run(command, input=stream.read(), capture_output=True, check=True)
    answer = pickle.loads(child.stdout)  # written by _serve, never by the file
    if isinstance(answer, Exception):
        raise answer
    return iter(answer)


def _serve() -> None:
    from scipy.io import loadmat, whosmat

    stream, source = io.BytesIO(sys.stdin.buffer.read()), sys.argv[1]
    answer: object
    try:
        with suppress(TypeError):  # an object, such as a table, has no shape
            shapes = (shape for _, shape, _ in whosmat(stream))
            limits.check(source, sum(map(prod, shapes)), limits.MAX_CELLS, "cells")
        content = {name: value for name, value in loadmat(stream).items() if not name.startswith("__")}
        answer = [variable for name in content for variable in _flattened(source, name, content[name])]
    except (InputError, MemoryError) as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer)


def _flattened(source: str, name: str, value: Any) -> Variables:
    """A variable as arrays of numbers or text; those of a struct are named by their fields."""
    if hasattr(value, "toarray"):
        limits.check_shape(source, *value.shape)
        value = value.toarray()
    if type(value) is not np.ndarray:
        return
    if value.dtype.names:
        for field in value.dtype.names:
            content = value[field].item() if value.size == 1 else value[field]
            yield from _flattened(source, f"{name}.{field}", content)
    elif value.dtype.kind != "O":
        yield name, value
    elif all(
        type(cell) is np.ndarray and cell.size < 2 and cell.dtype.kind in "biufU" for cell in value.flat
    ):
        yield name, np.array([_cell_text(cell) for cell in value.flat], dtype=str).reshape(value.shape)


def _cell_text(cell: np.ndarray) -> str:
    if not cell.size:
        return ""
    return str(cell.item()) if cell.dtype.kind == "U" else cells.spell(cell.item())


def _check_unpacked_size(stream: IO[bytes], source: str) -> None:
    """Unpack each variable and keep none of it. A damaged one fails its checksum here."""
    order = "<" if stream.read(128)[126:] == b"IM" else ">"
    size = 0
    while tag := stream.read(8):
        kind, length = struct.unpack(f"{order}II", tag)
        end = stream.tell() + length
        unpacker = zlib.decompressobj()
        while kind == _COMPRESSED and (piece := stream.read(min(_PIECE, end - stream.tell()))):
            size += len(unpacker.decompress(piece))
            limits.check_unpacked(source, size, stream.tell())
        stream.seek(end)
    stream.seek(0)


def _octave_variables(stream: IO[bytes], source: str) -> Variables:
    """Matrices, and cell arrays of text. A struct's fields count as variables."""
    with closing(TextFile(stream, source)) as file:
        text = "".join(file.pieces(1 << 22))
    for entry in re.split(r"^# name: (?!<cell-element>)", text, flags=re.MULTILINE)[1:]:
        name, kind, body = entry.split("\n", 2)
        if kind.endswith("cell"):
            rows, columns = map(int, re.findall(r"\d+", body[:80])[:2])
            items = [_octave_cell(item) for item in body.split("# name: <cell-element>")[1:]]
            if len(items) == rows * columns:
                yield name, np.array(items, dtype=str).reshape(columns, rows).T
        elif re.fullmatch(r"# type: (global )?(float |bool |u?int\d+ )?matrix", kind):
            first, second, numbers = body.split("\n", 2)
            values = np.array(numbers.replace("NA", "NaN").split(), dtype=float)
            if first.startswith("# rows:"):
                yield name, values.reshape(int(first.split(":")[1]), int(second.split(":")[1]))
            else:
                yield name, values.reshape(tuple(map(int, second.split())), order="F")


def _octave_cell(item: str) -> str:
    return " ".join(line for line in item.split("\n") if line and not line.startswith("# "))
