"""Between Arrow, which holds and searches text, and NumPy.

`pyarrow.array` and `to_numpy` import pandas, which takes longer than most commands do. These share the
buffers instead.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Text: TypeAlias = pa.ChunkedArray
"""Strings without outer spaces. None is null: an empty cell is the empty string."""


def text_of(cells: Iterable[str]) -> Text:
    encoded = [cell.strip().encode(errors="replace") for cell in cells]
    offsets = pa.py_buffer(np.cumsum([0, *map(len, encoded)]))
    strings = pa.LargeStringArray.from_buffers(len(encoded), offsets, pa.py_buffer(b"".join(encoded)))
    return pa.chunked_array([strings.cast(pa.string())])


def from_numpy(values: np.ndarray) -> pa.Array:
    buffer = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(buffer)])


def to_numpy(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Numbers or truth values, none of them null. The result may be read-only."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).view(bool)
    if isinstance(values, pa.ChunkedArray):
        parts = [np.from_dlpack(chunk) for chunk in values.chunks or [pa.nulls(0, values.type)]]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    return np.from_dlpack(values)


def as_text(values: np.ndarray | Text, decimal: str) -> Text:
    """Numbers in the fewest digits that their type needs, and an empty cell for NaN."""
    if not isinstance(values, np.ndarray):
        return values
    text = pc.replace_substring(pa.chunked_array([from_numpy(values).cast(pa.string())]), ".", decimal)
    return replaced(text, values != values, "")


def end_to_end(parts: Iterable[Text]) -> Text:
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], pa.string())


def among(cells: Text, words: Iterable[str]) -> np.ndarray:
    return to_numpy(pc.is_in(cells, value_set=text_of(words).chunk(0)))


def replaced(cells: Text, where: np.ndarray, word: str) -> Text:
    return pc.if_else(from_numpy(where), text_of([word])[0], cells) if where.any() else cells


def distinct(cells: Text) -> tuple[np.ndarray, Text]:
    """The different cells, and for each row the position of its own among them."""
    parts = cells.dictionary_encode().chunks or [pa.nulls(0, pa.string()).dictionary_encode()]
    codes = pa.chunked_array([part.indices for part in parts])
    return to_numpy(codes), pa.chunked_array([parts[-1].dictionary])  # which all the parts share
