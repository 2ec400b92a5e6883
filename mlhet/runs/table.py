"""Run the rows of a published table, each in the folder that `run select` or `run single` would use."""

from collections.abc import Iterable

from mlhet.core.data.options import Jobs, checked, user_path
from mlhet.core.errors import InputError, listing
from mlhet.core.studies import find_study
from mlhet.core.studies.nbi.result import TableResult
from mlhet.core.studies.nbi.tables import PublishedRow, PublishedTable, cautions_of, find_table
from mlhet.core.studies.result import Setup, StudyResult
from mlhet.core.work import Work
from mlhet.runs.manifest import DEFAULT_ROOT, MANIFEST, folder_name
from mlhet.runs.options import (
    Folder,
    Methods,
    RowReplicates,
    Running,
    RunSeed,
    Scenarios,
    Scheduler,
    Share,
    Sizes,
    StoredOnly,
    TableName,
)
from mlhet.runs.reporting import report_runs
from mlhet.runs.runner import run_study


@checked
def run_table(
    table: TableName,
    *,
    n: Sizes = None,
    method: Methods = None,
    scenario: Scenarios = None,
    replicates: RowReplicates = None,
    stored: StoredOnly = False,
    seed: RunSeed = 0,
    jobs: Jobs = None,
    out: Folder | None = None,
    shard: Share = None,
    scheduler: Scheduler = None,
    work: Work | None = None,
) -> TableResult:
    """Our figures for one of the tables S1 to S8 of Zhou, Song and Fu (2021), beside theirs.

    `n`, `method` and `scenario` keep only some rows. `out` holds one run folder for each row. With
    `stored`, nothing is computed: each row shows the replicates that its folder holds.
    """
    running, work = Running.among(locals()), work or Work()
    chosen = find_table(table)
    study, rows = find_study(chosen.study), _kept(chosen, n=n, method=method, scenario=scenario)
    root = DEFAULT_ROOT if out is None else user_path(out)

    def run(row: PublishedRow, number: int) -> StudyResult | None:
        folder = root / folder_name(Setup(study.name, study.version_for(row.values), row.values, seed))
        if stored:
            return report_runs(folder, replicates=replicates) if (folder / MANIFEST).exists() else None
        row_work = _RowWork(work, f"Row {number} of {len(rows)}")
        return run_study(
            study.name, row.values, replicates=replicates, out=folder, work=row_work, **vars(running)
        )

    runs = tuple((row, run(row, number)) for number, row in enumerate(rows, start=1))
    methods = dict.fromkeys((row.method, row.values["kernel"]) for row, result in runs if result)
    cautions = [caution for each in methods for caution in cautions_of(*each)]
    cautions += [
        f"{len(result.failed):,} failed replicates are left out. See `mlhet run report {result.folders[0]}`."
        for _, result in runs
        if result is not None and result.failed
    ]
    if shard is not None and not stored:
        cautions.append(f"This is shard {shard} alone. The same command with --stored pools the shards.")
    return TableResult(chosen, runs, seed, str(root), cautions=tuple(cautions))


def _kept(table: PublishedTable, **wanted: Iterable[int | str] | int | None) -> list[PublishedRow]:
    everything = kept = table.rows()
    for name, values in wanted.items():
        if values is None:
            continue
        if name not in everything[0].values:
            raise InputError(f"Table {table.name} has one {name}: leave out --{name}.", f"--{name}")
        words = str(values).split(",") if isinstance(values, str | int) else map(str, values)
        asked = [word.strip().lower() for word in words]
        offered = dict.fromkeys(str(row.values[name]) for row in everything)
        if unknown := [word for word in asked if word not in offered]:
            raise InputError(
                f"Table {table.name} has no row with --{name} {listing(map(repr, unknown))}. "
                f"It has: {listing(offered)}.",
                f"--{name}",
            )
        kept = [row for row in kept if str(row.values[name]) in asked]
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
