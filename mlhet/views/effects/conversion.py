"""The report of a conversion between accuracy, AUC and d."""

from mlhet.core.effects.conversion import Conversion
from mlhet.views.report import Block, Cell, Paragraph, Report, Table, unsorted_report
from mlhet.views.text import number

_NAMES = {"accuracy": "Accuracy", "auc": "AUC", "d": "d"}


def report(result: Conversion) -> Report:
    figures = {key: getattr(result, key) for key in _NAMES}
    cells: dict[str, Cell] = {**figures, **(result.intervals or {})}
    subjects = f", from {result.n:,} subjects in two equal classes" if result.n else ""
    extra = {"n": result.n, "accuracy_sd": result.accuracy_sd} if result.n else {}

    def blocks() -> list[Block]:
        answer = (
            f"An accuracy of {result.accuracy:.1%}, an AUC of {result.auc:.3f} "
            f"and an effect size of {number(result.d, 2)} go together."
        )
        rows: list[list[Cell]] = [[_NAMES[key], cell] for key, cell in cells.items()]
        if result.n:
            rows.append(["SD of the accuracy", result.accuracy_sd])
        return [
            Paragraph(answer, lead=True),
            Table("", ["Measure", "Value [95% CI]" if result.n else "Value"], rows),
        ]

    return unsorted_report(
        f"{_NAMES[result.given]} {figures[result.given]:g}{subjects}; "
        "two normal curves of equal width, with the threshold midway.",
        {**figures, **extra, **({"intervals": result.intervals} if result.n else {})},
        blocks,
        lambda: [{**cells, **extra}],
        result.notes,
    )
