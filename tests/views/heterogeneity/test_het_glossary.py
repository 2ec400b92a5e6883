import pandas as pd

import mlhet
from mlhet.views import report_of
from mlhet.views.heterogeneity.glossary import EQUATIONS, SITES
from mlhet.views.report import Forest, Table


def labels(*results):
    """Of the rows that are measures, rather than a user's own sites, features or numbers."""
    found = set()
    for block in (block for result in results for block in report_of(result).blocks()):
        if isinstance(block, Table) and block.columns[0] not in ("Site", "First", "Feature"):
            found.update(row[0] for row in block.rows if isinstance(row[0], str))
        elif isinstance(block, Forest):
            found.update(name for name, _ in block.summaries)
    return found


def test_the_calculators_rows_are_all_explained():
    assert set(EQUATIONS) == labels(
        mlhet.predict_accuracy(d=2, f=0.5, n_features=10, per_class=20),
        mlhet.plan_study(d=2, f=0.5, n_features=10, per_class=20, target=0.7),
        mlhet.accuracy_curve(),
        mlhet.estimate_f(train_accuracy=0.8, test_accuracy=0.7),
        mlhet.compare_weights([[1, 2], [2, 1]]),
        mlhet.convert(accuracy=0.8, n=100),
    )


def test_the_sites_rows_are_all_explained(samples):
    table = pd.read_csv(samples / "sites.csv")
    assert set(SITES) == labels(mlhet.site_heterogeneity(table, "diagnosis", "site", repeats=1))
