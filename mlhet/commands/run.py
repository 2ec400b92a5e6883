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
from mlhet.runs.options import Out, Replicates, RunSeed, Scheduler, Share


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
    name: Annotated[str, Option("Table", "S1 to S8.", metavar="TABLE", argument=True)],
    work: Work,
    n: Annotated[str | None, Option("Sample sizes", "Only these sample sizes.", metavar="N,...")] = None,
    method: Annotated[
        str | None,
        Option(
            "Methods",
            "Only these of published, crossfit, sas, sas-share, riskrfe, l1-owl and owl.",
            metavar="M,...",
        ),
    ] = None,
    scenario: Annotated[str | None, Option("Scenarios", "Only these scenarios.", metavar="S,...")] = None,
    replicates: Annotated[int | None, Option("Replicates", "For each row.", unset="100")] = None,
    stored: Annotated[
        bool, Option("Stored results only", "Compute nothing: show what the run folders hold.")
    ] = False,
    seed: RunSeed = 0,
    jobs: Jobs = None,
    out: Annotated[
        Path | None,
        Option(
            "Folder of runs", "Holds a run folder for each row.", role="folder", unset="mlhet-runs", rare=True
        ),
    ] = None,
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
    replicates: Annotated[int | None, Option("Replicates", "Keep only the first N.")] = None,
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
