"""What the `mlhet itr` commands share."""

from pathlib import Path
from typing import Annotated

from mlhet.core.data.options import Option

SAMPLE = "sample_data/trial.csv --arm arm --outcome improvement"
"""What the examples in the help begin with."""

TrialFile = Annotated[
    Path,
    Option(
        "File",
        "A table with a row for each patient; - is standard input.",
        metavar="FILE",
        role="input",
        argument=True,
    ),
]
RuleFile = Annotated[
    Path,
    Option(
        "Rule",
        "A rule that --save wrote, or one written by hand.",
        metavar="RULE",
        role="input",
        argument=True,
    ),
]
Save = Annotated[
    Path | None,
    Option("Rule file", "Save the rule as JSON, for `itr predict`.", metavar="RULE", role="output"),
]
