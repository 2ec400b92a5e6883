"""The parser of the rdata library, taught to pass over the parts of models that it does not know.

The types and their layout are those of ReadItem and ReadBC in R's serialize.c.
"""

import re
from collections import deque
from itertools import islice
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RData, RObject, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import Parser, parse_r_object_info
from rdata.parser._xdr import ParserXDR

from mlhet.files.formats import limits

_START = re.compile(rb"(?:RD[ABX][23]\r?\n)?([ABX])\r?\n")
_PARSERS = {b"A": ParserASCII, b"B": ParserBinary, b"X": ParserXDR}
_RAW, _CODE, _REPEAT, _REPEATED = 24, 21, 243, 244
_WITH_ATTRIBUTES = (239, 240)
_PAIRS = (2, 6, *_WITH_ATTRIBUTES)
_READ_AS = {
    _RAW: RObjectType.S4,  # once its bytes are skipped, only attributes are left
    247: RObjectType.NAMESPACE,  # a persistent name
    248: RObjectType.NAMESPACE,  # an attached package
    250: RObjectType.BASEENV,  # the base namespace
    252: RObjectType.MISSINGARG,  # an unbound value, as in a promise
}
"""Types that the library lacks, each with one that is laid out alike."""


def parse(data: bytes, source: str) -> RData:
    if not (start := _START.match(data)):
        raise ValueError
    parser = type("Parser", (_PassingOver, _PARSERS[start[1]]), {})(
        memoryview(data)[start.end() :], expand_altrep=True, altrep_constructor_dict=_compact_forms(source)
    )
    parsed = parser.parse_all()
    parser.check_complete()
    return parsed


class _PassingOver(Parser):
    """Looks at each object's flags, which hold its type, before the library does."""

    _flags: int | None = None

    def parse_int(self) -> int:
        flags, self._flags = self._flags, None
        return super().parse_int() if flags is None else flags

    def parse_R_object(self, reference_list: Any = None, *_: Any, **__: Any) -> RObject:
        references = [] if reference_list is None else reference_list
        # The library would recurse along a list, and a workspace may hold a thousand objects.
        members: list[Any] = []
        while (kind := (flags := self.parse_int()) & 0xFF) == RObjectType.LIST.value:
            info = parse_r_object_info(flags)
            has = (info.attributes, info.tag, True)
            members.append((info, *(self.parse_R_object(references) if each else None for each in has)))
        if kind == _RAW:
            self._skip_bytes()
        self._flags = flags - kind + (_READ_AS[kind].value if kind in _READ_AS else kind)
        rest = super().parse_R_object(references)
        for info, attributes, tag, value in reversed(members):
            rest = RObject(info, (value, rest), attributes, tag)
        return rest

    def _skip_bytes(self) -> None:
        length = self.parse_int()
        if isinstance(self, ParserASCII):
            deque(islice(self.file, length), maxlen=0)  # a line for each
        else:
            self.parse_string(length)

    def _parse_bytecode(self, reference_list: Any, *_: Any, **__: Any) -> Any:
        """The library loses its place in some compiled functions, such as those in a Cox model."""
        self.parse_int()
        kind, pending = _CODE, 1
        while pending > 0:
            if kind == _REPEATED:
                self.parse_int()
                kind = self.parse_int()
            if kind == _REPEAT:
                self.parse_int()
            else:
                for _item in range(2 if kind in _WITH_ATTRIBUTES else 1):
                    self.parse_R_object(reference_list)
            # Code is followed by its constants, and a pair by its halves. Each starts with its own kind.
            pending += (self.parse_int() if kind == _CODE else 2 * (kind in _PAIRS)) - 1
            kind = self.parse_int() if pending > 0 else kind


def _compact_forms(source: str) -> dict[bytes, Any]:
    """R stores `1:n` as three numbers, and `as.character(x)` as x.

    The library would expand a sequence of any length, and cuts a falling one short.
    """
    cells = 0

    def sequence(state: RObject) -> tuple[Any, np.ndarray]:
        nonlocal cells
        length, start, step = state.value
        cells += int(length)
        limits.check_shape(source, int(length), 1)
        limits.check(source, cells, limits.MAX_CELLS, "cells")
        return state.info, start + step * np.arange(int(length))

    own = {b"compact_intseq": sequence, b"compact_realseq": sequence}
    return {**DEFAULT_ALTREP_MAP, **own, b"deferred_string": DEFAULT_ALTREP_MAP[b"wrap_real"]}
