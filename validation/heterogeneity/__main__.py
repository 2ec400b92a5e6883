"""Print the measured tables of docs/methods/heterogeneity.md.

The rows on ABIDE and IMPACT need those tables in the folder `sites` of MLHET_REFERENCE_DATA.
"""

import argparse

from mlhet.core.work import as_worker, one_blas_thread
from validation.heterogeneity import classifiers, confounds, coverage, planner, weights

TABLES = {
    "f": coverage.f_table,
    "population": coverage.population_table,
    "confounds": confounds.confounds_table,
    "mixtures": confounds.mixtures_table,
    "power": confounds.power_table,
    "adjusted": confounds.adjusted_auc_table,
    "auc": classifiers.auc_table,
    "range": classifiers.range_table,
    "planner": planner.planner_table,
    "ceiling": planner.ceiling_table,
    "weights": weights.weights_table,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tables", nargs="*", help=f"Some of: {', '.join(TABLES)}. By default, all.")
parser.add_argument("--replicates", type=int, default=200)
given = parser.parse_args()
if unknown := set(given.tables) - set(TABLES):
    parser.error(f"no such table: {', '.join(unknown)}")
for name in given.tables or TABLES:
    with one_blas_thread(), as_worker():
        for i, row in enumerate(TABLES[name](given.replicates)):
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
            if i == 0:
                print("|---" * len(row) + "|")
    print()
