"""`mlhet itr select`."""

from typing import Annotated, Literal

from mlhet.commands.command import command
from mlhet.commands.itr.shared import SAMPLE, Save, TrialFile
from mlhet.core.data.options import Jobs, Option, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.rules.options import Kernel
from mlhet.core.treatment.selection.options import Candidates, Existing, Fdr, Permutations, Splits
from mlhet.core.treatment.trial.options import TrialColumns
from mlhet.core.work import Work


@command(
    f"mlhet itr select {SAMPLE} \\",
    "    --candidates age,sex,bmi,severity,crp,genotype --save rule.json",
)
def select(
    file: TrialFile,
    columns: TrialColumns,
    candidates: Candidates,
    reading: Reading,
    work: Work,
    existing: Existing = None,
    save: Save = None,
    method: Annotated[
        Literal["crossfit", "published", "sas", "riskrfe", "l1-owl", "owl"],
        Option("Method", "Only crossfit holds its error rate. The rest are the paper's.", rare=True),
    ] = "crossfit",
    kernel: Kernel = "auto",
    permutations: Permutations = None,
    fdr: Fdr = None,
    splits: Splits = 5,
    value: Annotated[
        bool,
        Option(
            "Measure the rule",
            "Measure the rule on held-out patients, which repeats the selection five times.",
            rare=True,
        ),
    ] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Select the markers that improve the rule, then fit the rule and measure its value."""
    from mlhet.core.treatment.selection.analysis import select_markers
    from mlhet.files.rule import save_rule
    from mlhet.files.trial import load_trial

    trial = load_trial(file, reading, columns, existing=existing, candidates=candidates)
    selection = select_markers(
        trial,
        method=method,
        kernel=kernel,
        permutations=permutations,
        fdr=fdr,
        splits=splits,
        value=value,
        seed=seed,
        jobs=jobs,
        work=work,
    )
    if save:
        save_rule(selection, save)
    return selection
