"""The arrays of numbers and of text in a binary .mat file. A struct's are named `struct.field`."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import IO, Any

import numpy as np

from mlhet.core.data import cells
from mlhet.files.formats import limits

Variables = Iterator[tuple[str, np.ndarray]]

_COMPRESSED = 15  # miCOMPRESSED, in MathWorks' "MAT-File Format"
_PIECE = 1 << 14


def v5_variables(stream: IO[bytes], source: str) -> dict[str, np.ndarray]:
    """The variables of a .mat file of version 5 to 7."""
    from scipy.io import loadmat, whosmat

    _check_unpacked_size(stream, source)
    with suppress(TypeError):  # an object, such as a table, has no shape
        limits.check(source, sum(prod(shape) for _, shape, _ in whosmat(stream)), limits.MAX_CELLS, "cells")
    content = {name: value for name, value in loadmat(stream).items() if not name.startswith("__")}
    return dict(variable for name in content for variable in _flattened(source, name, content[name]))


def v73_variables(stream: IO[bytes], source: str) -> dict[str, np.ndarray]:
    """Version 7.3 is HDF5, in which each array lies transposed and has its MATLAB class as an attribute."""
    import h5py

    packed, unpacked = stream.seek(0, 2), 0

    def values_of(dataset: Any) -> np.ndarray:
        nonlocal unpacked
        if dataset.external or dataset.is_virtual:
            raise ValueError("MATLAB never keeps an array in another file.")
        unpacked += dataset.nbytes
        limits.check(source, dataset.size, limits.MAX_CELLS, "cells")
        limits.check_unpacked(source, unpacked, packed)
        return dataset[()].T

    def loaded(node: Any) -> Any:
        """In the form that `loadmat` gives, with a dict for a struct; None for an object."""
        if "MATLAB_object_decode" in node.attrs:
            return None
        if isinstance(node, h5py.Group):
            links = {name: node.get(name, getlink=True) for name in node if not name.startswith("#")}
            fields = {name: loaded(node[name]) for name in links if isinstance(links[name], h5py.HardLink)}
            return _sparse(fields, node.attrs["MATLAB_sparse"]) if "MATLAB_sparse" in node.attrs else fields
        if node.attrs.get("MATLAB_empty"):
            return np.empty(0)
        values = values_of(node)
        if node.attrs.get("MATLAB_class") == b"char":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in values])
        if h5py.check_ref_dtype(values.dtype):
            return np.frompyfunc(lambda reference: loaded(file[reference]), 1, 1)(values)
        return None if values.dtype.names else values  # complex numbers are pairs

    with h5py.File(stream) as file:
        return dict(pair for name, value in loaded(file).items() for pair in _flattened(source, name, value))


def _sparse(parts: dict[str, np.ndarray], rows: int) -> Any:
    from scipy.sparse import csc_array

    stored: Any = parts.get("data", []), parts.get("ir", []), parts["jc"]
    return csc_array(stored, shape=(int(rows), len(parts["jc"]) - 1))


def _flattened(source: str, name: str, value: Any) -> Variables:
    if hasattr(value, "toarray"):
        limits.check_shape(source, *value.shape)
        value = value.toarray()
    if isinstance(value, dict):
        for field, content in value.items():
            yield from _flattened(source, f"{name}.{field}", content)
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
