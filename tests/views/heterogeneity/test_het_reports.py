import pandas as pd
import pytest

import mlhet
from mlhet.views import report_of
from mlhet.views.report import Forest, ReportTable


@pytest.fixture
def sites(samples):
    return mlhet.site_heterogeneity(pd.read_csv(samples / "sites.csv"), model="lda", repeats=1)


def unexplained(result):
    """The rows that are measures, not a user's own sites or features, and that lack a sentence."""
    report, found = report_of(result), set()
    for block in report.blocks():
        if isinstance(block, ReportTable) and block.columns[0] not in (
            "Site",
            "Trained at",
            "First",
            "Feature",
        ):
            found.update(row[0] for row in block.rows if isinstance(row[0], str))
        elif isinstance(block, Forest):
            found.update(name for name, _ in block.summaries)
    assert report.methods
    return found - set(report.glossary)


def test_every_measure_is_explained(sites):
    for result in (
        mlhet.predict_accuracy(d=2, f=0.5, n_features=10, per_class=20),
        mlhet.plan_study(d=2, f=0.5, n_features=10, per_class=20, target=0.7),
        mlhet.accuracy_curve(),
        mlhet.estimate_f(train_accuracy=0.8, test_accuracy=0.7),
        mlhet.compare_weights([[1, 2], [2, 1]]),
        sites,
    ):
        assert not unexplained(result)


def test_the_calculators_verdict():
    verdict = report_of(mlhet.predict_accuracy(d=2, f=0.5)).verdict
    assert verdict == "Expect 84% where you trained, and 69% at a new site."


def test_a_site_opens_its_roc_and_a_feature_its_effects(sites):
    sections = {section.name: section.blocks for section in report_of(sites).sections}
    table, worst = (
        sections["Threshold"][-1],
        min(sites.sites, key=lambda s: min(s.sensitivity, s.specificity)),
    )
    roc = table.opens(0, 0).blocks[0].series[1]
    assert table.rows[0][0] == worst.name == table.opens(0, 0).name
    area = sum((roc.x[1:] - roc.x[:-1]) * (roc.y[1:] + roc.y[:-1]) / 2)
    assert area == pytest.approx(worst.auc.value, abs=0.005)  # the drawn curve leaves out single subjects
    assert sections["New site"][0].opens(1).name == sites.sites[1].name

    table = sections["Features"][1]
    feature = next(each for each in sites.features if each.name == table.rows[7][0])
    effects = dict(table.opens(7, 0).blocks[0].rows)
    assert (effects[feature.lowest_site].value, effects[feature.highest_site].value) == (
        feature.lowest,
        feature.highest,
    )
