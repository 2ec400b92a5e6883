"""How often the reader drops a value, or stops, in real tables: the figures of reading.md.

    python -m validation.reading FOLDER [--each]

FOLDER holds CSV files that R or pandas wrote, so that pandas gives their rows and their empty cells.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from mlhet import InputError
from mlhet.core.data.codes import find_codes
from mlhet.files.tables import read_table

MOST_GROUPS = 30


def events_in(path: Path) -> Iterator[tuple[str, int, str]]:
    """Each column is read as numbers if it holds them, and as names if it has few enough to be a site."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=["", "NA", "NaN"], low_memory=False)
    try:
        table = read_table(path)
    except InputError as error:
        yield "files refused", 1, error.message
        return
    frame = frame.dropna(how="all")
    if (table.n_rows, len(table.names)) != frame.shape:
        yield "files of another shape", 1, f"{table.n_rows} by {len(table.names)}, not {frame.shape}"
        return
    for column, (_, cells) in zip(table.columns.values(), frame.items(), strict=True):
        uses = ["numbers"] * column.is_numeric + ["names"] * (cells.nunique() <= MOST_GROUPS)
        for use in uses:
            yield f"columns read as {use}", 1, ""
            try:
                absent = pd.isna(column.numbers()) if use == "numbers" else column.levels().codes < 0
            except InputError as error:
                yield f"stops among {use}", 1, error.message.partition(", column ")[2][:90]
                continue
            if len(lost := cells[absent].dropna()):
                yield f"values dropped among {use}", len(lost), f"{column.name}: {lost.unique()[:4].tolist()}"


def planted_in(path: Path) -> Iterator[tuple[str, int, str]]:
    """Each measurement is scaled until its real maximum is 999; and given five 999s, if it stays below."""
    for _, cells in pd.read_csv(path, low_memory=False).select_dtypes("number").iloc[:, :30].items():
        values = cells.dropna().to_numpy(float)
        if len(values) >= 30 and cells.nunique() > 10 and 0 < (top := values.max()) < np.inf:
            scaled = np.where(values == top, 999, values * 999 / top)
            yield f"a real maximum of 999 is {find_codes(scaled).get(999, 'real')}", 1, ""
            if top < 999:
                yield f"five added 999s are {find_codes(np.append(values, [999] * 5))[999]}", 1, ""


def main() -> None:
    totals: Counter[str] = Counter()
    for path in sorted(Path(sys.argv[1]).glob("*.csv")):
        totals["tables"] += 1
        for event, count, detail in chain(events_in(path), planted_in(path)):
            totals[event] += count
            if detail and "--each" in sys.argv:
                print(f"{event}: {path.stem}, {count}, {detail}")
    for event, count in sorted(totals.items()):
        print(f"{count:>7,} {event}")


if __name__ == "__main__":
    main()
