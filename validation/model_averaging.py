"""`python -m validation.model_averaging`: `het fit` and `het apply` at real sites, each held out in turn.

It prints the table of model_averaging.md, and needs the folder `sites` of MLHET_REFERENCE_DATA.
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
HEADS = [
    "Sites",
    "One other site's model",
    "Their average",
    "Pooled rows",
    "Points lost",
    "Largest gap to `het sites`",
    "In the promised range",
    "Stops for units: pooled, average",
]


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


def applied(models: object, rows: pd.DataFrame) -> tuple[mlhet.Result, bool]:
    """Also whether it first stopped for other units, which no site here has."""
    try:
        return mlhet.apply_model(models, rows, missing="impute"), False
    except Stop:
        return mlhet.apply_model(models, rows, missing="impute", extrapolate=True), True


def row(name: str, table: pd.DataFrame) -> str:
    sizes = pd.crosstab(table.site, table.label).min(axis=1)
    table = table[table.site.map(sizes) >= FEWEST_OF_A_CLASS]
    whole = mlhet.site_heterogeneity(table, repeats=1)
    quick = {"features": list(dict.fromkeys(map(whole.audit.column_of, whole.audit.features))), "repeats": 1}
    models = {site: mlhet.fit_model(rows, **quick).model for site, rows in table.groupby("site")}
    aucs, gaps, kept, stops = [], [], 0, []
    for site, rows in table.groupby("site"):
        average, stopped = applied({other: model for other, model in models.items() if other != site}, rows)
        pooled, stopped_too = applied(mlhet.fit_model(table[table.site != site], folds=2, **quick), rows)
        singles = [each.auc.value for each in average.effect.overall[1:]]
        aucs.append((np.mean(singles), average.auc.value, pooled.auc.value))
        gaps.append(np.abs(pooled.scores - whole.held_out.scores[whole.held_out.sites == site]).max())
        kept += pooled.auc.low <= pooled.promised.high and pooled.auc.high >= pooled.promised.low
        stops.append((stopped_too, stopped))
    means = np.average(aucs, axis=0, weights=[model.information for model in models.values()])
    cells = [name, len(models), *(f"{mean:.3f}" for mean in means), f"{100 * (means[2] - means[1]):.1f}"]
    cells += [f"{max(gaps):.0e}", kept, "{}, {}".format(*np.sum(stops, axis=0))]
    return f"| {' | '.join(map(str, cells))} |"


if __name__ == "__main__":
    print(f"| Cohort | {' | '.join(HEADS)} |\n|---|{'--:|' * len(HEADS)}")
    for name, table in cohorts():
        print(row(name, table), flush=True)
