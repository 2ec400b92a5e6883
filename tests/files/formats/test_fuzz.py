"""Any bytes give a table or an InputError. MLHET_FUZZ_CASES sets the length of a run."""

import gzip
import io
import os
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from mlhet import InputError
from mlhet.core.data.reading import Reading
from mlhet.core.data.summary import summarise
from mlhet.core.effects.loading import guess_columns, load_scores
from mlhet.files.tables import read_table
from tests.files.cells import rows_of

CASES = int(os.environ.get("MLHET_FUZZ_CASES", 100))
FRAME = pd.DataFrame({"id": [f"s{i}" for i in range(40)], "label": [0, 1] * 20, "score": np.arange(40) / 7})
TOKENS = [
    *',,,;;\t\t  |\n\n\n\r""#%.-01\0\ufeffé−²',
    *(
        "label",
        "score",
        "id",
        "NA",
        "None",
        "0.5",
        "1,234",
        "1e999",
        "inf",
        "sep=",
        "Total",
        "9" * 4400,
        "5%",
        "true",
    ),
]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


ORIGINALS = {
    "csv": lambda: FRAME.to_csv().encode(),
    "german": lambda: FRAME.to_csv(sep=";", decimal=",", index=False).encode("utf-16"),
    "spaces": lambda: FRAME.to_string().encode(),
    "gzip": lambda: gzip.compress(FRAME.to_csv().encode(), mtime=0),
    "xlsx": lambda: written(lambda file: FRAME.to_excel(file, engine="openpyxl")),
    "parquet": lambda: written(FRAME.to_parquet),
    "npy": lambda: written(lambda file: np.save(file, FRAME[["label", "score"]].to_records())),
    "mat6": lambda: written(lambda file: savemat(file, {"s": {k: FRAME[k].to_numpy()[:4] for k in FRAME}})),
    "mat7": lambda: written(lambda file: savemat(file, {"x": np.eye(9)}, do_compression=True)),
    "octave": lambda: (
        b"# Created by Octave\n# name: x\n# type: matrix\n# rows: 2\n# columns: 2\n 1 0.5\n 0 0.2\n"
    ),
}


def mutated(data, draw):
    data = bytearray(data)
    for _ in range(draw.choice([1, 1, 2, 6])):
        at = draw.randrange(len(data) + 1)
        removed, added = draw.choice(
            [
                (1, draw.randbytes(1)),
                (1, draw.randbytes(1)),
                (0, draw.choice(TOKENS).encode()),
                (9, b""),
                (10**6, b""),
            ]
        )
        data[at : at + removed] = added
    return bytes(data)


def use(path, data, draw):
    """Whether the bytes were a table. Whatever else goes wrong is raised."""
    path.write_bytes(data)
    reading = Reading(
        decimal=draw.choice([None, None, ".", ","]), header=draw.choice([None, None, True, False])
    )
    try:
        table = read_table(path, reading)
    except InputError:
        return False
    with suppress(InputError):
        load_scores(table)
    guess_columns(table)
    assert len(rows_of(table)) == table.n_rows
    for name in table.names:
        assert len(table[name].levels().codes) == len(table[name].ids()) == table.n_rows
        summarise(table[name])
        with suppress(InputError):
            assert len(table[name].numbers()) == table.n_rows
    return True


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ORIGINALS)
def test_damaged_files(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("mlhet.files.formats.text._LONGEST_PIECE", 200)
    original, draw = ORIGINALS[kind](), random.Random(kind)
    (path := tmp_path / "file").write_bytes(original)
    assert read_table(path).n_rows > 1
    for _ in range(CASES // 50 if kind.startswith("mat") else CASES):  # each starts a process
        use(path, mutated(original, draw), draw)


@pytest.mark.filterwarnings("error")
def test_random_text(tmp_path):
    draw = random.Random(0)
    texts = (
        "".join(draw.choices([*draw.sample(TOKENS, 8), "\n"], k=draw.randrange(60))) for _ in range(5 * CASES)
    )
    tables = sum(use(tmp_path / "file", text.encode(), draw) for text in texts)
    assert 0 < tables < 5 * CASES
