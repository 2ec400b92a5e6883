"""Write a pandas frame in every format that a library can write: `WRITERS[ending](frame, path)`.

The frame has columns of floats, whole numbers or text, with NaN or None where a value is missing. Its
names must suit Stata and SPSS: letters, digits and underscores. Workbooks keep 15 digits of a number.
"""

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import rdata
import xlwt
from pandas.api.types import is_numeric_dtype
from scipy.io import savemat


def arrays(frame, text=str):
    """Text as `str` or `object`, and empty where it is missing."""
    return {
        name: column.to_numpy() if is_numeric_dtype(column) else column.fillna("").to_numpy().astype(text)
        for name, column in frame.items()
    }


def plain(frame):
    return pd.DataFrame(arrays(frame, object))


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, row in enumerate([list(frame), *frame.astype(object).to_numpy().tolist()]):
        for j, value in enumerate(row):
            if pd.notna(value):
                sheet.write(i, j, value)
    book.save(str(path))


def write_mat_73(variables, path):
    """As MATLAB's `save -v7.3`. A dict is a struct, and an array of objects a cell array."""

    def put(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, content in value.items():
                put(node, field, content)
        elif isinstance(value, str):
            node, kind = (
                group.create_dataset(name, data=np.frombuffer(value.encode("utf-16-le"), "<u2")[:, None]),
                "char",
            )
            if not value:
                node.attrs["MATLAB_empty"] = 1
        elif value.dtype == object:
            cells = file.require_group("#refs#")
            references = [put(cells, str(len(cells)), cell).ref for cell in value]
            node, kind = group.create_dataset(name, data=[references], dtype=h5py.ref_dtype), "cell"
        else:
            node, kind = group.create_dataset(name, data=np.atleast_2d(value.T).astype(float)), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512, track_order=True) as file:
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_parquet_folder(frame, path):
    path.mkdir()
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), 12)):
        frame.iloc[rows].to_parquet(path / f"part-{number}.parquet", index=False)


def _for_r(frame):
    return pd.DataFrame(
        {name: c if is_numeric_dtype(c) else c.astype("category") for name, c in frame.items()}
    )


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "csv.bz2": lambda frame, path: frame.to_csv(path, index=False),
    "csv.xz": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, double_precision=15),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "xls": write_xls,
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "parts": write_parquet_folder,
    "dta": lambda frame, path: plain(frame).to_stata(path, write_index=False, version=118),
    "sav": lambda frame, path: pyreadstat.write_sav(plain(frame), str(path)),
    "xpt": lambda frame, path: pyreadstat.write_xport(plain(frame), str(path)),
    "rds": lambda frame, path: rdata.write_rds(path, _for_r(frame)),
    "rda": lambda frame, path: rdata.write_rda(path, {"data": _for_r(frame)}),
    "npy": lambda frame, path: np.save(
        path, np.rec.fromarrays(list(arrays(frame).values()), names=list(frame))
    ),
    "npz": lambda frame, path: np.savez(path, **arrays(frame)),
    "mat": lambda frame, path: savemat(path, arrays(frame, object)),
    "v73.mat": lambda frame, path: write_mat_73(arrays(frame, object), path),
}
