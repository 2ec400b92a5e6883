"""NumPy's .npy files: a vector, a matrix or a record array."""

from math import prod
from typing import IO

import numpy as np

from mlhet.core.data.reading import Reading
from mlhet.core.data.table import Table
from mlhet.core.errors import InputError
from mlhet.files.formats import limits
from mlhet.files.formats.arrays import table_of_array, table_of_columns
from mlhet.files.formats.part import Part, damage_reported


def read(stream: IO[bytes], source: str, reading: Reading, part: Part) -> Table:
    with damage_reported(source, "a .npy file; it is damaged or cut short"):
        npy = np.lib.format
        is_first_version = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
            stream
        )
        if dtype.hasobject:
            raise InputError(f"{source} holds pickled objects, which can run code. Save an array of numbers.")
        limits.check(source, prod(shape) * len(dtype.names or "1"), limits.MAX_CELLS, "cells")
        if stream.tell() + prod(shape) * dtype.itemsize > stream.seek(0, 2):
            raise EOFError
        stream.seek(0)
        array = np.load(stream, allow_pickle=False)
    if dtype.names:
        return table_of_columns(source, list(dtype.names), [array.ravel()[name] for name in dtype.names])
    return table_of_array(source, array, reading)
