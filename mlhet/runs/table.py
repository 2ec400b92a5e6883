"""Run the rows of a published table, each in the folder that `run select` or `run single` would use."""

from collections.abc import Iterable
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from mlhet.core.errors import InputError, listing
from mlhet.core.studies import find_study
from mlhet.core.studies.nbi.result import TableResult
from mlhet.core.studies.nbi.tables import PublishedRow, PublishedTable, find_table
from mlhet.core.studies.result import Setup, StudyResult
from mlhet.core.work import Work
from mlhet.runs.manifest import DEFAULT_ROOT, MANIFEST, folder_name
from mlhet.runs.reporting import report_runs
from mlhet.runs.runner import run_study


def run_table(
    table: str,
    *,
    n: Iterable[int | str] | int | None = None,
    method: Iterable[str] | str | None = None,
    scenario: Iterable[str] | str | None = None,
    replicates: int | None = None,
    stored: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    out: str | PathLike[str] | None = None,
    shard: str | None = None,
    scheduler: str | None = None,
    work: Work | None = None,
) -> TableResult:
    """Our figures for one of the tables S1 to S8 of Zhou, Song and Fu (2021), beside theirs.

    `n`, `method` and `scenario` keep only some rows. `out` holds one run folder for each row. With
    `stored`, nothing is computed: each row shows the replicates that its folder holds.
    """
    work = work or Work()
    chosen = find_table(table)
    study, settings = find_study(chosen.study), _kept(chosen, n=n, method=method, scenario=scenario)
    root = DEFAULT_ROOT if out is None else Path(out).expanduser()

    def run(setting: PublishedRow, number: int) -> StudyResult | None:
        folder = root / folder_name(Setup(study.name, study.version, asdict(setting.parameters), seed))
        if stored:
            return report_runs(folder, replicates=replicates) if (folder / MANIFEST).exists() else None
        return run_study(
            study.name,
            setting.parameters,
            replicates=replicates,
            seed=seed,
            jobs=jobs,
            out=folder,
            shard=shard,
            scheduler=scheduler,
            work=_RowWork(work, f"Row {number} of {len(settings)}"),
        )

    rows = tuple((setting, run(setting, number)) for number, setting in enumerate(settings, start=1))
    notes = [
        f"{len(result.failed):,} failed replicates are left out. See: mlhet run report {result.folders[0]}"
        for _, result in rows
        if result is not None and result.failed
    ]
    if shard is not None and not stored:
        notes.append(f"This is shard {shard} alone. The same command with --stored pools the shards.")
    return TableResult(chosen, rows, seed, str(root), notes=tuple(notes))


def _kept(table: PublishedTable, **wanted: Iterable[int | str] | int | None) -> list[PublishedRow]:
    everything = kept = table.settings()
    for name, values in wanted.items():
        if values is None:
            continue
        if not hasattr(everything[0].parameters, name):
            raise InputError(f"Table {table.name} has one {name}: leave out --{name}.", f"--{name}")
        words = str(values).split(",") if isinstance(values, str | int) else map(str, values)
        asked = [word.strip().lower() for word in words]
        offered = dict.fromkeys(str(getattr(setting.parameters, name)) for setting in everything)
        if unknown := [word for word in asked if word not in offered]:
            raise InputError(
                f"Table {table.name} has no row with --{name} {listing(map(repr, unknown))}. "
                f"It has: {listing(offered)}.",
                f"--{name}",
            )
        kept = [setting for setting in kept if str(getattr(setting.parameters, name)) in asked]
    return kept


class _RowWork(Work):
    """Shows one row's progress on the table's bar, under the row's number."""

    def __init__(self, table: Work, row: str) -> None:
        self._table, self._row = table, row
        super().__init__()

    def start(self, label: str, total: int | None, done: int = 0) -> None:
        super().start(label, total, done)
        self._table.start(f"{self._row}: {label.lower()}", total, done)

    def advance(self, steps: int = 1) -> None:
        self._table.advance(steps)

    def check(self) -> None:
        self._table.check()

    def cancel(self) -> None:
        self._table.cancel()
