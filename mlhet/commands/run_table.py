"""`mlhet run table`: a published table of the NBI paper, ours beside theirs."""

from pathlib import Path
from typing import Annotated

import typer

from mlhet.commands.analysis import analysis, example
from mlhet.commands.options import Jobs, Seed
from mlhet.commands.run_options import Scheduler, Shard
from mlhet.core.result import Result
from mlhet.core.work import Work

app = typer.Typer()


@app.command(
    epilog=example("mlhet run table S1 --n 800 --method published,crossfit", "mlhet run table S1 --stored")
)
@analysis
def table(
    name: Annotated[str, typer.Argument(metavar="TABLE", help="S1 to S8.")],
    work: Work,
    n: Annotated[str | None, typer.Option("--n", metavar="N,...", help="Only these sample sizes.")] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="M,...",
            help="Only these of published, crossfit, sas, sas-share, riskrfe, l1-owl and owl.",
        ),
    ] = None,
    scenario: Annotated[str | None, typer.Option(metavar="S,...", help="Only these scenarios.")] = None,
    replicates: Annotated[int | None, typer.Option(metavar="N", help="For each row.  [default: 100]")] = None,
    stored: Annotated[
        bool, typer.Option("--stored", help="Compute nothing: show what the run folders hold.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Holds a run folder for each row.  [default: mlhet-runs]"),
    ] = None,
    shard: Shard = None,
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
