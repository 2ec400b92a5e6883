"""Random messy tables. MLHET_PROPERTY_CASES sets the length of a run."""

import csv
import io
import os
import random

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from mlhet import effect_sizes
from mlhet.files.tables import read_table
from tests.files.writers import WRITERS

CASES = int(os.environ.get("MLHET_PROPERTY_CASES", 4))
AWKWARD = [
    *("total", "Total", "mean", "max", "N", "sum", "count", "None", "label", "score", "site", "sep"),
    *("% neutrophils", "#12", "# of visits", "//x", "St Mary's, east", 'the "new" one', "Zürich", "a;b"),
    *("Note: see above", "(n = 3)", "1.1", "1.10", "007", "A/a", "A/A", "a/a", "<65", "=x"),
]
CLASSES = [(1, 0), (1, -1), (2, 1), ("case", "control"), ("patient", "healthy"), ("+", "-")]


def messy_frame(draw):
    """A frame as it is saved; and what it means: each usable row's class, score and site."""
    n, (positive, negative) = draw.randint(40, 90), draw.choice(CLASSES)
    sites = ["north", *draw.sample([name for name in AWKWARD if name != "=x"], 3)]
    sites = list({name.casefold(): name for name in sites}.values())
    digits = draw.choice([1, 3, 8])
    truth = pd.DataFrame({"is_case": [i % 2 == 0 for i in range(n)], "site": draw.choices(sites, k=n)})
    truth["score"] = [round(draw.gauss(is_case, 1), digits) for is_case in truth["is_case"]]
    labels = [positive if is_case else negative for is_case in truth["is_case"]]
    if isinstance(positive, str):
        labels = [draw.choice([label] * 8 + [label.upper(), f" {label.title()} "]) for label in labels]
    scores, spoilt = truth["score"].tolist(), draw.sample(range(n), 8)
    for i in spoilt[:4]:
        scores[i] = draw.choice([None, -999, -9999, 9999, -99])
    for i in spoilt[4:]:
        labels[i] = draw.choice([None, "NA"] if isinstance(positive, str) else [None, -9, 99])
    columns = [("label", labels), ("score", scores), ("site", truth["site"])]
    draw.shuffle(columns)
    return pd.DataFrame(dict(columns)), truth.drop(spoilt), positive


def text(encoding="utf-8", title="", **options):
    return lambda frame, path: path.write_bytes((title + frame.to_csv(**options)).encode(encoding))


FORMATS = {
    **WRITERS,
    "pandas.csv": text(na_rep="NaN"),
    "unicode.txt": text("utf-16", sep="\t", index=False, na_rep="#N/A", lineterminator="\r\n"),
    "german.csv": text("cp1252", "Übersicht;;\n\n", sep=";", decimal=",", index=False),
    "spaces.txt": text(sep=" ", index=False, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC),
}
READ_IN_A_PROCESS = ("dta", "sav", "xpt", "mat")


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_and_the_api_give_the_rows_classes_and_result_that_were_meant(mlhet, tmp_path, format):
    for seed in range(1 + CASES // 6 if format.endswith(READ_IN_A_PROCESS) else CASES):
        frame, truth, positive = messy_frame(random.Random(f"{format} {seed}"))
        FORMATS[format](frame, path := tmp_path / f"{seed}.{format}")
        meant = {
            site: (
                rows["is_case"].sum(),
                (~rows["is_case"]).sum(),
                roc_auc_score(rows["is_case"], rows["score"]),
            )
            for site, rows in truth.groupby("site")
            if rows["is_case"].nunique() == 2
        }
        command = mlhet("effect", path, "--by", "site", f"--positive={positive}", "--json").json["results"]
        api = effect_sizes(frame["label"], frame["score"], by=frame["site"], positive=positive).results
        assert read_table(path).n_rows == len(frame), seed
        assert sorted(row["name"] for row in command) == sorted(set(frame["site"])), seed
        for row, same in zip(command, api, strict=True):
            assert (row["name"], row["n_dropped"], row["threshold"]) == (
                same.name,
                same.n_dropped,
                same.threshold,
            )
            if same.name in meant:
                found = row["n_positive"], row["n_negative"], row["auc"]["value"]
                assert found == (same.n_positive, same.n_negative, same.auc.value), seed
                assert found == pytest.approx(meant[same.name]), seed


def valid_rows(draw):
    """A header and rows that all hold data: an awkward name, and numbers that sum up nothing."""
    n, width = draw.choice([2, 3, 5, 12, 45, 130]), draw.randint(1, 3)
    names = draw.choices(draw.choice([AWKWARD, draw.sample(AWKWARD, 2)]), k=n)
    if draw.random() < 0.5:
        names = [name if draw.random() < 0.2 or i in (0, n - 1) else f"s{i}" for i, name in enumerate(names)]
    if 2 * sum(name[0].isdigit() for name in names) >= n:
        return valid_rows(draw)  # among numbers, a word does not fit
    rows = [[f"{draw.gauss(0, 9):.6f}" for _ in range(width)] for _ in range(n)]
    for row in rows:
        if width > 1 and n > 5 and draw.random() < 0.1:
            row[draw.randrange(width)] = draw.choice(["", "NA"])
    place = draw.choice([0, 0, width])
    header = [*(f"x{j}" for j in range(width))]
    return [
        [*row[:place], name, *row[place:]]
        for name, row in zip(["name", *names], [header, *rows], strict=True)
    ]


def test_no_row_of_data_is_dropped_whatever_its_name_and_place(tmp_path):
    for seed in range(100 * CASES):
        draw = random.Random(seed)
        header, *rows = valid_rows(draw)
        file, end = io.StringIO(), draw.choice(["\n", "\r\n"])
        quoting = draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(file, delimiter=draw.choice(",;\t|"), lineterminator=end, quoting=quoting).writerows(
            [header, *rows]
        )
        (path := tmp_path / "table").write_bytes(
            file.getvalue().removesuffix(draw.choice(["", end])).encode()
        )
        assert read_table(path)["name"].texts() == [row[header.index("name")] for row in rows], (
            file.getvalue()
        )
