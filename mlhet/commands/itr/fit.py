"""`mlhet itr fit`."""

from mlhet.commands.command import Force, command
from mlhet.commands.itr.shared import SAMPLE, Save, TrialFile
from mlhet.core.data.options import Jobs, Seed
from mlhet.core.data.reading import Reading
from mlhet.core.result import Result
from mlhet.core.treatment.rules.options import Learning
from mlhet.core.treatment.trial.options import Markers, TrialColumns
from mlhet.core.work import Work


@command(f"mlhet itr fit {SAMPLE} \\", "    --markers crp,age --save rule.json")
def fit(
    file: TrialFile,
    columns: TrialColumns,
    markers: Markers,
    reading: Reading,
    work: Work,
    learning: Learning,
    save: Save = None,
    force: Force = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Result:
    """Learn a treatment rule on given markers, and its value on held-out patients."""
    from mlhet.core.treatment.rules.fitting import fit_rule
    from mlhet.core.treatment.trial.intake import trial_in
    from mlhet.files.rule import save_rule
    from mlhet.files.tables import read_table

    trial = trial_in(read_table(file, reading), columns, (), markers, "--markers")
    result = fit_rule(trial, **vars(learning), seed=seed, jobs=jobs, work=work)
    if save:
        save_rule(result, save, force=force)
    return result
