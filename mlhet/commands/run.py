"""`mlhet run`: a command for every study, made from its parameters, and `run report`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mlhet.commands import run_table
from mlhet.commands.analysis import analysis, example
from mlhet.commands.options import Jobs, Seed
from mlhet.commands.run_options import Out, Replicates, Scheduler, Shard
from mlhet.core.result import Result
from mlhet.core.studies import all_studies
from mlhet.core.studies.parameters import Option
from mlhet.core.studies.protocol import Study
from mlhet.core.work import Work

app = typer.Typer(
    help="Simulation studies. Each replicate is stored as it finishes; the same command resumes.",
    no_args_is_help=True,
    epilog=example("mlhet run sim --replicates 500"),
)


def _annotation(option: Option) -> Any:
    kind: Any = Literal[option.choices] if option.choices else option.kind
    if option.kind is bool:
        flag = f"{option.flag}/--no-{option.flag[2:]}" if option.default else option.flag
        return Annotated[bool, typer.Option(flag, help=option.help)]
    metavar = None if option.choices else {int: "N", float: "X", str: "TEXT"}[option.kind]
    kind = kind | None if option.default is None else kind
    return Annotated[kind, typer.Option(option.flag, metavar=metavar, help=option.help, case_sensitive=False)]


def _command(study: Study) -> Callable[..., Result]:
    def compute(**given: Any) -> Result:
        from mlhet.runs.runner import run_study

        return run_study(study.name, **given)

    options = {
        **{option.name: (_annotation(option), option.default) for option in study.parameters.options()},
        "replicates": (Replicates, study.replicates),
        "seed": (Seed, 0),
        "jobs": (Jobs, None),
        "out": (Out, None),
        "shard": (Shard, None),
        "scheduler": (Scheduler, None),
        "work": (Work, None),
    }
    compute.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, (annotation, default) in options.items()
        ]
    )
    return compute


for _study in all_studies().values():
    _example = example(f"mlhet run {_study.name} {_study.example}")
    app.command(_study.name, help=_study.description, epilog=_example)(analysis(_command(_study)))

app.registered_commands += run_table.app.registered_commands


@app.command(epilog=example("mlhet run report my-run", "mlhet run report my-run --output replicates.csv"))
@analysis
def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="The folders of one run.")],
    replicates: Annotated[int | None, typer.Option(metavar="N", help="Keep only the first N.")] = None,
) -> Result:
    """Summarise a finished, running or sharded run. As CSV, list its replicates."""
    from mlhet.runs.reporting import report_runs

    return report_runs(folders, replicates=replicates)
