"""`mlhet run`: a command for every study, made from its parameters; a published table; and a report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import Command, Group, command
from mlhet.core.data.options import Jobs, Option
from mlhet.core.result import Result
from mlhet.core.studies import all_studies
from mlhet.core.studies.protocol import Study
from mlhet.core.work import Work
from mlhet.runs.options import (
    MAX_REPLICATES,
    Methods,
    Out,
    Replicates,
    RowReplicates,
    RowsOut,
    RunSeed,
    Scenarios,
    Scheduler,
    Share,
    Sizes,
    StoredOnly,
    TableName,
)


def _study_command(study: Study) -> Command:
    def compute(
        parameters: study.parameters,  # type: ignore[name-defined]
        work: Work,
        replicates: Replicates = study.replicates,
        seed: RunSeed = 0,
        jobs: Jobs = None,
        out: Out = None,
        shard: Share = None,
        scheduler: Scheduler = None,
    ) -> Result:
        from mlhet.runs.runner import run_study

        return run_study(
            study.name,
            parameters,
            replicates=replicates,
            seed=seed,
            jobs=jobs,
            out=out,
            shard=shard,
            scheduler=scheduler,
            work=work,
        )

    return Command(compute, study.description, [f"mlhet run {study.name} {study.example}"])


@command("mlhet run table S1 --n 800 --method published,crossfit", "mlhet run table S1 --stored")
def table(
    name: TableName,
    work: Work,
    n: Sizes = None,
    method: Methods = None,
    scenario: Scenarios = None,
    replicates: RowReplicates = None,
    stored: StoredOnly = False,
    seed: RunSeed = 0,
    jobs: Jobs = None,
    out: RowsOut = None,
    shard: Share = None,
    scheduler: Scheduler = None,
) -> Result:
    """Run every row of one of the NBI paper's tables, and show our figures beside the published ones."""
    from mlhet.runs.table import run_table

    return run_table(
        name,
        n=n,
        method=method,
        scenario=scenario,
        replicates=replicates,
        stored=stored,
        seed=seed,
        jobs=jobs,
        out=out,
        shard=shard,
        scheduler=scheduler,
        work=work,
    )


@command("mlhet run report my-run", "mlhet run report my-run --output replicates.csv")
def report(
    folders: Annotated[
        Sequence[Path],
        Option("Run folders", "The folders of one run.", metavar="DIR...", role="folder", argument=True),
    ],
    replicates: Annotated[
        int | None, Option("Replicates", "Keep only the first N.", low=1, high=MAX_REPLICATES)
    ] = None,
) -> Result:
    """Summarise a finished, running or sharded run. As CSV, list its replicates."""
    from mlhet.runs.reporting import report_runs

    return report_runs(folders, replicates=replicates)


run = Group(
    "Simulation studies. Each replicate is stored as it finishes; the same command resumes.",
    ["mlhet run sim --replicates 500"],
    {
        **{name: _study_command(study) for name, study in all_studies().items()},
        "table": table,
        "report": report,
    },
)
