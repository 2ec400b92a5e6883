"""`mlhet run`: a command for every study, made from its parameters; a published table; and a report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from mlhet.commands.command import Command, Group, command
from mlhet.core.data.options import Option
from mlhet.core.result import Result
from mlhet.core.studies import all_studies
from mlhet.core.studies.protocol import Study
from mlhet.core.work import Work
from mlhet.runs.options import MAX_REPLICATES, Out, Replicates, RowsOut, Running, TableName, TableRows


def _study_command(study: Study) -> Command:
    def compute(
        *,
        parameters: study.parameters,  # type: ignore[name-defined]
        replicates: Replicates = study.replicates,
        out: Out = None,
        running: Running,
        work: Work,
    ) -> Result:
        from mlhet.runs.runner import run_study

        return run_study(study.name, parameters, replicates=replicates, out=out, work=work, **vars(running))

    return Command(compute, study.description, [f"mlhet run {study.name} {study.example}"])


@command("mlhet run table S1 --n 800 --method published,crossfit", "mlhet run table S1 --stored")
def table(name: TableName, rows: TableRows, *, out: RowsOut = None, running: Running, work: Work) -> Result:
    """Run every row of one of the NBI paper's tables, and show our figures beside the published ones."""
    from mlhet.runs.table import run_table

    return run_table(name, out=out, work=work, **vars(rows), **vars(running))


@command("mlhet run report my-run", "mlhet run report my-run --output replicates.csv")
def report(
    folders: Annotated[
        Sequence[Path],
        Option("Run folders", "The folders of one run.", metavar="DIR", role="folder", argument=True),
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
