"""Real multi-site tables, from the folder `sites` of MLHET_REFERENCE_DATA. README.md credits them."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from validation.heterogeneity.studies import Study


def _reference(name: str, read: Callable[[Path], pd.DataFrame] = pd.read_csv) -> pd.DataFrame | None:
    path = Path(os.environ.get("MLHET_REFERENCE_DATA", "")) / "sites" / name
    return read(path) if path.exists() else None


@cache
def abide() -> pd.DataFrame | None:
    """ABIDE I, with the columns subject, site, asd, age and sex, and then brain measures."""
    return _reference("abide1_freesurfer6.csv")


@cache
def impact() -> pd.DataFrame | None:
    """The data set `impact` of the R package metamisc."""

    def read(path: Path) -> pd.DataFrame:
        import rdata

        return next(iter(rdata.read_rda(path).values()))

    return _reference("impact.rda", read)


def _study(features: pd.DataFrame, label: pd.Series, site: pd.Series) -> Study:
    """Complete rows, at the sites with five or more of each class."""
    values = pd.get_dummies(features, drop_first=True).to_numpy(float)
    study = Study(values, label.to_numpy(int), pd.factorize(site)[0]).only(~np.isnan(values).any(axis=1))
    fewest = pd.crosstab(study.site, study.label).min(axis=1)
    return study.only(fewest[study.site].to_numpy() >= 5)


def _is_older(table: pd.DataFrame) -> pd.Series:
    return table.age > table.groupby("site").age.transform("median")


@cache
def tasks() -> dict[str, Study]:
    """Labels to tell from real features, in the cohorts that are at hand."""
    found = {}
    if (table := _reference("fcon1000.csv.gz")) is not None:
        brain = table.drop(columns=["sub_id", "age", "sex", "site"]).select_dtypes("number")
        found["FCON1000, sex"] = _study(brain, table.sex == 1, table.site)
        found["FCON1000, older half"] = _study(brain, _is_older(table), table.site)
    if (table := abide()) is not None:
        for name, label in {
            "older half": _is_older(table),
            "sex": table.sex == "M",
            "autism": table.asd,
        }.items():
            found[f"ABIDE, {name}"] = _study(table.iloc[:, 5:], label, table.site)
    if (table := _reference("colorectal.csv.gz")) is not None:
        found["Colorectal cancer"] = _study(table.filter(like="s__"), table.label == "CRC", table.site)
    if (table := impact()) is not None:
        found["IMPACT, death"] = _study(
            table.drop(columns=["name", "type", "mort"]), table.mort, table["name"]
        )
    return found
