"""NumPy's .npy files: a vector, a matrix or a record array."""

from math import prod
from typing import IO

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import table_of_array
from mlhet.files.formats.part import Part, damage_reported

PICKLED = "holds pickled objects, which can run code. Save an array of numbers, or of text by .astype(str)."


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    size = stream.seek(0, 2)
    stream.seek(0)
    with damage_reported(source, "a .npy file; it is damaged or cut short"):
        array = load_array(stream, size, source)
    if array is None:
        raise InputError(f"{source} {PICKLED}")
    return table_of_array(source, array, reading)


def load_array(stream: IO[bytes], size: int, source: str) -> np.ndarray | None:
    """None for pickled objects. The header is checked first, since NumPy reserves whatever it claims."""
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        return None
    limits.check(source, prod(shape) * len(dtype.names or "1"), limits.MAX_CELLS, "cells")
    if stream.tell() + prod(shape) * dtype.itemsize > size:
        raise EOFError
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
