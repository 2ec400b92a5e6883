"""A column as a binary file stores it. This module is light, since a reader's own process imports it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from mlhet.core.data.cells import spell
from mlhet.core.errors import listing


class StoredColumn(NamedTuple):
    name: str
    values: Any
    """Anything that `as_column` takes."""
    labels: Mapping[Any, str] | None = None
    """Names for its numbers, or for its codes in letters."""
    remark: str = ""

    def as_time(self, seconds: float, since: str | None = None) -> "StoredColumn":
        """Its numbers count units of so many seconds: dates `since` a day, or else durations."""
        milliseconds = np.round(self.values.astype(float) * (seconds * 1000))
        spans = np.where(abs(milliseconds) < 1e18, milliseconds, np.nan).astype("m8[ms]")
        return self._replace(values=np.datetime64(since, "ms") + spans if since else spans, labels=None)

    def without(self, ranges: Iterable[tuple[Any, Any]]) -> "StoredColumn":
        """The column less the values that its file declares missing, given as (lowest, highest)."""
        values = self.values
        is_text = values.dtype == object
        absent = np.zeros(len(values), bool)
        for low, high in ranges:
            absent |= values == low if is_text else (values >= low) & (values <= high)
        if not absent.any():
            return self
        codes = listing((code if is_text else spell(code) for code in np.unique(values[absent])), 4)
        return self._replace(
            values=np.where(absent, np.array(None) if is_text else np.nan, values),
            remark=f"{codes} in {self.name} taken as missing, as the file declares",
        )
