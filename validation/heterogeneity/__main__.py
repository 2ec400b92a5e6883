"""Print the measured tables of README.md, beside this file.

The rows on real cohorts need their tables in the folder `sites` of MLHET_REFERENCE_DATA.
"""

import argparse

from mlhet.core.work import as_worker, one_blas_thread
from validation.heterogeneity import classifiers, confounds, planner, planted, weights

TABLES = {
    "planted": planted.planted_table,
    "real": planted.real_table,
    "confounds": confounds.confounds_table,
    "power": confounds.power_table,
    "adjusted": confounds.adjusted_auc_table,
    "auc": classifiers.auc_table,
    "range": classifiers.range_table,
    "equations": planner.equations_table,
    "pilots": planner.pilots_table,
    "simulated-pilots": planner.simulated_pilots_table,
    "weights": weights.weights_table,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tables", nargs="*", help=f"Some of: {', '.join(TABLES)}. By default, all.")
parser.add_argument("--replicates", type=int, default=100)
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
