"""Octave's text form of a .mat file: its matrices, and its cell arrays of text."""

import re
from collections.abc import Iterator
from math import prod
from typing import IO, NamedTuple

import numpy as np

from mlhet.files.formats.text import pieces_of

_SHAPE = re.compile(r"# rows: (\d+)\n# columns: (\d+)\n|# ndims: \d+\n([ \d]+)\n")


class _OctaveValue(NamedTuple):
    name: str
    kind: str
    body: str
    members: list["_OctaveValue"]
    """A struct's fields, or a cell array's elements."""


def octave_variables(stream: IO[bytes], source: str) -> dict[str, np.ndarray]:
    entries = iter(re.split(r"^# name: ", "".join(pieces_of(stream, source)), flags=re.MULTILINE)[1:])
    return dict(pair for entry in entries for pair in _arrays(_parsed(entry, entries), ""))


def _parsed(entry: str, following: Iterator[str]) -> _OctaveValue:
    """The members of a value follow it as entries of their own, and only their count says where they end."""
    name, kind, body = entry.split("\n", 2)
    kind, count = kind.removeprefix("# type: ").removeprefix("global "), 0
    if kind == "cell":
        count = prod(_shape(body))
    elif "string" not in kind and (length := re.search(r"^# length: (\d+)", body, re.MULTILINE)):
        count = int(length[1])
    return _OctaveValue(name, kind, body, [_parsed(next(following), following) for _ in range(count)])


def _shape(body: str) -> list[int]:
    found = _SHAPE.match(body)
    if found is None:
        raise ValueError("An array has no shape.")
    return [int(size) for size in " ".join(found.groups("")).split()]


def _arrays(value: _OctaveValue, prefix: str) -> Iterator[tuple[str, np.ndarray]]:
    name = prefix + value.name
    if value.kind.endswith("struct"):
        for field in value.members:
            yield from _arrays(field, f"{name}.")
    elif value.kind == "cell" and all(
        re.search("string|scalar$|bool$|null", m.kind) or not _text(m.body) for m in value.members
    ):
        texts = np.array([_text(member.body) for member in value.members], dtype=str)
        yield name, texts.reshape(_shape(value.body), order="F")
    elif re.fullmatch(r"(float |bool |u?int\d+ )?matrix", value.kind):
        numbers = np.array(_SHAPE.sub("", value.body, 1).replace("NA", "NaN").split(), dtype=float)
        yield name, numbers.reshape(_shape(value.body), order="C" if value.body.startswith("# rows") else "F")


def _text(body: str) -> str:
    return " ".join(line for line in body.split("\n") if line and not line.startswith("# "))
