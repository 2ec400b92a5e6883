"""Write the tables that packages ship, as CSV: `python -m validation.reading_tables FOLDER`.

It needs statsmodels, lifelines, scikit-survival, and Rscript with the packages that reading.md lists.
"""

import subprocess
import sys
from collections.abc import Iterator
from inspect import getmembers
from pathlib import Path

import lifelines.datasets
import pandas as pd
import sklearn.datasets
import sksurv.datasets
import statsmodels.datasets

FROM_R = r"""
listed <- data(package = .packages(all.available = TRUE))$results
for (i in seq_len(nrow(listed))) try({
  package <- listed[i, "Package"]
  name <- sub(" .*", "", listed[i, "Item"])
  loaded <- new.env()
  data(list = sub(".*\\((.*)\\)", "\\1", listed[i, "Item"]), package = package, envir = loaded)
  d <- loaded[[name]]
  if (is.matrix(d) && !is.null(colnames(d))) d <- as.data.frame(d)
  is_flat <- is.data.frame(d) && all(sapply(d, function(x) is.atomic(x) && is.null(dim(x))))
  if (is_flat && nrow(d) >= 5 && nrow(d) <= 50000 && ncol(d) >= 2)
    write.csv(d, sprintf("%s__%s.csv", package, name), row.names = FALSE)
}, silent = TRUE)
"""
SURVIVAL = ("aids", "breast_cancer", "flchain", "gbsg2", "whas500", "veterans_lung_cancer", "bmt", "cgvhd")


def from_python() -> Iterator[tuple[str, pd.DataFrame]]:
    for name, module in getmembers(statsmodels.datasets):
        if hasattr(module, "load_pandas"):
            yield f"statsmodels__{name}", module.load_pandas().data
    for name, load in getmembers(lifelines.datasets):
        if name.startswith("load_"):
            yield f"lifelines__{name.removeprefix('load_')}", load()
    for name in SURVIVAL:
        features, outcome = getattr(sksurv.datasets, f"load_{name}")()
        yield f"sksurv__{name}", pd.concat([features, pd.DataFrame(outcome)], axis=1)
    for name in ("iris", "wine", "breast_cancer", "diabetes", "digits", "linnerud"):
        yield f"sklearn__{name}", getattr(sklearn.datasets, f"load_{name}")(as_frame=True).frame


def main() -> None:
    (folder := Path(sys.argv[1])).mkdir(exist_ok=True)
    subprocess.run(["Rscript", "-"], input=FROM_R, text=True, cwd=folder, check=True)
    for name, frame in from_python():
        if 5 <= len(frame) <= 50_000 and frame.shape[1] > 1:
            frame.to_csv(folder / f"{name}.csv", index=False)


if __name__ == "__main__":
    main()
