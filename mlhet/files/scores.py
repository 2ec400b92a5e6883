"""Files of true labels and scores."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mlhet.core.data.combining import FILE
from mlhet.core.data.reading import Reading
from mlhet.core.effects.loading import load_scores, needed_columns
from mlhet.core.effects.options import ScoreColumns
from mlhet.core.effects.sample import ScoreSample
from mlhet.files.tables import read_each, read_table


def read_samples(paths: Sequence[Path], reading: Reading, columns: ScoreColumns) -> list[ScoreSample]:
    """A sample for each file; or with `--by file`, one sample whose groups are the files.

    A file of labels and a file of scores are one sample.
    """
    if len(paths) > 1 and (columns.by or "").strip().casefold() == FILE:
        return [load_scores(read_table(paths, reading), columns)]
    needed = partial(needed_columns, columns=columns)
    return [load_scores(table, columns) for table in read_each(paths, reading, needed)]
