"""Which tables make `effect`, `compare` and `calibration` stop and ask about the study's design.

    python -m validation.stops FOLDER

FOLDER holds CSV files. Each column of two values is tried as the label, beside a score of pure noise, so
every other column is free to raise a question. Whether a stop was needed is for the reader to judge.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from mlhet import InputError
from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.data.frames import as_table
from mlhet.core.effects.loading import load_scores
from mlhet.core.effects.options import ScoreColumns

SCORE = "added_score"


def questions_on(frame: pd.DataFrame) -> Iterator[tuple[str, Stop | None]]:
    """Each label that could be analysed, and the first question that it raises."""
    table = as_table(frame.assign(**{SCORE: np.random.default_rng(0).random(len(frame))}))
    for label in frame.columns[frame.nunique() == 2]:
        try:
            last = table[label].levels_as_written.names[-1]
            load_scores(table, ScoreColumns(label=label, positive=last, score=[SCORE]))
        except Stop as stop:
            yield label, stop
        except InputError:
            continue
        else:
            yield label, None


def main(folder: Path) -> None:
    tables = labels = 0
    print("| Table | Label | Question |\n|---|---|---|")
    for path in sorted(folder.glob("*.csv")):
        found = list(questions_on(pd.read_csv(path, low_memory=False)))
        tables, labels = tables + bool(found), labels + len(found)
        for label, stop in found:
            if stop:
                print(f"| {path.stem} | {label} | {stop.answers[0].mention} |", flush=True)
    print(f"\n{labels} labels in {tables} tables")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
