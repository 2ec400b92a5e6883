"""The report of the subjects that a validation study needs."""

from collections.abc import Iterator

from mlhet.core.effects.sample_size import SampleSize
from mlhet.views.report import Block, Cell, Curves, Report, ReportTable, Section, Series

_GLOSSARY = {
    "AUC": "The subjects at which the AUC's 95% interval has this width. 0.1 means 0.05 on either side.",
    "Observed/expected": (
        "The subjects at which the interval of observed over expected events has this width.\n"
        "N = (1 − prevalence) / (prevalence × SE²)"
    ),
    "Slope": "The subjects at which the interval of the calibration slope has this width.",
    "Two models": "The subjects at which DeLong's paired test finds the difference with this chance.",
    "Subjects": "Positives and negatives together.",
    "Positives": "The events to expect among them, at the prevalence.",
}


def report(result: SampleSize) -> Report:
    goal = result.goal
    keys = ("n", "n_auc", "n_observed_expected", "n_slope", "n_difference")
    data = {key: getattr(result, key) for key in keys} | {
        "n_positive": result.positives_among(result.n),
        "log_odds_sd": result.precision.log_odds_sd,
    }
    rival = (
        f"; against {goal.versus:g}, with scores that correlate {goal.correlation:g}" if goal.versus else ""
    )
    return Report(
        understood=f"An AUC of {goal.auc:g} at a prevalence of {goal.prevalence:g}{rival}.",
        verdict=_verdict(result),
        cautions=result.cautions,
        sections=[Section("Summary", lambda: _summary(result))],
        notes=result.notes,
        data=data,
        records=lambda: [{"auc": goal.auc, "prevalence": goal.prevalence, **data}],
        methods=" ".join(_methods(result)),
        glossary=_GLOSSARY,
    )


def _verdict(result: SampleSize) -> str:
    goal = result.goal

    def subjects(n: int) -> str:
        return f"{n:,} subjects ({result.positives_among(n):,} positive)"

    if result.n_difference is not None:
        also = f" Validating the first in full takes {result.n:,}." if result.n > result.n_difference else ""
        return (
            f"Telling an AUC of {goal.auc:g} from {goal.versus:g} with {goal.power:.0%} power takes "
            f"{subjects(result.n_difference)}.{also}"
        )
    alone = f" The AUC alone takes {result.n_auc:,}." if result.n > result.n_auc else ""
    return f"Validating the AUC and the calibration takes {subjects(result.n)}.{alone}"


def _summary(result: SampleSize) -> Iterator[Block]:
    goal, precision = result.goal, result.precision
    aims = [
        ("AUC", f"±{goal.width / 2:g}", result.n_auc),
        ("Observed/expected", f"±{goal.observed_expected_width / 2:g}", result.n_observed_expected),
        ("Slope", f"±{goal.slope_width / 2:g}", result.n_slope),
    ]
    if result.n_difference is not None:
        aims.append(("Two models", f"{goal.power:.0%}", result.n_difference))
    rows: list[list[Cell]] = [[*aim, result.positives_among(aim[2])] for aim in aims]
    yield ReportTable("", ["", "Aim", "Subjects", "Positives"], rows)
    if result.n_difference is not None:
        least = 2 / min(goal.prevalence, 1 - goal.prevalence)
        sizes = [max(result.n_difference * step / 20, least) for step in range(1, 41)]
        series = [
            Series("", sizes, [precision.power(n) for n in sizes]),
            Series(
                f"{result.n_difference:,} subjects",
                [result.n_difference],
                [goal.power],
                "points",
                belongs_to=0,
            ),
        ]
        yield Curves("Chance of telling the two apart", "Subjects", "Power", series, y_range=(0, 1))
        return
    sizes = [result.n * step / 25 for step in range(4, 41)]
    widths = (precision.auc_width, precision.observed_expected_width, precision.slope_width)
    series = [
        Series(name, sizes, [width(n) / 2 for n in sizes])
        for (name, *_), width in zip(aims, widths, strict=True)
    ]
    series += [
        Series("", [n], [width(n) / 2], "points", belongs_to=at)
        for at, ((*_, n), width) in enumerate(zip(aims, widths, strict=True))
        if n >= sizes[0]
    ]
    yield Curves("Precision by size", "Subjects", "Half the 95% interval", series)


def _methods(result: SampleSize) -> Iterator[str]:
    goal = result.goal
    yield (
        f"For an AUC of {goal.auc:g} and a prevalence of {goal.prevalence:g}, 95% intervals of width "
        f"{goal.width:g} for the AUC, {goal.observed_expected_width:g} for observed over expected events and "
        f"{goal.slope_width:g} for the calibration slope need {result.n_auc:,}, "
        f"{result.n_observed_expected:,} and {result.n_slope:,} subjects (Riley et al. 2021). This assumes a "
        f"well calibrated model whose log odds are normal with an SD of {result.precision.log_odds_sd:.2f}."
    )
    if result.n_difference is not None:
        yield (
            f"{result.n_difference:,} subjects give the paired test (DeLong et al. 1988) "
            f"{goal.power:.0%} power at the two-sided 5% level against an AUC of {goal.versus:g}, if the "
            f"scores are normal in each class with a correlation of {goal.correlation:g}."
        )
