"""`mlhet itr evaluate`."""

from collections.abc import Sequence
from typing import Annotated

from mlhet.commands.command import command
from mlhet.commands.itr.shared import RuleFile, TrialFile
from mlhet.core.data.applying_options import Extrapolate
from mlhet.core.data.options import Option
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.trial.options import TrialColumns


@command(
    "mlhet itr evaluate rule.json sample_data/survival_second.csv \\",
    "    --arm arm --outcome months --event status=dead",
)
def evaluate(
    rule: RuleFile,
    file: TrialFile,
    columns: TrialColumns,
    reading: Reading,
    markers: Annotated[
        Sequence[str] | None,
        Option(
            "Further markers",
            "Baseline markers besides the rule's, for precision and to account for censoring.",
            metavar="C,...",
            role="column",
        ),
    ] = None,
    extrapolate: Extrapolate = False,
) -> Result:
    """Measure a saved or hand-written rule on a new trial, with nothing refitted."""
    from mlhet.core.treatment.rules.evaluation import evaluate_on
    from mlhet.files.rule import load_rule
    from mlhet.files.tables import read_table

    return evaluate_on(load_rule(rule), read_table(file, reading), columns, markers, extrapolate)
