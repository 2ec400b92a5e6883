"""`mlhet itr select`."""

from mlhet.commands.command import Force, command
from mlhet.commands.itr.shared import SAMPLE, Save, TrialFile
from mlhet.core.data.options import Jobs, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.selection.options import Candidates, Existing, MeasureValue, Search, SelectionMethod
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
    *,
    existing: Existing = None,
    save: Save = None,
    force: Force = False,
    value: MeasureValue = True,
    search: Search,
    learning: Learning,
    method: SelectionMethod = "crossfit",
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Select the markers that improve the rule, then fit the rule and measure its value."""
    from mlhet.core.treatment.selection.analysis import select_markers
    from mlhet.core.treatment.trial.intake import trial_in
    from mlhet.files.rule import save_rule
    from mlhet.files.tables import read_table

    trial = trial_in(read_table(file, reading), columns, existing, candidates, "--candidates")
    selection = select_markers(
        trial, method=method, **vars(learning), **vars(search), value=value, seed=seed, jobs=jobs, work=work
    )
    if save:
        save_rule(selection, save, force=force)
    return selection
