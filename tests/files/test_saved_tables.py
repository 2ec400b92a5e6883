"""Each kind of table, saved as other programs save it, gives the clean file's result."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat


def windows(frame, path):
    frame.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def excel_unicode_text(frame, path):
    frame.to_csv(path, index=False, sep="\t", encoding="utf-16", lineterminator="\r\n", na_rep="#N/A")


def excel(frame, path):
    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        frame.to_excel(book, index=False, startrow=2, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Supplementary table 2"


def german(frame, path):
    table = frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\n", na_rep="#NV")
    table = table.replace("\n", ";\r\n")
    path.write_bytes(f"Übersicht März;;\r\n;;\r\n{table};;;\r\n".encode("cp1252"))


def r_write_csv(frame, path):
    numbered = frame.set_axis([str(i + 1) for i in range(len(frame))])
    path.write_text(numbered.to_csv(quoting=csv.QUOTE_NONNUMERIC, na_rep="NA").replace('"NA"', "NA"))


def r_write_table(frame, path):
    r_write_csv(frame, path)
    path.write_text(path.read_text().removeprefix('"",').replace(",", " "))


def matlab(frame, path):
    columns = {name: frame[name].to_numpy()[:, None] for name in frame}
    savemat(path, {name: np.asarray(column) for name, column in columns.items()}, do_compression=True)


def gzipped(frame, path):
    path.write_bytes(gzip.compress(frame.to_csv().encode()))


def parquet(frame, path):
    frame.to_parquet(path)


COMMANDS = {
    "scores": "effect {} --by site",
    "sites": "het sites {} --features *_thickness,sex",
    "studies": "het curve {}",
    "weights_north": "het estimate --weights {} {samples}/weights_south.csv",
    "trial": "itr fit {} --arm arm --outcome improvement --markers crp,smoker",
}


@pytest.mark.parametrize("sample", COMMANDS)
def test_every_way_of_saving(mlhet, samples, tmp_path, sample):
    path = tmp_path / f"{sample}.csv"
    frame = pd.read_csv(samples / path.name)

    def result():
        found = mlhet(
            *(word.format(path, samples=samples) for word in COMMANDS[sample].split()), "--json"
        ).json
        del found["notes"]
        return found

    path.write_bytes((samples / path.name).read_bytes())
    clean = result()
    for save in (
        windows,
        excel_unicode_text,
        excel,
        german,
        r_write_csv,
        r_write_table,
        matlab,
        gzipped,
        parquet,
    ):
        save(frame, path)
        assert result() == clean, save.__name__
