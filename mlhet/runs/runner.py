"""Start, resume or extend a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict

from mlhet.core.data.options import Jobs, checked, user_path
from mlhet.core.errors import InputError
from mlhet.core.studies import find_study
from mlhet.core.studies.parameters import Parameters, Value
from mlhet.core.studies.protocol import Study
from mlhet.core.studies.replicate import Replicate, run_replicate
from mlhet.core.studies.result import Setup, StudyResult, summarise
from mlhet.core.work import Work, allowed_cores, parallel_map
from mlhet.runs.cluster import check_address, on_cluster
from mlhet.runs.journal import Versions, open_journal, read_journals
from mlhet.runs.manifest import DEFAULT_ROOT, claim_folder, folder_name
from mlhet.runs.options import Folder, Replicates, RunSeed, Scheduler, Share
from mlhet.runs.shard import Shard


@checked
def run_study(
    study: str,
    parameters: Parameters | Mapping[str, Value] | None = None,
    *,
    replicates: Replicates = None,
    seed: RunSeed = 0,
    jobs: Jobs = None,
    out: Folder | None = None,
    shard: Share = None,
    scheduler: Scheduler = None,
    work: Work | None = None,
    **named: Value,
) -> StudyResult:
    """Compute the replicates that the run folder lacks, and summarise the first `replicates`.

    The study's parameters are given in `parameters` or by name: `run_study("sim", cost=0.01)`. `out` defaults
    to a folder under ./mlhet-runs named after them. With `shard="I/N"` only that share is computed and
    summarised. `scheduler` is the address of a Dask scheduler, whose workers then do the computing.
    While it runs, `work.partial()` gives the result so far.
    """
    work = work or Work()
    chosen = find_study(study)
    given = asdict(parameters) if isinstance(parameters, Parameters) else parameters or {}
    settings = chosen.parameters.from_values({**given, **named})
    requested = replicates or chosen.replicates
    setup = Setup(chosen.name, chosen.version_for(asdict(settings)), asdict(settings), seed)
    share = Shard() if shard is None else Shard.parse(shard)
    cores = allowed_cores(jobs)
    if scheduler is not None:
        check_address(scheduler)
    folder = DEFAULT_ROOT / folder_name(setup) if out is None else user_path(out)

    manifest = claim_folder(folder, setup)
    stored = read_journals(folder, manifest)
    indices = share.indices(requested)
    missing = [index for index in indices if not stored.has_finished(index)]

    def so_far() -> StudyResult:
        done = filter(None, map(stored.replicates.get, indices))
        return summarise(setup, done, len(indices), [str(folder)])

    def begin(label: str) -> None:
        work.start(label, len(indices), sum(map(stored.has_finished, indices)))

    def keep(replicate: Replicate, versions: Versions | None = None) -> None:
        journal.append(replicate, versions)
        stored.add([replicate])
        work.advance()

    work.partial = so_far
    if missing:
        with open_journal(folder, manifest, share, requested) as journal:
            if scheduler is None:
                begin("Loading")
                chosen.prepare(settings)
                begin("Replicates")
                _on_threads(chosen, settings, setup.seed, missing, keep, cores, work)
            else:
                begin("Connecting to the scheduler")
                on_cluster(scheduler, setup, missing, keep, begin, work)

    result = so_far()
    if result.failed and not result.finished:
        raise _all_failed(result)
    if share.count > 1:
        return result.with_cautions(
            f"This is shard {share} alone. `mlhet run report {folder}` pools the shards."
        )
    return result


def _on_threads(
    study: Study,
    parameters: Parameters,
    seed: int,
    indices: Sequence[int],
    keep: Callable[[Replicate], None],
    cores: int,
    work: Work,
) -> None:
    # Each worker stores its own replicate, so an interruption of the main thread cannot lose a finished one.
    parallel_map(
        lambda index: keep(run_replicate(study, parameters, seed, index, work)),
        indices,
        jobs=cores,
        work=work,
    )


def _all_failed(result: StudyResult) -> Exception:
    first = result.failed[0]
    kind, _, cause = str(first.error).partition(": ")
    opening = f"Every replicate failed. Seed {result.setup.seed}, replicate {first.index}"
    if kind == InputError.__name__:
        return InputError(f"{opening}: {cause}")
    return RuntimeError(f"{opening}: {first.error}")
