"""`python -m validation.model_averaging`: the average of the other sites' models against pooled training.

Each site is held out in turn. It needs the tables in the folder `sites` of MLHET_REFERENCE_DATA.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mlhet
from mlhet.core.data.assumptions.stop import Stop
from mlhet.core.heterogeneity.portable.model import FEWEST_OF_A_CLASS

FOLDER = Path(os.environ.get("MLHET_REFERENCE_DATA", "")) / "sites"


def cohorts() -> Iterator[tuple[str, pd.DataFrame]]:
    """Each with the columns site and label, and its features."""
    import rdata

    fcon = pd.read_csv(FOLDER / "fcon1000.csv.gz").drop(columns=["sub_id", "age"])
    yield "FCON1000, sex", fcon.rename(columns={"sex": "label"})
    cancer = pd.read_csv(FOLDER / "colorectal.csv.gz").drop(columns=["age", "gender"])
    yield "Colorectal cancer", cancer.assign(label=1 * (cancer.label == "CRC"))
    (impact,) = rdata.read_rda(FOLDER / "impact.rda").values()
    impact = impact.rename(columns=str).rename(columns={"name": "site", "mort": "label"}).drop(columns="type")
    yield "IMPACT, death", impact.assign(site=impact.site.astype(str), label=impact.label.astype(int))


def row(name: str, table: pd.DataFrame) -> str:
    sites = {
        site: rows
        for site, rows in table.groupby("site")
        if np.bincount(rows.label.astype(int), minlength=2).min() >= FEWEST_OF_A_CLASS
    }
    models = {site: mlhet.fit_model(rows, repeats=1).model for site, rows in sites.items()}
    pooled = {each.name: each.auc.value for each in mlhet.site_heterogeneity(pd.concat(sites.values())).sites}
    aucs, weights, stops = [], [], 0
    for site, rows in sites.items():
        others = {other: model for other, model in models.items() if other != site}
        try:
            result = mlhet.apply_model(others, rows, missing="impute")
        except Stop:
            result, stops = mlhet.apply_model(others, rows, missing="impute", extrapolate=True), stops + 1
        average, *singles = (each.auc.value for each in result.effect.overall)
        aucs.append((np.mean(singles), average, pooled[site]))
        weights.append(models[site].information)
    single, average, whole = np.average(aucs, axis=0, weights=weights)
    cells = f"{single:.3f} | {average:.3f} | {whole:.3f} | {100 * (whole - average):.1f} | {stops}"
    return f"| {name} | {len(sites)} | {cells} |"


if __name__ == "__main__":
    print(
        "| Cohort | Sites | One other site's model | Average | Pooled rows | Points lost | Stops for units |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, table in cohorts():
        print(row(name, table), flush=True)
