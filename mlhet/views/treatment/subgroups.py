"""The outcome by arm along a marker: shared by `itr explore`, `test` and `select`."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from mlhet.core.treatment.explore.subgroups import Subgroup
from mlhet.core.treatment.trial.patients import Labels, TrialSummary
from mlhet.views.report import Block, Cell, Chart, Curves, Forest, ReportTable, Section, Series
from mlhet.views.treatment.wording import arm_words, digits_for, measure_title


def null_methods(trial: TrialSummary) -> str:
    """To follow the methods of the tests."""
    clusters = " The null distributions came from flipping the signs of whole clusters."
    sites = (
        " Modifiers were tested within sites, and between sites only where they were the same for all of a "
        "site's patients (Fisher et al. 2017)."
    )
    return clusters * bool(trial.conduct.clusters) + sites * bool(trial.conduct.sites)


def outcome_chart(marker: str, groups: Sequence[Subgroup], labels: Labels) -> Chart:
    """Curves along a number. A category has no order, and gets a row for each level and arm."""
    ordered = [each for each in groups if not math.isnan(each.median)]
    if len(ordered) < 3:
        rows = [
            (f"{each.label}: {labels.names[a]}", each.everyone[a]) for each in groups for a in labels.shown
        ]
        return Forest(f"{marker}: the outcome by arm", measure_title(labels), rows)
    series = []
    for arm in labels.shown:
        points = [
            (each.median, each.everyone[arm]) for each in ordered if not math.isnan(each.everyone[arm].value)
        ]
        means = [mean for _, mean in points]
        band = [each.low for each in means], [each.high for each in means]
        series.append(
            Series(labels.names[arm], [x for x, _ in points], [each.value for each in means], band=band)
        )
    title = f"The outcome by arm along {marker}"
    return Curves(title, f"{marker} (each subgroup's median)", measure_title(labels), series)


def outcome_table(groups: Sequence[Subgroup], labels: Labels, most_printed: int | None = None) -> ReportTable:
    rows: list[list[Cell]] = [
        [each.label, each.n, *(each.everyone[a] for a in labels.shown)] for each in groups
    ]
    errors = [mean.se for each in groups for mean in each.everyone if mean.se]
    return ReportTable(
        f"{measure_title(labels)} under each arm, with 95% intervals",
        ("Subgroup", "n", *(arm_words(labels)[a] for a in labels.shown)),
        rows,
        digits_for(max(errors, default=0)),
        most_printed=most_printed,
    )


def marker_section(marker: str, groups: Sequence[Subgroup], labels: Labels) -> Section:
    def blocks() -> Iterator[Block]:
        yield outcome_chart(marker, groups, labels)
        yield outcome_table(groups, labels)

    return Section(marker, blocks)


def opener(
    markers: Sequence[str], groups: Mapping[str, Sequence[Subgroup]], labels: Labels
) -> Callable[[int, int], Section]:
    """For a table with a row for each of `markers`."""
    return lambda row, column: marker_section(markers[row], groups[markers[row]], labels)
